"""Table format versions 1 to 3."""

import json

import pytest

from api.protocol.support import foreign_table, local, metadata, names, pointer, refusal, store
from harness.bodies import ASSERT_CREATE, SCHEMA, append, set_properties, staged_commit, update
from harness.client import expect

V3_TYPES = ["variant", "unknown", "timestamp_ns", "timestamptz_ns", "geometry", "geography"]
V3_TYPES += ["geometry(srid:4326)", "geography(srid:4326, karney)"]
KEY = {"key-id": "k1", "encrypted-key-metadata": "c2VjcmV0", "encrypted-by-id": "kms"}


def create(catalog, version, name="t", **fields):
    return catalog.create_table("db", name, properties={"format-version": str(version)}, **fields)


def commit(catalog, *updates):
    return catalog.commit("db", "t", *updates)


def upgrade(version):
    return update("upgrade-format-version", format_version=version)


def schema_with(column_type, **more):
    column = {"id": 3, "name": "extra", "type": column_type, "required": False, **more}
    return SCHEMA | {"fields": [*SCHEMA["fields"], column]}


def evolve(schema):
    return update("add-schema", schema=schema), update("set-current-schema", schema_id=-1)


def assert_is_v1(table):
    assert table["format-version"] == 1
    assert table["schema"]["fields"] == SCHEMA["fields"]
    assert table["partition-spec"] == table["partition-specs"][0]["fields"]
    assert "last-sequence-number" not in table


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("staged", [False, True])
def test_a_table_has_the_format_it_was_created_with(files, version, staged):
    table = metadata(create(files, version, stage_create=staged))
    if staged:
        expect(files.commit("db", "t", *staged_commit(table), requirements=ASSERT_CREATE))

    table = metadata(commit(files, set_properties({"k": "v"})))

    assert table["format-version"] == version
    assert "format-version" not in table["properties"]
    assert table.get("next-row-id") == (0 if version == 3 else None)
    assert table["current-snapshot-id"] == (None if version == 3 else -1)
    if version == 1:
        assert_is_v1(table)


def test_the_default_format_is_2(files):
    assert metadata(files.create_table("db", "t"))["format-version"] == 2


@pytest.mark.parametrize("spelling", ["singular", "plural"])
def test_format_1_in_either_spelling_is_registered_and_upgraded(files, spelling):
    fields = [{"source-id": 1, "field-id": 1000, "name": "id", "transform": "identity"}]
    document = foreign_table(f"{files.base}/db/t", format_version=1, last_partition_id=1000)
    document["partition-specs"][0]["fields"] = fields
    del document["last-sequence-number"]
    if spelling == "singular":
        required = ["format-version", "location", "last-updated-ms", "last-column-id"]
        document = {key: document[key] for key in required}
        document |= {"schema": SCHEMA, "partition-spec": fields}
    identity = metadata(files.register("db", "t", store(document)))["table-uuid"]

    written = json.loads(local(pointer(commit(files, set_properties({"k": "v"})))).read_text())
    assert_is_v1(written)
    assert written["partition-spec"] == fields

    table = metadata(commit(files, upgrade(3)))
    assert (table["format-version"], table["next-row-id"]) == (3, 0)
    assert (table["table-uuid"], table["last-sequence-number"]) == (identity, 0)
    assert table["schemas"][0]["fields"] == SCHEMA["fields"]
    assert not {"schema", "partition-spec"} & set(table)


def test_snapshots_survive_each_upgrade(files):
    expect(create(files, 1))
    expect(commit(files, *append(1, 0)))
    expect(commit(files, upgrade(2), *append(2, 1)))
    assert metadata(commit(files, upgrade(3)))["next-row-id"] == 0

    table = metadata(commit(files, *append(3, 2, first_row_id=0, added_rows=30)))

    assert [s["snapshot-id"] for s in table["snapshots"]] == [1, 2, 3]
    assert [s.get("first-row-id") for s in table["snapshots"]] == [None, None, 0]
    assert (table["last-sequence-number"], table["next-row-id"]) == (2, 30)


@pytest.mark.parametrize(("version", "lower"), [(2, 1), (3, 2), (3, 1), (1, 0)])
def test_a_downgrade_is_refused(files, version, lower):
    before = pointer(create(files, version))
    refusal(commit(files, upgrade(lower)), 400)
    assert pointer(commit(files, upgrade(version))) == before


@pytest.mark.parametrize("version", [4, 77])
def test_a_newer_format_is_refused_by_name(files, version):
    expect(create(files, 3))
    file = store(foreign_table(f"{files.base}/db/x", format_version=version, next_row_id=0))
    for response in [
        create(files, version, "x"),
        commit(files, upgrade(version)),
        files.register("db", "x", file),
    ]:
        message = refusal(response, 400)["message"].replace(file, "")
        assert "version" in message and str(version) in message
    assert names(files) == ["t"]


def test_an_unknown_update_or_requirement_is_refused_by_name(files):
    before = pointer(create(files, 3))
    known = set_properties({"k": "v"})
    for action in ("set-colour", "add-view-version"):
        assert action in refusal(commit(files, known, update(action)), 400)["message"]
    response = files.commit("db", "t", known, requirements=[{"type": "assert-colour"}])
    assert "assert-colour" in refusal(response, 400)["message"]
    assert pointer(files.load("db", "t")) == before


