"""Who may have the location of a table that has gone."""

import threading
from concurrent.futures import ThreadPoolExecutor

from harness import bodies
from harness.bodies import set_properties, update
from harness.client import expect
from harness.process import wait_for


def dropped_names(catalog):
    return [entry["name"] for entry in expect(catalog.own("GET", "/dropped"))["dropped"]]


def test_rights_on_a_folder_do_not_reach_a_table_that_was_renamed_away(files):
    expect(files.create_namespace("secret"))
    file = expect(files.create_table("db", "t"))["metadata-location"]
    expect(files.rename(("db", "t"), ("secret", "t")))
    expect(files.drop("secret", "t", purge=True))
    expect(files.add_user("CATALOG_MANAGE_CONTENT", namespace="db").register("db", "t", file), 403)
    assert dropped_names(files) == ["t"]
    expect(files.add_user("TABLE_CREATE", namespace="secret").register("secret", "t", file))


def test_rights_on_one_table_do_not_reach_a_dropped_sibling(files):
    file = expect(files.create_table("db", "sibling"))["metadata-location"]
    expect(files.create_table("db", "own"))
    expect(files.drop("db", "sibling"))
    user = files.add_user("TABLE_FULL_METADATA", namespace="db", table="own")
    expect(user.register("db", "own", file, overwrite=True), 403)


def test_a_table_that_may_not_be_purged_keeps_its_place(files):
    place = f"{files.base}/db/kept"
    expect(files.create_table("db", "t", location=place, properties={"gc.enabled": "false"}))
    expect(files.drop("db", "t", purge=True))
    expect(files.create_table("db", "t", location=place), 403)


def test_a_table_is_not_blocked_by_the_place_it_moved_from(files):
    expect(files.create_table("db", "t", location=f"{files.base}/db/x"))
    moved = files.commit("db", "t", update("set-location", location=f"{files.base}/db/x/y"))
    expect(files.drop("db", "t"))
    expect(files.register("db", "t", expect(moved)["metadata-location"]))


def test_a_refused_transaction_sets_off_no_purge(files):
    def create(name, place):
        updates = [
            update("add-schema", schema=bodies.SCHEMA),
            update("set-current-schema", schema_id=-1),
            update("set-location", location=place),
        ]
        identifier = {"namespace": ["db"], "name": name}
        return {"identifier": identifier, "requirements": bodies.ASSERT_CREATE, "updates": updates}

    place = expect(files.create_table("db", "t"))["metadata"]["location"]
    expect(files.drop("db", "t", purge=True))
    for second, status in [
        (create("b", "file:///etc/b"), 403),
        (create("b", place), 403),
        (create("a", place + "2"), 400),
    ]:
        changes = {"table-changes": [create("a", place), second]}
        expect(files.request("POST", "/transactions/commit", changes), status)
    expect(files.own("POST", "/namespaces/db/tables/t/undrop"))


def test_a_file_that_a_commit_is_deleting_cannot_be_registered(lake, recorder):
    properties = {
        "write.metadata.previous-versions-max": "1",
        "write.metadata.delete-after-commit.enabled": "true",
    }
    first = expect(lake.create_table("db", "t", properties=properties))["metadata-location"]
    expect(lake.commit("db", "t", set_properties({"n": "1"})))
    release = threading.Event()
    recorder.intercept = lambda sent: None if sent.method != "DELETE" or release.wait(30) else 500
    with ThreadPoolExecutor() as pool:
        commit = pool.submit(lake.commit, "db", "t", set_properties({"n": "2"}))
        wait_for(lambda: recorder.sent[-1].method == "DELETE", "the deletion")
        register = pool.submit(lake.register, "db", "t", first, overwrite=True)
        wait_for(lambda: recorder.sent[-1].method == "GET", "the read")
        release.set()
        expect(register.result(), 400, 409)
        assert expect(lake.load("db", "t"))["metadata"] == expect(commit.result())["metadata"]


def test_the_base_location_is_a_content_managers_and_never_inside_a_table(files):
    table = expect(files.create_table("db", "t"))["metadata"]["location"]
    elsewhere = {"default-base-location": f"{files.base}/next"}
    expect(files.add_user("CATALOG_MANAGE_METADATA").update(elsewhere), 403)
    expect(files.update({"default-base-location": f"{table}/x"}), 400)
    expect(files.add_user("CATALOG_MANAGE_CONTENT").update(elsewhere))
