"""Sluice and Iceberg's Java library give the same answers to random requests."""

import os
from collections import Counter

import pytest

from engines.agreement.compare import Disagreement, java_library, play
from harness.client import Client, expect
from harness.server import Sluice

SEEDS = range(int(os.environ.get("AGREEMENT_SEEDS", 100)))

ACTIONS = [
    *["upgrade-format-version", "set-location", "set-properties", "remove-properties"],
    *["add-schema", "set-current-schema", "remove-schemas"],
    *["add-spec", "set-default-spec", "remove-partition-specs"],
    *["add-sort-order", "set-default-sort-order"],
    *["add-snapshot", "remove-snapshots", "set-snapshot-ref", "remove-snapshot-ref"],
    *["set-statistics", "remove-statistics"],
    *["set-partition-statistics", "remove-partition-statistics"],
    *["add-encryption-key", "remove-encryption-key"],
]


@pytest.fixture(scope="module")
def ask_java():
    with java_library() as ask:
        yield ask


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    config = {"unrestricted-locations": True}  # Java moves a table whenever it is asked to
    with (
        Sluice(tmp_path_factory.mktemp("sluice"), config) as sluice,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(Client, "observer", None)  # slow, and Java is the stricter judge
        base = f"file://{sluice.warehouse}/random"
        catalog = sluice.root().create_catalog("random", base, {"storageType": "FILE"})
        catalog.base = base
        expect(catalog.create_namespace("db"))
        yield catalog


def test_answers_agree(catalog, ask_java, capsys):
    history = [step for seed in SEEDS for step in play(seed, catalog, ask_java)]
    statuses = Counter(status for _, status in history)
    with capsys.disabled():
        print(f"\nrequests on which Sluice and Java agree, by status: {dict(statuses)}")
    assert statuses.keys() == {200, 400, 409}
    accepted = [request.get("updates", []) for request, status in history if status == 200]
    assert {u["action"] for updates in accepted for u in updates} == {*ACTIONS, "assign-uuid"}


@pytest.mark.parametrize("action", ACTIONS)
def test_a_server_that_ignored_an_update_would_be_caught(action, catalog, ask_java):
    def ignore(request):
        if "updates" not in request:
            return request
        return request | {"updates": [u for u in request["updates"] if u["action"] != action]}

    with pytest.raises(Disagreement, match=f'"action": "{action}"'):
        for seed in SEEDS:
            play(seed, catalog, ask_java, ignore)
