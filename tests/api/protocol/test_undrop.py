"""Drops can be undone for a while, and can be forbidden."""

import time

import pytest

from api.protocol.support import (
    UNDO_PERIOD,
    at_once,
    create,
    default_catalog,
    dropped,
    foreign_table,
    local,
    metadata,
    names,
    pointer,
    refusal,
    restart,
    store,
    undrop,
    write,
)
from harness.bodies import append
from harness.client import expect, table_path, unique
from harness.process import wait_for
from harness.server import Sluice

DAY_MS = 86_400_000
both_kinds = pytest.mark.parametrize("kind", ["tables", "views"])


def create_and_drop(catalog, kind="tables", name="x", namespace="db"):
    created = create(catalog, kind, name, namespace)
    expect(catalog.request("DELETE", table_path(namespace, name, kind)), 204)
    return created


def protect(catalog, path, protected=True):
    return catalog.own("PUT", f"{path}/protection", {"protected": protected})


@both_kinds
def test_a_drop_is_listed_for_seven_days_and_undone_once(files, kind):
    before = time.time_ns() // 10**6
    created = create_and_drop(files, kind)

    [entry] = dropped(files)
    assert (entry["kind"], entry["namespace"], entry["name"]) == (kind[:-1], ["db"], "x")
    assert entry["purge"] is False
    assert before <= entry["dropped-at-ms"] <= time.time() * 1000
    assert entry["restorable-until-ms"] - entry["dropped-at-ms"] == pytest.approx(
        7 * DAY_MS, abs=999
    )
    refusal(undrop(files, "x", "views" if kind == "tables" else "tables"), 404)

    assert pointer(undrop(files, "x", kind)) == created["metadata-location"]
    assert metadata(files.request("GET", table_path("db", "x", kind))) == created["metadata"]
    assert dropped(files) == []
    refusal(undrop(files, "x", kind, new_name="twin"), 404)


@pytest.mark.parametrize("period", ["0s", "1s"])
def test_nothing_is_restored_after_the_undo_period(files, period):
    expect(files.update({UNDO_PERIOD: period}))
    created = create_and_drop(files)
    wait_for(lambda: dropped(files) == [], "the undo period to end")
    refusal(undrop(files, "x"), 404)
    expect(files.register("db", "x", created["metadata-location"]), 200)


@pytest.mark.parametrize("period", ["", "soon", "-1d", "7", "9" * 30 + "d"])
def test_an_undo_period_that_is_no_period_is_refused(files, period):
    assert UNDO_PERIOD in refusal(files.update({UNDO_PERIOD: period}), 400)["message"]


def test_a_drop_can_be_undone_after_a_crash(tmp_path):
    with Sluice(tmp_path) as server:
        catalog = default_catalog(server)
        created = create_and_drop(catalog)
        catalog = restart(server, catalog)
        expect(undrop(catalog, "x"))
        assert metadata(catalog.load("db", "x")) == created["metadata"]


@both_kinds
def test_undrop_needs_the_metadata_file(files, kind):
    local(create_and_drop(files, kind)["metadata-location"]).unlink()
    refusal(undrop(files, "x", kind), 409)
    assert names(files, kind) == []


def test_undrop_needs_the_current_manifest_list(files):
    manifest_list = metadata(files.create_table("db", "t"))["location"] + "/metadata/snap-1.avro"
    expect(files.commit("db", "t", *append(1, 1, manifest_list=manifest_list)))
    expect(files.drop("db", "t"))
    refusal(undrop(files, "t"), 409)
    write(manifest_list)
    expect(undrop(files, "t"), 200)


def test_undrop_restores_no_grants(files):
    create(files, "tables", "t")
    user = files.add_user("TABLE_READ_DATA", namespace="db", table="t")
    expect(user.load("db", "t"))
    expect(files.drop("db", "t"))
    expect(undrop(files, "t"))
    refusal(user.load("db", "t"), 403)


@pytest.mark.parametrize("holder", ["tables", "views"])
def test_a_dropped_name_is_free_and_undrop_then_needs_another(files, holder):
    old = create_and_drop(files)
    new = create(files, holder, "x")
    refusal(undrop(files, "x"), 409)

    assert expect(undrop(files, "x", new_name="back"))["name"] == "back"

    assert metadata(files.load("db", "back")) == old["metadata"]
    assert metadata(files.request("GET", table_path("db", "x", holder))) == new["metadata"]


