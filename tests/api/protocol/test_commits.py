"""Commits that are sent again, start from no snapshot, or come from a wrong clock."""

import json
import time

import pytest

from api.protocol.support import (
    DELETE_OLD_METADATA,
    files_under,
    foreign_table,
    local,
    metadata,
    pointer,
    refusal,
    store,
)
from harness.bodies import append, ref_is, set_properties
from harness.client import expect

MINUTE_MS = 60_000


@pytest.mark.parametrize("requirements", [[ref_is(None)], []], ids=["asserting", "blind"])
def test_a_resent_append_that_landed_is_not_a_refusal(files, requirements):
    """After any 4xx a client deletes the files of its snapshot, which are live by then."""
    expect(files.create_table("db", "t"))
    updates = append(1, 1)
    first = expect(files.commit("db", "t", *updates, requirements=requirements))

    again = expect(files.commit("db", "t", *updates, requirements=requirements), 200)

    assert again["metadata"]["snapshots"] == first["metadata"]["snapshots"]
    assert pointer(files.load("db", "t")) == first["metadata-location"]
    assert local(first["metadata-location"]).exists()


def test_a_resent_append_does_not_undo_the_append_after_it(files):
    expect(files.create_table("db", "t"))
    updates = append(1, 1)
    expect(files.commit("db", "t", *updates, requirements=[ref_is(None)]))
    expect(files.commit("db", "t", *append(2, 2, parent_snapshot_id=1), requirements=[ref_is(1)]))

    expect(files.commit("db", "t", *updates, requirements=[ref_is(None)]), 200)

    assert metadata(files.load("db", "t"))["current-snapshot-id"] == 2


def test_another_snapshot_with_a_used_id_is_not_taken_for_a_resend(files):
    expect(files.create_table("db", "t"))
    landed = pointer(files.commit("db", "t", *append(1, 1)))
    other = append(1, 2, manifest_list="s3://elsewhere/other.avro")
    refusal(files.commit("db", "t", *other), 400)
    assert pointer(files.load("db", "t")) == landed


@pytest.mark.parametrize(
    "no_main", [ref_is(None), {"type": "assert-ref-snapshot-id", "ref": "main"}], ids=str
)
def test_snapshot_minus_one_counts_as_no_main_branch(files, no_main):
    file = store(foreign_table(f"{files.base}/db/t", current_snapshot_id=-1))
    expect(files.register("db", "t", file))

    expect(files.commit("db", "t", *append(1, 1), requirements=[no_main]), 200)
    error = refusal(files.commit("db", "t", *append(2, 2), requirements=[no_main]), 409)

    assert error["type"] == "CommitFailedException"
    assert metadata(files.load("db", "t"))["current-snapshot-id"] == 1


def assert_java_can_load(table):
    """Iceberg's Java library refuses logs that step back by more than a minute."""
    for log in ("snapshot-log", "metadata-log"):
        times = [entry["timestamp-ms"] for entry in table[log]] + [table["last-updated-ms"]]
        for earlier, later in zip(times, times[1:], strict=False):
            assert later - earlier >= -MINUTE_MS, log


@pytest.mark.parametrize("minutes", [-5, 5])
def test_a_writer_with_a_wrong_clock_leaves_the_table_usable(files, minutes):
    expect(files.create_table("db", "t"))
    expect(files.commit("db", "t", *append(1, 1)))
    skewed = append(2, 2, timestamp_ms=time.time_ns() // 10**6 + minutes * MINUTE_MS)

    response = files.commit("db", "t", *skewed)

    expect(response, 200, 400)
    table = metadata(files.load("db", "t"))
    assert table["current-snapshot-id"] == (2 if response.ok else 1)
    assert_java_can_load(table)
    assert_java_can_load(metadata(files.commit("db", "t", set_properties({"a": "b"}))))
    table = metadata(files.commit("db", "t", *append(3, 3)))
    assert table["current-snapshot-id"] == 3
    assert_java_can_load(table)


@pytest.mark.parametrize("snapshot_id", [2**53 + 1, 2**63 - 1])
def test_large_snapshot_ids_keep_their_digits(files, snapshot_id):
    expect(files.create_table("db", "t"))
    file = pointer(files.commit("db", "t", *append(snapshot_id, 1)))

    for table in (metadata(files.load("db", "t")), json.loads(local(file).read_text())):
        found = [
            table["current-snapshot-id"],
            table["snapshots"][0]["snapshot-id"],
            table["snapshot-log"][0]["snapshot-id"],
            table["refs"]["main"]["snapshot-id"],
        ]
        assert [repr(number) for number in found] == [str(snapshot_id)] * 4
    touch = set_properties({"a": "b"})
    refusal(files.commit("db", "t", touch, requirements=[ref_is(snapshot_id - 1)]), 409)
    expect(files.commit("db", "t", touch, requirements=[ref_is(snapshot_id)]), 200)


@pytest.mark.parametrize("snapshot_id", [2**63, 2**64, -(2**63) - 1, 1.5])
def test_a_snapshot_id_that_is_no_long_is_refused(files, snapshot_id):
    before = pointer(files.create_table("db", "t"))
    refusal(files.commit("db", "t", *append(snapshot_id, 1)), 400)
    refusal(files.commit("db", "t", requirements=[ref_is(snapshot_id)]), 400)
    assert pointer(files.load("db", "t")) == before


def test_delete_after_commit_keeps_exactly_the_logged_files(files):
    expect(files.create_table("db", "t", properties=DELETE_OLD_METADATA))
    for number in range(3):
        last = expect(files.commit("db", "t", set_properties({"n": str(number)})))
    [logged] = last["metadata"]["metadata-log"]
    kept = [local(logged["metadata-file"]), local(last["metadata-location"])]
    assert files_under(last["metadata"]["location"]) == kept
