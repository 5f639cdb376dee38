"""Transactions and views keep to the location rules, unless those are turned off."""

import subprocess

import pytest

from api.protocol.support import (
    UNDO_PERIOD,
    await_purges,
    change,
    commit_view,
    create,
    default_catalog,
    files_under,
    local,
    metadata,
    names,
    pointer,
    refusal,
    transact,
    view_path,
)
from harness.bodies import append, set_properties, update
from harness.client import expect
from harness.process import isolated_environment, wait_for
from harness.server import BINARY, Sluice

UNRESTRICTED = {"unrestricted-locations": True}


def statistics(folder):
    file = {"snapshot-id": 1, "statistics-path": f"{folder}/s.puffin", "file-size-in-bytes": 9}
    return file | {"file-footer-size-in-bytes": 4, "blob-metadata": []}


def path_property(key):
    return lambda folder: [set_properties({key: folder})]


# Updates that send some of an object's files to a folder.
REDIRECTS = {
    "write.metadata.path": path_property("write.metadata.path"),
    "write.data.path": path_property("write.data.path"),
    "write.object-storage.path": path_property("write.object-storage.path"),
    "write.folder-storage.path": path_property("write.folder-storage.path"),
    "statistics": lambda folder: [
        *append(1, 1),
        update("set-statistics", statistics=statistics(folder)),
    ],
    "partition-statistics": lambda folder: [
        *append(1, 1),
        update("set-partition-statistics", partition_statistics=statistics(folder)),
    ],
    "location": lambda folder: [update("set-location", location=folder)],
}


def writes(recorder):
    return [sent.path for sent in recorder.sent if sent.method in ("PUT", "DELETE")]


@pytest.mark.parametrize("what", REDIRECTS)
def test_a_transaction_cannot_point_into_another_table(lake, recorder, what):
    before = [pointer(lake.create_table("db", name)) for name in "ab"]
    other = metadata(lake.create_table("db", "other"))["location"]
    recorder.sent.clear()

    harmless = change("a", set_properties({"k": "v"}))
    refusal(transact(lake, harmless, change("b", *REDIRECTS[what](f"{other}/x"))), 400, 403)

    assert writes(recorder) == []
    assert [pointer(lake.load("db", name)) for name in "ab"] == before


@pytest.mark.parametrize("what", [what for what in REDIRECTS if what != "location"])
def test_a_transaction_can_point_into_the_table_itself(files, what):
    own = metadata(files.create_table("db", "t"))["location"]
    expect(transact(files, change("t", *REDIRECTS[what](f"{own}/sub"))), 204)
    folder = "sub" if what == "write.metadata.path" else "metadata"
    assert local(pointer(files.load("db", "t"))).parent == local(own) / folder


@pytest.mark.parametrize("what", ["write.metadata.path", "location"])
@pytest.mark.parametrize("owner", ["tables", "views"])
def test_a_view_cannot_be_pointed_into_another_object(lake, recorder, what, owner):
    before = pointer(lake.create_view("db", "v"))
    other = create(lake, owner, "other")["metadata"]["location"]
    recorder.sent.clear()

    refusal(commit_view(lake, "v", *REDIRECTS[what](f"{other}/x")), 400, 403)

    assert writes(recorder) == []
    assert pointer(lake.request("GET", view_path("v"))) == before


def test_a_view_cannot_be_created_in_a_table_or_write_there(lake, recorder):
    other = metadata(lake.create_table("db", "t"))["location"]
    recorder.sent.clear()
    for fields in [
        {"location": other},
        {"location": f"{other}/v"},
        {"location": f"{lake.base}/db"},
        {"location": f"{lake.base}-next-door/v"},
        {"properties": {"write.metadata.path": f"{other}/metadata"}},
    ]:
        refusal(lake.create_view("db", "v", **fields), 400, 403)
    assert writes(recorder) == []
    assert names(lake, "views") == []


def test_a_view_can_keep_its_metadata_in_its_own_subfolder(files):
    own = metadata(files.create_view("db", "v"))["location"]
    file = pointer(commit_view(files, "v", set_properties({"write.metadata.path": f"{own}/m"})))
    assert files_under(f"{own}/m") == [local(file)]


@pytest.mark.parametrize("owner", ["tables", "views"])
def test_a_namespace_cannot_be_placed_in_a_table_or_view(files, owner):
    inside = create(files, owner, "x")["metadata"]["location"] + "/ns"
    expect(files.create_namespace("old"))
    refusal(files.create_namespace("new", location=inside), 400, 403)
    move = {"updates": {"location": inside}}
    refusal(files.request("POST", "/namespaces/old/properties", move), 400, 403)


def location_warnings(server):
    return [line for line in server.log() if "unrestricted-locations" in line["message"]]


def test_the_location_rules_are_on_by_default(server, files, tmp_path):
    refusal(files.create_table("db", "t", location=f"file:{tmp_path}/t"), 403)
    assert list(tmp_path.iterdir()) == []
    assert location_warnings(server) == []


def test_unrestricted_locations_allows_any_folder_and_warns(tmp_path):
    with Sluice(tmp_path / "server", UNRESTRICTED) as server:
        catalog = default_catalog(server)
        for name in "ab":
            expect(catalog.create_table("db", name, location=f"file:{tmp_path}/shared"))
        assert len(files_under(f"{tmp_path}/shared")) == 2
        assert [line["level"] for line in location_warnings(server)] == ["warning"]
        refusal(catalog.add_user().create_table("db", "c"), 403)


def test_unrestricted_locations_is_refused_off_loopback(tmp_path):
    config = tmp_path / "sluice.yaml"
    config.write_text("unrestricted-locations: true\n")
    command = [BINARY, "serve", "--config", str(config), "--data-dir", str(tmp_path / "data")]
    command += ["--listen", "192.0.2.1:0", "--management-listen", "127.0.0.1:0"]

    result = subprocess.run(
        command, capture_output=True, text=True, timeout=30, env=isolated_environment()
    )

    assert result.returncode != 0
    assert "unrestricted-locations" in result.stderr
    assert "loopback" in result.stderr


def test_a_purge_skips_a_folder_found_to_be_shared_and_says_why(tmp_path):
    with Sluice(tmp_path, UNRESTRICTED) as server:
        catalog = default_catalog(server)
        folder = metadata(catalog.create_table("db", "kept"))["location"]
        expect(catalog.create_table("db", "purged", location=folder))
        stored = files_under(folder)
        expect(catalog.update({UNDO_PERIOD: "0s"}))

        expect(catalog.drop("db", "purged", purge=True))

        [said] = wait_for(
            lambda: [line for line in server.log() if line.get("location") == folder], "the reason"
        )
        assert "shared" in said["reason"]
        await_purges(catalog)
        assert files_under(folder) == stored
