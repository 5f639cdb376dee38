"""A name reaches only its own files."""

import json
from pathlib import Path

import pytest

from harness import bodies
from harness.client import DELEGATION, expect, unique
from harness.server import Sluice


def location_of(response):
    return expect(response)["metadata"]["location"]


@pytest.mark.parametrize("key", ["location", "write.data.path", "write.metadata.path"])
def test_a_staged_create_cannot_reach_for_other_files(lake, recorder, key):
    victim = location_of(lake.create_table("db", "victim"))
    recorder.sent.clear()
    for target in [
        "s3://lake",
        "s3://lake/",
        lake.base,
        f"{lake.base}/db",
        victim,
        f"{victim}/x",
        "s3://other/t",
    ]:
        fields = {"location": target} if key == "location" else {"properties": {key: target}}
        expect(lake.create_table("db", "t", DELEGATION, stage_create=True, **fields), 403)
    assert recorder.sent == []


def test_a_staged_location_is_held_for_its_principal_but_the_name_is_not(lake, minio):
    first, second = (lake.add_user("TABLE_CREATE", "TABLE_WRITE_DATA") for _ in range(2))
    place = f"{lake.base}/db/place"
    staged = expect(first.create_table("db", "t", DELEGATION, stage_create=True, location=place))
    assert "metadata-location" not in staged
    assert staged["storage-credentials"][0]["prefix"] == place
    assert minio.keys_under(place) == []
    expect(first.load("db", "t"), 404)

    refresh = "/namespaces/db/tables/t/credentials"
    assert expect(first.request("GET", refresh))["storage-credentials"][0]["prefix"] == place
    expect(second.request("GET", refresh), 404)
    updates = bodies.staged_commit(staged["metadata"])
    expect(second.create_table("db", "u", stage_create=True, location=place), 403)
    expect(second.commit("db", "t", *updates, requirements=bodies.ASSERT_CREATE), 403)
    expect(second.create_table("db", "t", stage_create=True))

    committed = expect(first.commit("db", "t", *updates, requirements=bodies.ASSERT_CREATE))
    assert committed["metadata"]["table-uuid"] == staged["metadata"]["table-uuid"]
    again = expect(first.commit("db", "t", *updates, requirements=bodies.ASSERT_CREATE), 409)
    assert again["error"]["message"] == "Requirement failed: table already exists"


@pytest.mark.parametrize("text", ["*", "a?", "${x}", "it's", 'a"b', "a\\b", "é" * 256])
def test_an_awkward_name_never_reaches_the_policy(lake, recorder, text):
    namespace = []
    for _ in range(12):
        namespace.append(text)
        expect(lake.create_namespace(namespace))
    place = location_of(lake.create_table(namespace, text, DELEGATION))
    [mint] = recorder.mints()
    assert not set(place) & set("*?$'\"\\é")
    assert json.loads(mint["Policy"])["Statement"][0]["Resource"] == [f"arn:aws:s3:::{place[5:]}/*"]
    expect(lake.create_table("db", "t", location=f"{lake.base}/db/{text}"), 400)
    assert len(recorder.mints()) == 1


def test_a_policy_that_would_be_too_long_gives_no_wider_credential(lake, recorder):
    for segments in [["x" * 200] * 4, ["é" * 100] * 2]:
        expect(lake.create_table("db", "t", location=f"{lake.base}/db/" + "/".join(segments)), 400)
    longest = f"{lake.base}/db/{'x' * 200}/{'x' * 200}/".ljust(640, "x")
    assert "storage-credentials" in expect(lake.create_table("db", "t", location=longest))
    expect(lake.update(allowedKmsKeys=[f"arn:aws:kms:r:1:key/{n:064}" for n in range(20)]))
    assert (
        "session policy"
        in expect(lake.load("db", "t", headers=DELEGATION), 400)["error"]["message"]
    )
    assert len(recorder.mints()) == 1


