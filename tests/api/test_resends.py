"""A change that was applied is never answered with a refusal, on which clients delete files."""

import pytest

from harness import bodies
from harness.bodies import ASSERT_CREATE, append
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
