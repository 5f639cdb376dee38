"""A change that was applied is never answered with a refusal, on which clients delete files."""

import uuid

import pytest

from harness import bodies
from harness.bodies import ASSERT_CREATE, append, ref_is, set_properties, update
from harness.client import expect


@pytest.mark.parametrize(("privileges", "status"), [(["TABLE_WRITE_DATA"], 200), ([], 500)])
def test_a_create_with_data_sent_again_is_not_a_conflict(files, privileges, status):
    user = files.add_user("TABLE_CREATE", *privileges)
    staged = bodies.staged_commit(
        expect(user.create_table("db", "t", stage_create=True))["metadata"]
    )
    updates = [*staged, *append(1, 1)]
    expect(user.commit("db", "t", *updates, requirements=ASSERT_CREATE))
    expect(user.commit("db", "t", *updates, requirements=ASSERT_CREATE), status)
    expect(user.commit("db", "t", *staged, *append(2, 1), requirements=ASSERT_CREATE), 409)


def test_a_resend_that_is_only_partly_true_is_unknown(files):
    expect(files.create_table("db", "t"))
    landed = append(1, 1, "wap")
    expect(files.commit("db", "t", *landed))
    for more in [set_properties({"a": "b"}), update("no-such-action"), append(1, 1)[1]]:
        expect(files.commit("db", "t", *landed, more), 500)
    expect(files.commit("db", "t", append(1, 1)[1], update("remove-snapshot-ref", ref_name="wap")))
    expect(files.commit("db", "t", *landed), 500)


def test_a_transaction_sent_again_is_not_a_conflict(files):
    def change(name, updates, requirement):
        expect(files.create_table("db", name))
        identifier = {"namespace": ["db"], "name": name}
        return {"identifier": identifier, "updates": updates, "requirements": [requirement]}

    evolve = [
        update("add-schema", schema={"type": "struct", "fields": []}),
        update("set-current-schema", schema_id=-1),
    ]
    at_first_schema = {"type": "assert-current-schema-id", "current-schema-id": 0}
    for changes, again in [
        ([change(name, append(1, 1), ref_is(None)) for name in "ab"], 204),
        ([change("c", evolve, at_first_schema), change("d", append(1, 1), ref_is(None))], 500),
    ]:
        for status in [204, again]:
            expect(
                files.request("POST", "/transactions/commit", {"table-changes": changes}), status
            )


def test_a_rename_is_replayed_with_the_rights_that_it_needed(files):
    expect(files.create_namespace("prod"))
    expect(files.create_table("db", "t"))
    user = files.add_user("TABLE_DROP", namespace="db")
    expect(files.grant(user.client.name, "TABLE_CREATE", "prod"))
    user.client.session.headers["Idempotency-Key"] = str(uuid.uuid4())
    for _ in range(2):
        expect(user.rename(("db", "t"), ("prod", "t")), 204)
    expect(files.grant(user.client.name, "TABLE_DROP", "db", revoke=True))
    expect(user.rename(("db", "t"), ("prod", "t")), 403)


def test_a_creator_learns_nothing_of_a_table_in_its_way(files):
    expect(files.create_table("db", "t"))
    probe = [{"type": "assert-table-uuid", "uuid": str(uuid.uuid4())}, *ASSERT_CREATE]
    refused = expect(files.add_user("TABLE_CREATE").commit("db", "t", requirements=probe), 409)
    assert refused["error"]["message"] == "Requirement failed: table already exists"
