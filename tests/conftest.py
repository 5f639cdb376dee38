import os

import pytest

from harness import openapi
from harness.client import Client, expect, unique
from harness.minio import BUCKET, Minio
from harness.process import isolated_environment
from harness.recorder import Recorder
from harness.server import Sluice


def pytest_configure():
    environment = isolated_environment()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(environment)
    Client.observer = openapi.check


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as service:
        yield service


@pytest.fixture(scope="session")
def server(tmp_path_factory, minio):
    """One server with default settings, shared by the tests that do not disturb it."""
    with Sluice(tmp_path_factory.mktemp("sluice"), minio.sluice_config()) as service:
        yield service


@pytest.fixture(scope="session")
def root(server):
    return server.root()


@pytest.fixture
def files(server, root):
    """A new catalog on local files with the namespace `db`, as root. `base` is its location."""
    name = unique("files")
    base = f"file://{server.warehouse}/{name}"
    catalog = root.create_catalog(name, base, {"storageType": "FILE"})
    catalog.base = base
    expect(catalog.create_namespace("db"))
    return catalog


@pytest.fixture
def recorder(minio):
    with Recorder(minio.address) as proxy:
        yield proxy


@pytest.fixture
def lake(root, minio, recorder):
    """Like `files`, on MinIO. The server's own S3 and STS calls pass through `recorder`."""
    name = unique("lake")
    base = f"s3://{BUCKET}/{name}"
    storage = minio.storage(endpointInternal=recorder.url, externalId="outside-7")
    catalog = root.create_catalog(name, base, storage)
    catalog.base = base
    expect(catalog.create_namespace("db"))
    return catalog
