"""Commits alone, in races, and across crashes."""

import itertools
import json
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from harness import bodies
from harness.bodies import append, ref_is, set_properties, update
from harness.client import expect
from harness.process import wait_for
from harness.server import Sluice


def race(count, attempt):
    """The responses of `count` attempts that start together."""
    start = threading.Barrier(count)

    def run(number):
        start.wait()
        return attempt(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def only_winner(responses):
    assert Counter(r.status_code for r in responses) == {200: 1, 409: len(responses) - 1}
    return next(r.json() for r in responses if r.ok)


def local(uri):
    return Path(uri.removeprefix("file://"))


def test_the_response_is_the_file_and_a_commit_of_nothing_writes_nothing(files):
    created = expect(files.create_table("db", "t"))
    changed = expect(files.commit("db", "t", set_properties({"a": "1"})))
    assert json.loads(local(changed["metadata-location"]).read_text()) == changed["metadata"]
    assert changed["metadata"]["metadata-log"] == [
        {
            "metadata-file": created["metadata-location"],
            "timestamp-ms": created["metadata"]["last-updated-ms"],
        }
    ]
    assert expect(files.commit("db", "t", set_properties({"a": "1"}))) == changed
    assert len(list(local(changed["metadata-location"]).parent.iterdir())) == 2


@pytest.mark.parametrize(
    ("requirement", "holds", "fails", "message"),
    [
        ("assert-current-schema-id", 0, 1, "current schema changed"),
        ("assert-last-assigned-field-id", 2, 1, "last assigned field id changed"),
        ("assert-last-assigned-partition-id", 999, 1000, "last assigned partition id changed"),
        ("assert-default-spec-id", 0, 1, "default partition spec changed"),
        ("assert-default-sort-order-id", 0, 1, "default sort order changed"),
    ],
)
def test_a_requirement_holds_or_fails_by_name(files, requirement, holds, fails, message):
    def commit(value):
        required = {"type": requirement, requirement.removeprefix("assert-"): value}
        return files.commit("db", "t", set_properties({"v": str(value)}), requirements=[required])

    expect(files.create_table("db", "t"))
    expect(commit(holds))
    assert expect(commit(fails), 409)["error"]["message"].startswith(
        f"Requirement failed: {message}"
    )
    assert expect(files.load("db", "t"))["metadata"]["properties"]["v"] == str(holds)


def test_a_uuid_is_asserted_and_never_reassigned(files):
    uuid = expect(files.create_table("db", "t"))["metadata"]["table-uuid"]
    other = "00000000-0000-4000-8000-000000000000"
    for value, status in [(uuid.upper(), 200), (other, 409)]:
        expect(
            files.commit("db", "t", requirements=[{"type": "assert-table-uuid", "uuid": value}]),
            status,
        )
    expect(files.commit("db", "t", update("assign-uuid", uuid=other)), 400)
    expect(files.commit("db", "t", requirements=[{"type": "assert-sunshine"}]), 400)


def test_old_metadata_files_are_deleted_only_when_asked(files):
    properties = {"write.metadata.previous-versions-max": "2"}
    folder = local(
        expect(files.create_table("db", "t", properties=properties))["metadata-location"]
    ).parent
    for number in range(4):
        expect(files.commit("db", "t", set_properties({"n": str(number)})))
    expect(
        files.commit(
            "db", "t", set_properties({"write.metadata.delete-after-commit.enabled": "true"})
        )
    )
    assert sorted(int(file.name[:5]) for file in folder.iterdir()) == [0, 1, 3, 4, 5]


def test_one_of_twenty_appends_from_the_same_parent_wins(files):
    expect(files.create_table("db", "t"))
    expect(files.commit("db", "t", *append(1, 1)))
    won = only_winner(
        race(
            20,
            lambda n: files.commit(
                "db", "t", *append(n + 2, 2, parent_snapshot_id=1), requirements=[ref_is(1)]
            ),
        )
    )
    assert expect(files.load("db", "t"))["metadata"] == won["metadata"]
    assert len(won["metadata"]["snapshots"]) == 2


def test_one_of_twenty_creates_of_a_name_wins_and_the_losers_leave_no_file(files):
    won = only_winner(race(20, lambda _: files.create_table("db", "t")))
    assert expect(files.load("db", "t")) == won
    assert list(local(files.base).rglob("*.json")) == [local(won["metadata-location"])]
    only_winner(race(20, lambda _: files.create_namespace("n")))


def test_twenty_writers_of_different_properties_all_win(files):
    expect(files.create_table("db", "t"))
    for response in race(20, lambda n: files.commit("db", "t", set_properties({f"k{n}": "v"}))):
        expect(response)
    assert expect(files.load("db", "t"))["metadata"]["properties"].keys() >= {
        f"k{n}" for n in range(20)
    }


@pytest.mark.parametrize("parent", [None, 1])
@pytest.mark.parametrize(("sequence", "first_row"), [(2, 20), (3, 10)])
def test_a_stale_counter_is_a_conflict_and_never_falls(files, sequence, first_row, parent):
    def commit(branch, snapshot, sequence, first_row):
        fields = {"parent_snapshot_id": parent, "first_row_id": first_row, "added_rows": 10}
        updates = append(snapshot, sequence, branch, **fields)
        return files.commit("db", "t", *updates, requirements=[ref_is(None, branch)])

    expect(files.create_table("db", "t", properties={"format-version": "3"}))
    expect(files.commit("db", "t", *append(1, 1, first_row_id=0, added_rows=10)))
    expect(commit("a", 2, 2, 10))
    assert (
        expect(commit("b", 3, sequence, first_row), 409)["error"]["type"] == "CommitFailedException"
    )
    retried = expect(commit("b", 3, 3, 20))["metadata"]
    assert (retried["last-sequence-number"], retried["next-row-id"]) == (3, 30)


def test_work_beside_drops_ends_as_some_serial_order_would(files):
    role = files.add_user().client.name
    operations = [
        lambda: files.create_namespace("p"),
        lambda: files.create_namespace(["p", "c"]),
        lambda: files.create_table("p", "t"),
        lambda: files.commit("p", "t", set_properties({"n": str(random.random())})),
        lambda: files.load("p", "t"),
        lambda: files.request("GET", "/namespaces/p/tables"),
        lambda: files.grant(role, "TABLE_LIST", "p", table="t"),
        lambda: files.rename(("p", "t"), ("db", "t")),
        lambda: files.rename(("db", "t"), ("p", "t")),
        lambda: files.drop("p", "t"),
        lambda: files.request("DELETE", "/namespaces/p%1Fc"),
        lambda: files.request("DELETE", "/namespaces/p"),
    ]

    def work(seed):
        return [
            (i, operations[i]().status_code) for i in random.Random(seed).choices(range(12), k=120)
        ]

    outcomes = list(itertools.chain(*race(8, work)))
    assert {status for _, status in outcomes} == {200, 201, 204, 404, 409}
    done = Counter(i for i, status in outcomes if status < 300)
    exists = {
        path: files.request("HEAD", f"/namespaces/{path}").ok
        for path in ["p", "p%1Fc", "p/tables/t", "db/tables/t"]
    }
    assert done[0] - done[11] == exists["p"]
    assert done[1] - done[10] == exists["p%1Fc"]
    assert done[2] - done[9] == exists["p/tables/t"] + exists["db/tables/t"]


def test_every_acknowledged_commit_survives_kill_9(tmp_path):
    acknowledged = {f"t{number}": [] for number in range(4)}
    numbers = itertools.count()

    def write(catalog, name):
        for _ in range(5000):
            key = f"k{next(numbers)}"
            try:
                expect(catalog.commit("db", name, set_properties({key: "v"})))
            except requests.RequestException:
                return
            acknowledged[name].append(key)

    with Sluice(tmp_path) as server:
        catalog = server.root().catalog("default")
        expect(catalog.create_namespace("db"))
        for name in acknowledged:
            expect(catalog.create_table("db", name))
        for goal in [60, 150, 300]:
            with ThreadPoolExecutor(12) as pool:
                writers = [pool.submit(write, catalog, name) for name in list(acknowledged) * 3]
                wait_for(lambda goal=goal: sum(map(len, acknowledged.values())) >= goal, "commits")
                server.kill()
            for writer in writers:
                writer.result()
            catalog = server.start().root().catalog("default")
            for name, keys in acknowledged.items():
                assert expect(catalog.load("db", name))["metadata"]["properties"].keys() >= set(
                    keys
                )


def test_a_staged_name_with_a_space_is_committed_under_a_plus(files):
    staged = expect(files.create_table("db", "x y", stage_create=True))["metadata"]
    expect(files.request("GET", "/namespaces/db/tables/x+y/credentials"))
    body = {"requirements": bodies.ASSERT_CREATE, "updates": bodies.staged_commit(staged)}
    expect(files.request("POST", "/namespaces/db/tables/x+y", body))
    expect(files.load("db", "x y"))


def test_whatever_a_commit_stores_can_be_read_back(tmp_path):
    with Sluice(tmp_path, {"metadata-cache-size": 0}) as server:
        catalog = server.root().catalog("default")
        expect(catalog.create_namespace("db"))
        expect(catalog.create_table("db", "t"))
        extras = {"1e999": 400, '"\\ud800"': 400, "1" + "0" * 30: 200, "1e-999": 200}
        extras |= {"[" * depth + "]" * depth: status for depth, status in [(124, 200), (125, 400)]}
        for number, (extra, status) in enumerate(extras.items(), 1):
            body = json.dumps({"requirements": [], "updates": append(number, number, extra="@")})
            expect(
                catalog.request("POST", "/namespaces/db/tables/t", data=body.replace('"@"', extra)),
                status,
            )
            expect(catalog.load("db", "t"))


def test_a_commit_cannot_make_its_lists_be_indexed_without_end(files):
    expect(files.create_table("db", "t"))
    churn = [
        update("add-schema", schema={"type": "struct", "fields": []}),
        update("remove-schemas", schema_ids=[1]),
    ]
    expect(files.commit("db", "t", *churn * 16))
    assert "limit of 16" in expect(files.commit("db", "t", *churn * 17), 400)["error"]["message"]


def test_a_column_cannot_become_a_type_that_an_old_spec_cannot_transform(files):
    bucketed = {"fields": [{"name": "b", "source-id": 1, "transform": "bucket[4]"}]}
    expect(files.create_table("db", "t", partition_spec=bucketed))
    doubles = {"type": "struct", "fields": [bodies.SCHEMA["fields"][0] | {"type": "double"}]}
    replace = [
        update("add-schema", schema=doubles),
        update("set-current-schema", schema_id=-1),
        update("add-spec", spec={"fields": []}),
        update("set-default-spec", spec_id=-1),
    ]
    assert "bucket" in expect(files.commit("db", "t", *replace), 400)["error"]["message"]
    expect(files.commit("db", "t", *replace, update("remove-partition-specs", spec_ids=[0])))
