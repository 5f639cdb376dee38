"""The metadata files from Apache Iceberg's own tests, registered byte for byte."""

import json

import pytest

from api.protocol.support import commit_view, metadata, names, new_version, refusal, register
from harness.bodies import set_properties
from harness.client import expect, table_path, unique
from harness.openapi import SHARED
from harness.server import Sluice

FOLDER = SHARED / "testdata/iceberg"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="Iceberg's test files are absent")

ACCEPTED = [
    "TableMetadataPartitionStatisticsFiles",
    "TableMetadataStatisticsFiles",
    "TableMetadataV1Valid",
    "TableMetadataV2Valid",
    "TableMetadataV2ValidMinimal",
    "TableMetadataV3ValidMinimal",
    "ValidViewMetadata",
    # Iceberg reads such a view so that it can be repaired, and only refuses to write one.
    "ViewMetadataMultipleSQLsForDialect",
]
# With what the refusal must mention.
REFUSED = {
    "TableMetadataUnsupportedVersion": "version",
    "TableMetadataV1MissingSchemaType": "type",
    "TableMetadataV2CurrentSchemaNotFound": "current-schema-id",
    "TableMetadataV2MissingLastPartitionId": "last-partition-id",
    "TableMetadataV2MissingPartitionSpecs": "partition-specs",
    "TableMetadataV2MissingSchemas": "schemas",
    "TableMetadataV2MissingSortOrder": "sort-orders",
    "ViewMetadataInvalidCurrentSchema": "schema",
    "ViewMetadataInvalidCurrentVersion": "current-version-id",
    "ViewMetadataMissingCurrentVersion": "current-version-id",
    "ViewMetadataMissingLocation": "location",
}
# Fields that must come back as the file has them.
KEPT = ["location", "format-version", "table-uuid", "view-uuid", "snapshots", "versions"]
KEPT += ["statistics", "partition-statistics", "schemas", "sort-orders", "partition-specs"]


@pytest.fixture(scope="module")
def lenient(tmp_path_factory, minio):
    """The files all name one location, and some keep their statistics outside it."""
    minio.admin.create_bucket(Bucket="bucket")
    config = minio.sluice_config() | {"unrestricted-locations": True}
    with Sluice(tmp_path_factory.mktemp("lenient"), config) as server:
        yield server.root()


@pytest.fixture
def catalog(lenient, minio):
    name = unique("reference")
    created = lenient.create_catalog(name, f"s3://bucket/{name}", minio.storage())
    expect(created.create_namespace("db"))
    return created


def kind_of(name):
    return "views" if "View" in name else "tables"


def register_file(catalog, minio, name, content=None):
    content = content or (FOLDER / f"{name}.json").read_bytes()
    key = f"test/location/metadata/{unique('v')}.metadata.json"
    minio.admin.put_object(Bucket="bucket", Key=key, Body=content)
    return register(catalog, kind_of(name), "x", f"s3://bucket/{key}")


def test_every_metadata_file_has_a_verdict():
    assert {file.stem for file in FOLDER.glob("*Metadata*.json")} == {*ACCEPTED, *REFUSED}


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_valid_file_is_registered_and_takes_a_commit(catalog, minio, name):
    original = json.loads((FOLDER / f"{name}.json").read_text())
    expect(register_file(catalog, minio, name), 200)

    body = {"requirements": [], "updates": [set_properties({"k": "v"})]}
    after = metadata(catalog.request("POST", table_path("db", "x", kind_of(name)), body))

    assert after["properties"] == original.get("properties", {}) | {"k": "v"}
    for key in set(KEPT) & set(original):
        assert after[key] == original[key], key


@pytest.mark.parametrize(("name", "mention"), REFUSED.items())
def test_an_invalid_file_is_refused_for_its_own_flaw(catalog, minio, name, mention):
    refusal(register_file(catalog, minio, name), 400)

    # Several files also lack last-partition-id, which would hide the flaw they are named for.
    document = json.loads((FOLDER / f"{name}.json").read_text())
    if mention != "last-partition-id":
        document.setdefault("last-partition-id", 1000)
    error = refusal(register_file(catalog, minio, name, json.dumps(document).encode()), 400)
    assert mention in error["message"].replace("test/location", "")
    assert names(catalog, kind_of(name)) == []


def test_a_view_with_two_queries_for_a_dialect_can_be_repaired(catalog, minio):
    expect(register_file(catalog, minio, "ViewMetadataMultipleSQLsForDialect"))
    view = metadata(commit_view(catalog, "x", *new_version("select 1", ("spark-sql",))))
    assert view["current-version-id"] == 2