def test_the_latest_drop_of_a_name_is_undone_unless_an_id_is_given(files):
    first = create_and_drop(files)["metadata-location"]
    [entry] = dropped(files)
    *_, last = (create_and_drop(files)["metadata-location"] for _ in range(11))
    assert pointer(undrop(files, "x")) == last
    refusal(undrop(files, "other", id=entry["id"]), 404)
    assert pointer(undrop(files, "x", id=entry["id"], new_name="first")) == first


def test_racing_undrops_restore_one_table(files):
    create_and_drop(files)
    statuses = at_once(8, lambda n: undrop(files, "x", new_name=f"t{n}").status_code)
    assert sorted(statuses) == [200] + [404] * 7
    assert names(files) == [f"t{statuses.index(200)}"]


def test_a_dropped_table_outlives_its_namespace(files):
    created = create_and_drop(files)
    expect(files.request("DELETE", "/namespaces/db"), 204)
    refusal(undrop(files, "x"), 404)
    expect(files.create_namespace("db"))

    newcomer = files.add_user("TABLE_FULL_METADATA", "TABLE_WRITE_DATA", namespace="db")
    assert dropped(newcomer) == []
    refusal(undrop(newcomer, "x"), 403, 404)

    assert pointer(undrop(files, "x")) == created["metadata-location"]


@both_kinds
def test_undrop_needs_the_rights_to_create_and_to_drop(files, kind):
    create_and_drop(files, kind)
    both = [f"{kind[:-1].upper()}_{verb}" for verb in ("CREATE", "DROP")]
    for privileges in ([], both[:1], both[1:]):
        refusal(undrop(files.add_user(*privileges, namespace="db"), "x", kind), 403)
    expect(undrop(files.add_user(*both, namespace="db"), "x", kind), 200)


def test_the_list_of_drops_shows_what_the_caller_may_list(files, lake):
    expect(files.create_namespace("other"))
    create_and_drop(files, "tables", "t")
    create_and_drop(files, "views", "v")
    create_and_drop(files, "tables", "hidden", "other")
    for privilege, name in [("TABLE_LIST", "t"), ("VIEW_LIST", "v")]:
        user = files.add_user(privilege, namespace="db")
        assert [entry["name"] for entry in dropped(user)] == [name]
    refusal(files.add_user().own("GET", "/dropped"), 403)
    assert dropped(lake) == []


@pytest.mark.parametrize("kind", ["namespaces", "tables", "views"])
def test_a_protected_object_is_not_dropped(files, kind):
    path = "/namespaces/db" if kind == "namespaces" else table_path("db", "x", kind)
    if kind != "namespaces":
        create(files, kind, "x")
    assert expect(files.own("GET", f"{path}/protection")) == {"protected": False}
    expect(protect(files, path))
    assert expect(files.own("GET", f"{path}/protection")) == {"protected": True}

    assert "protected" in refusal(files.request("DELETE", path), 403, 409)["message"]

    expect(protect(files, path, False))
    expect(files.request("DELETE", path), 204)


def test_a_protected_catalog_is_not_dropped(server, root):
    name = unique("guarded")
    catalog = root.create_catalog(
        name, f"file://{server.warehouse}/{name}", {"storageType": "FILE"}
    )
    expect(protect(catalog, ""))
    expect(catalog.update({"comment": "an update must not lift the protection"}))
    assert "protected" in refusal(root.manage("DELETE", f"/catalogs/{name}"), 403, 409)["message"]
    expect(protect(catalog, "", False))
    expect(root.manage("DELETE", f"/catalogs/{name}"), 204)


def test_a_protected_table_takes_changes_but_leaves_by_no_route(files):
    create(files, "tables", "old")
    expect(protect(files, table_path("db", "old")))
    expect(files.rename(("db", "old"), ("db", "t")))
    before = pointer(files.commit("db", "t", *append(1, 1)))

    for response in [
        files.drop("db", "t", purge=True),
        files.request("POST", table_path("db", "t") + "/unregister"),
        files.register("db", "t", store(foreign_table(f"{files.base}/db/new")), overwrite=True),
    ]:
        assert "protected" in refusal(response, 403, 409)["message"]

    assert pointer(files.load("db", "t")) == before


def test_protection_covers_one_object_and_only_an_access_manager_lifts_it(files):
    create(files, "tables", "t")
    expect(protect(files, "/namespaces/db"))
    expect(files.drop("db", "t"), 204)
    user = files.add_user("CATALOG_MANAGE_CONTENT")
    error = refusal(protect(user, "/namespaces/db", False), 403)
    assert "CATALOG_MANAGE_ACCESS" in error["message"]