def test_a_commit_cannot_point_at_another_tables_folder(lake, recorder):
    victim = location_of(lake.create_table("db", "victim"))
    own = location_of(lake.create_table("db", "t"))
    statistics = {"snapshot-id": 1, "statistics-path": f"{victim}/s", "file-size-in-bytes": 1}
    recorder.sent.clear()
    for update in [
        *(
            bodies.set_properties({f"write.{kind}.path": f"{victim}/metadata"})
            for kind in ["metadata", "data", "object-storage", "folder-storage"]
        ),
        bodies.update("set-location", location=victim),
        bodies.update("set-partition-statistics", partition_statistics=statistics),
        bodies.update(
            "set-statistics",
            statistics=statistics | {"file-footer-size-in-bytes": 1, "blob-metadata": []},
        ),
    ]:
        expect(lake.commit("db", "t", update), 403)
    expect(lake.create_namespace("inside", location=f"{victim}/ns"), 403)
    expect(
        lake.request("POST", "/namespaces/db/properties", {"updates": {"location": victim}}), 403
    )
    assert recorder.sent == []

    moved = lake.commit("db", "t", bodies.set_properties({"write.metadata.path": f"{own}/meta"}))
    assert expect(moved)["metadata-location"].startswith(f"{own}/meta/00001-")


def test_tables_cannot_overlap(files):
    db = f"{files.base}/db"
    expect(files.create_table("db", "t1", location=f"{db}/t1"))
    for place, status in [
        (f"{db}/t1/x", 403),
        (f"{db}/t1/", 403),
        (f"{db}/t1".replace("file://", "file:"), 403),
        (db, 403),
        (f"{db}/t2/../t1", 400),
        (f"{db}/t2/%2e%2e/t1", 400),
        (f"{db}//t1", 400),
        (f"{db}/t10", 200),
    ]:
        expect(files.create_table("db", unique("t"), location=place), status)


def test_only_a_content_manager_places_things_outside_the_namespace(files):
    user = files.add_user("CATALOG_MANAGE_METADATA")
    for who, status in [(user, 403), (files, 200)]:
        expect(who.create_table("db", "t", location=f"{files.base}/apart"), status)
        expect(who.create_namespace("n", location=f"{files.base}/x/n"), status)
    expect(user.create_table("db", "u", location=f"{files.base}/db/u"))
    assert location_of(user.create_table("n", "t")).startswith(f"{files.base}/x/n/t-")
    expect(files.create_table("db", "around", location=f"{files.base}/x"), 403)


def test_a_new_namespace_never_lands_inside_a_table(files):
    table = location_of(files.create_table("db", "t", location=f"{files.base}/db/sub"))
    place = expect(files.create_namespace(["db", "sub"]))["properties"]["location"]
    assert place.startswith(f"{table}-")


def test_a_table_moves_only_while_empty_and_its_old_place_stays_held(files):
    old = location_of(files.create_table("db", "t"))
    expect(files.commit("db", "t", bodies.update("set-location", location=f"{files.base}/db/new")))
    expect(files.create_table("db", "u", location=old), 403)
    expect(files.commit("db", "t", *bodies.append(1, 1)))
    expect(
        files.commit("db", "t", bodies.update("set-location", location=f"{files.base}/db/x")), 403
    )


def test_symbolic_links_lead_nowhere(server, root, files, tmp_path):
    link = server.warehouse / unique("link")
    link.symlink_to(tmp_path)
    expect(
        root.manage(
            "POST", "/catalogs", bodies.catalog("x", f"file://{link}/c", {"storageType": "FILE"})
        ),
        400,
    )
    expect(files.create_table("db", "t"))
    (server.warehouse / files.name / "db/link").symlink_to(tmp_path)
    expect(files.create_table("db", "u", location=f"{files.base}/db/link/u"), 400)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "forge",
    [
        lambda text, table: text.replace(table["location"], table["location"] + "-other"),
        lambda text, table: text.replace(
            table["table-uuid"], "00000000-0000-4000-8000-000000000000"
        ),
        lambda text, _: text.replace('"properties":{', '"properties":{"s3.endpoint":"http://x",'),
        lambda text, _: text + ',"config":{"s3.endpoint":"http://x"}',
        lambda text, _: text[:-1] + ',"location":"file:///etc"}',
    ],
)
def test_a_metadata_file_that_a_writer_replaced_is_not_served(tmp_path, forge):
    with Sluice(tmp_path, {"metadata-cache-size": 0}) as server:
        catalog = server.root().catalog("default")
        expect(catalog.create_namespace("db"))
        table = expect(catalog.create_table("db", "t"))
        file = Path(table["metadata-location"].removeprefix("file://"))
        file.write_text(forge(file.read_text(), table["metadata"]))
        expect(catalog.load("db", "t"), 500)
        assert "cannot be served" in server.log()[-1]["cause"]