def test_row_ids_advance_on_every_branch_and_never_go_back(files):
    expect(create(files, 3))
    assert (
        metadata(commit(files, *append(1, 1, first_row_id=0, added_rows=10)))["next-row-id"] == 10
    )

    stale = append(2, 2, "side", first_row_id=0, added_rows=5)
    assert refusal(commit(files, *stale), 409)["type"] == "CommitFailedException"

    with_gap = append(2, 2, "side", first_row_id=20, added_rows=5)
    assert metadata(commit(files, *with_gap))["next-row-id"] == 25
    removal = update("remove-snapshots", snapshot_ids=[2])
    assert metadata(commit(files, removal))["next-row-id"] == 25


@pytest.mark.parametrize(
    "lineage",
    [
        {},
        {"first_row_id": 0},
        {"first_row_id": 0, "added_rows": -1},
        {"first_row_id": 2**63 - 1, "added_rows": 1},
    ],
    ids=str,
)
def test_a_format_3_snapshot_needs_sound_row_lineage(files, lineage):
    expect(create(files, 3))
    refusal(commit(files, *append(1, 1, **lineage)), 400)


@pytest.mark.parametrize("column_type", V3_TYPES)
def test_the_new_types_need_format_3(files, column_type):
    schema = schema_with(column_type)
    in_list = {"type": "list", "element-id": 4, "element": column_type, "element-required": False}
    for version in (1, 2):
        refusal(create(files, version, schema=schema), 400)
        refusal(create(files, version, schema=schema_with(in_list)), 400)
    created = metadata(create(files, 3, "direct", schema=schema))
    assert created["schemas"][0]["fields"] == schema["fields"]

    expect(create(files, 2))
    refusal(commit(files, *evolve(schema)), 400)
    evolved = metadata(commit(files, upgrade(3), *evolve(schema)))
    assert evolved["schemas"][1]["fields"] == schema["fields"]


@pytest.mark.parametrize(
    ("column_type", "value"),
    [("long", 2**53 + 1), ("string", "é"), ("boolean", False), ("double", 0.1)]
    + [("decimal(9, 2)", "14.20"), ("date", "2024-02-29")],
)
def test_column_defaults_are_kept_and_initial_ones_need_format_3(files, column_type, value):
    schema = schema_with(column_type, **{"initial-default": value, "write-default": value})
    refusal(create(files, 2, schema=schema), 400)
    assert metadata(create(files, 3, schema=schema))["schemas"][0]["fields"] == schema["fields"]


@pytest.mark.parametrize(
    "schema",
    [
        schema_with("colour"),
        schema_with("unknown", required=True),
        schema_with("long", **{"initial-default": "text"}),
        schema_with("date", **{"write-default": "yesterday"}),
        schema_with("variant", **{"initial-default": 1}),
    ],
    ids=["no such type", "required unknown", "long as text", "bad date", "variant default"],
)
def test_a_column_that_no_engine_could_read_is_refused(files, schema):
    refusal(create(files, 3, schema=schema), 400)


def test_encryption_keys_are_added_used_and_removed(files):
    expect(create(files, 3))
    second = KEY | {"key-id": "k2", "properties": {"purpose": "manifest list"}}
    additions = [update("add-encryption-key", encryption_key=key) for key in (KEY, second)]
    snapshot = append(1, 1, first_row_id=0, added_rows=1, key_id="k2")

    table = metadata(commit(files, *additions, *snapshot))
    assert table["encryption-keys"] == [KEY, second]
    assert table["snapshots"][0]["key-id"] == "k2"

    table = metadata(commit(files, update("remove-encryption-key", key_id="k1")))
    assert table["encryption-keys"] == [second]
    incomplete = update("add-encryption-key", encryption_key={"key-id": "k3"})
    refusal(commit(files, incomplete), 400)


def test_a_commit_keeps_everything_it_does_not_understand(files):
    future = {"x-future": {"big": 2**63 - 1, "list": [1.5, None, "é"]}}
    summary = {"operation": "append", "engine-name": "other", "x-extra": "kept"}
    times = {number: 1_600_000_000_000 + number for number in range(1, 151)}
    snapshots = [
        append(n, n, timestamp_ms=ms, summary=summary)[0]["snapshot"] | future
        for n, ms in times.items()
    ]
    column = schema_with("int", **{"initial-default": 7, "write-default": 8}, **future)
    transform = {"source-id": 1, "field-id": 1000, "name": "z", "transform": "zorder[3]"}
    document = future | foreign_table(
        f"{files.base}/db/t",
        format_version=3,
        next_row_id=0,
        last_column_id=3,
        last_partition_id=1000,
        last_sequence_number=150,
        schemas=[column | {"schema-id": 0} | future],
        partition_specs=[{"spec-id": 0, "fields": [transform]} | future],
        current_snapshot_id=150,
        refs={"main": {"snapshot-id": 150, "type": "branch"} | future},
        snapshots=snapshots,
        snapshot_log=[{"snapshot-id": n, "timestamp-ms": ms} for n, ms in times.items()],
    )
    expect(files.register("db", "t", store(document)))

    result = expect(commit(files, set_properties({"k": "v"})))

    del document["last-updated-ms"]
    for table in (result["metadata"], json.loads(local(result["metadata-location"]).read_text())):
        assert {key: table[key] for key in document} == document
        assert table["properties"] == {"k": "v"}
