"""A transaction changes all of its tables or none."""

import itertools

import pytest
import requests

from api.protocol.support import (
    DELETE_OLD_METADATA,
    at_once,
    change,
    create,
    files_under,
    lake_on,
    metadata,
    names,
    pointer,
    refusal,
    transact,
)
from harness.bodies import ASSERT_CREATE, append, ref_is, set_properties, staged_commit, update
from harness.client import expect
from harness.minio import key_of
from harness.server import Sluice

MARK = set_properties({"mark": "set"})


def two_tables(catalog):
    """Tables `a` and `b`, whose next commit deletes their oldest metadata file."""
    for name in "ab":
        create(catalog, "tables", name, properties=DELETE_OLD_METADATA)
        expect(catalog.commit("db", name, set_properties({"n": "1"})))
    return pointers(catalog)


def pointers(catalog):
    return [pointer(catalog.load("db", name)) for name in "ab"]


def creation(catalog, name, *updates):
    staged = metadata(catalog.create_table("db", name, stage_create=True))
    return change(name, *staged_commit(staged), *updates, requirements=ASSERT_CREATE)


def on_second(method, act):
    """An intercept that acts on the second request with `method`."""
    count = itertools.count(1)
    return lambda sent: act() if sent.method == method and next(count) == 2 else None


def test_tables_in_several_namespaces_change_together(files):
    expect(files.create_namespace("other"))
    create(files, "tables", "t")
    create(files, "tables", "t", "other")

    changes = change("t", *append(1, 1)), change("t", *append(2, 1), namespace="other")
    expect(transact(files, *changes), 204)

    assert metadata(files.load("db", "t"))["current-snapshot-id"] == 1
    assert metadata(files.load("other", "t"))["current-snapshot-id"] == 2


@pytest.mark.parametrize(
    ("second", "status"),
    [
        (change("b", MARK, requirements=[ref_is(7)]), 409),
        (change("b", requirements=[ref_is(7)]), 409),
        (change("b", update("set-current-schema", schema_id=9)), 400),
        (change("b", update("set-colour")), 400),
        (change("missing", MARK), 404),
        ({"requirements": [], "updates": [MARK]}, 400),
    ],
    ids=["requirement", "read-only", "invalid", "unknown", "missing", "unnamed"],
)
def test_a_failure_on_the_second_table_moves_nothing_and_loses_no_file(files, second, status):
    before = two_tables(files)
    stored = files_under(files.base)

    refusal(transact(files, change("a", MARK), second), status)

    assert pointers(files) == before
    assert files_under(files.base) == stored


def test_every_table_needs_its_own_grant(files):
    before = two_tables(files)
    user = files.add_user("TABLE_WRITE_DATA", namespace="db", table="a")
    refusal(transact(user, change("a", MARK), change("b", MARK)), 403)
    assert pointers(files) == before
    expect(transact(user, change("a", MARK)), 204)


def test_a_table_listed_twice_gets_both_changes_or_neither(files):
    create(files, "tables", "t")
    first, second = set_properties({"x": "1", "y": "1"}), set_properties({"y": "2"})

    response = transact(files, change("t", first), change("t", second))

    expect(response, 204, 400)
    properties = metadata(files.load("db", "t"))["properties"]
    found = properties.get("x"), properties.get("y")
    assert found == (("1", "2") if response.ok else (None, None))


def test_a_transaction_creates_and_changes_tables(files):
    create(files, "tables", "old")
    changes = creation(files, "x", *append(5, 1)), change("old", MARK), creation(files, "y")

    expect(transact(files, *changes), 204)

    assert names(files) == ["old", "x", "y"]
    assert metadata(files.load("db", "x"))["current-snapshot-id"] == 5
    assert metadata(files.load("db", "old"))["properties"]["mark"] == "set"


def test_a_failed_transaction_creates_nothing_and_can_be_tried_again(files):
    create(files, "tables", "old")
    new = creation(files, "new")
    refusal(transact(files, new, change("old", MARK, requirements=[ref_is(7)])), 409)
    assert names(files) == ["old"]
    expect(transact(files, new, change("old", MARK)), 204)
    assert names(files) == ["new", "old"]


def test_two_creates_cannot_share_a_name(files):
    refusal(transact(files, creation(files, "t"), creation(files, "t")), 400, 409)
    assert names(files) == []
    assert files_under(files.base) == []


@pytest.mark.parametrize("suffix", ["", "/inner"])
def test_two_creates_cannot_share_a_location(files, suffix):
    first = creation(files, "x", update("set-location", location=f"{files.base}/db/one"))
    second = creation(files, "y", update("set-location", location=f"{files.base}/db/one{suffix}"))
    refusal(transact(files, first, second), 400, 403, 409)
    assert names(files) == []
    assert files_under(files.base) == []


def test_creating_in_a_transaction_needs_the_right_to_create(files):
    new = creation(files, "new", update("set-location", location=f"{files.base}/db/new"))
    user = files.add_user("TABLE_WRITE_DATA", namespace="db")
    assert "TABLE_CREATE" in refusal(transact(user, new), 403)["message"]
    assert names(files) == []


def test_racing_transactions_in_opposite_orders_have_one_winner(files):
    two_tables(files)

    def run(index):
        order = "ab" if index % 2 else "ba"
        changes = [change(t, *append(index + 1, 1), requirements=[ref_is(None)]) for t in order]
        return transact(files, *changes).status_code

    statuses = at_once(12, run)

    assert sorted(statuses) == [204] + [409] * 11
    current = [metadata(files.load("db", name))["current-snapshot-id"] for name in "ab"]
    assert current == [statuses.index(204) + 1] * 2


def test_storage_failing_on_the_second_file_moves_nothing(lake, minio, recorder):
    before = two_tables(lake)
    stored = minio.keys_under(lake.base)
    recorder.intercept = on_second("PUT", lambda: 403)

    refusal(transact(lake, change("a", MARK), change("b", MARK)), 500, 503)

    assert pointers(lake) == before
    assert set(stored) <= set(minio.keys_under(lake.base))


@pytest.mark.parametrize(("method", "applied"), [("PUT", False), ("DELETE", True)])
def test_a_crash_midway_leaves_both_tables_old_or_both_new(
    tmp_path, minio, recorder, method, applied
):
    """The crash comes between the two new files, or between deleting the two oldest."""
    with Sluice(tmp_path, minio.sluice_config()) as server:
        lake = lake_on(server, minio, recorder)
        before = two_tables(lake)
        recorder.intercept = on_second(method, lambda: server.kill() or 500)

        with pytest.raises(requests.ConnectionError):
            transact(lake, change("a", MARK), change("b", MARK))

        server.process.wait()
        lake = server.start().root().catalog(lake.name)
        for name, old in zip("ab", before, strict=True):
            loaded = expect(lake.load("db", name))
            table = loaded["metadata"]
            assert ("mark" in table["properties"]) == applied
            assert (loaded["metadata-location"] != old) == applied
            needed = [old, *(entry["metadata-file"] for entry in table["metadata-log"])]
            assert set(map(key_of, needed)) <= set(minio.keys_under(table["location"]))
        expect(transact(lake, change("a", *append(1, 1)), change("b", *append(1, 1))), 204)
