"""Apache Iceberg's REST Compatibility Kit."""

import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from engines.jvm import jars, java
from harness.server import Sluice

SWITCHES = {
    "rck.local": "false",  # or the kit starts its own server, on every interface
    "rck.requires-namespace-create": "true",
    "rck.supports-serverside-retry": "true",
    "rck.supports-names-with-dot": "true",
}

# The kit skips tests of empty and nested namespaces, slashes and unique locations, with no switch.
RUN, SKIPPED = 147, 10

# It moves a metadata file away behind the server's back and expects the next load to fail.
NEEDS_NO_CACHE = "CatalogTests.testLoadTableWithMissingMetadataFile(Path)"


@pytest.fixture(autouse=True)
def remove_fixed_locations():
    """The kit puts some tables at these paths. Left behind, they would fail another user's run."""
    made_here = [path for path in [Path("/tmp/ns"), Path("/tmp/newdb")] if not path.exists()]
    yield
    for path in made_here:
        shutil.rmtree(path, ignore_errors=True)


def run_kit(sluice, scratch, reports):
    root = sluice.root()
    root.create_catalog("rck_warehouse", f"file://{scratch}/warehouse", {"storageType": "FILE"})
    properties = SWITCHES | {
        "uri": f"{sluice.url}/api/catalog",
        "credential": root.credential,
        "java.io.tmpdir": scratch,
    }
    command = java(
        jars("KIT_JARS"),
        *(f"-D{key}={value}" for key, value in properties.items()),
        "org.junit.platform.console.ConsoleLauncher",
        "execute",
        "--select-class=org.apache.iceberg.rest.RESTCompatibilityKitSuite",
        "--details=summary",
        f"--reports-dir={reports}",
    )
    status = subprocess.run(command, cwd=scratch, timeout=600).returncode
    assert status in (0, 1)  # 1: some test failed


def read_outcomes(report):
    outcomes = defaultdict(list)
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        failed = tags & {"failure", "error"}
        outcome = "failed" if failed else "skipped" if "skipped" in tags else "passed"
        suite = case.get("classname").split("RESTCompatibilityKit")[-1]
        outcomes[outcome].append(f"{suite}.{case.get('name')}")
    return outcomes


@pytest.mark.parametrize(
    ("cache", "failures"),
    [
        pytest.param({"metadata-cache-size": 0}, [], id="no-cache"),
        pytest.param({}, [NEEDS_NO_CACHE], id="default-cache"),
    ],
)
def test_kit(cache, failures, tmp_path, request, capsys):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    config = {"unrestricted-locations": True, "storage": {"file-roots": [str(scratch)]}, **cache}
    with Sluice(tmp_path / "sluice", config) as sluice:
        run_kit(sluice, scratch, tmp_path)

    outcomes = read_outcomes(tmp_path / "TEST-junit-platform-suite.xml")
    counts = {key: len(outcomes[key]) for key in ("passed", "failed", "skipped")}
    with capsys.disabled():
        print(f"\n{request.node.name}: {counts}")
    assert outcomes["failed"] == failures
    assert counts == {"passed": RUN - len(failures), "failed": len(failures), "skipped": SKIPPED}
