"""Registering and unregistering metadata files."""

import json

import pytest

from api.protocol.support import (
    at_once,
    create,
    files_under,
    foreign_table,
    foreign_view,
    local,
    metadata,
    names,
    pointer,
    refusal,
    register,
    store,
    write,
)
from harness.bodies import append, set_properties
from harness.client import DELEGATION, expect, table_path
from harness.minio import BUCKET, key_of

FOREIGN = {"tables": foreign_table, "views": foreign_view}
both_kinds = pytest.mark.parametrize("kind", FOREIGN)


def unregister(catalog, name):
    return catalog.request("POST", table_path("db", name) + "/unregister")


def put(minio, file, document):
    minio.admin.put_object(Bucket=BUCKET, Key=key_of(file), Body=json.dumps(document).encode())
    return file


@both_kinds
def test_register_points_at_the_file_and_the_next_commit_logs_on_from_it(files, kind):
    document = FOREIGN[kind](f"{files.base}/db/x")
    file = store(document)

    registered = expect(register(files, kind, "x", file), 200)

    assert registered["metadata-location"] == file
    assert registered["metadata"].items() >= document.items()
    assert files_under(files.base) == [local(file)]
    body = {"requirements": [], "updates": [set_properties({"k": "v"})]}
    changed = expect(files.request("POST", table_path("db", "x", kind), body))
    assert files_under(files.base) == sorted(map(local, [file, changed["metadata-location"]]))
    if kind == "tables":
        assert [entry["metadata-file"] for entry in changed["metadata"]["metadata-log"]] == [file]


@both_kinds
def test_a_file_outside_the_allowed_locations_is_refused_unread(lake, minio, recorder, kind):
    document = FOREIGN[kind](f"{lake.base}/db/x")
    file = put(minio, f"{lake.base}-next-door/x.metadata.json", document)
    recorder.sent.clear()
    refusal(register(lake, kind, "x", file), 403)
    assert recorder.sent == []
    assert names(lake, kind) == []


@both_kinds
@pytest.mark.parametrize("inner", ["{other}", "{other}/x", "{base}/db", "{base}-next-door/x"])
def test_a_file_that_claims_a_location_not_its_own_is_refused(lake, minio, recorder, kind, inner):
    other = metadata(lake.create_table("db", "other"))["location"]
    document = FOREIGN[kind](inner.format(other=other, base=lake.base))
    file = put(minio, f"{lake.base}/db/x/metadata/x.metadata.json", document)
    recorder.sent.clear()

    refusal(register(lake, kind, "x", file), 400, 403)

    assert recorder.mints() == []
    assert "x" not in names(lake, kind)


@both_kinds
def test_two_objects_cannot_be_registered_on_one_folder(files, kind):
    first, second = (store(FOREIGN[kind](f"{files.base}/db/x")) for _ in range(2))
    expect(register(files, kind, "x", first))
    refusal(register(files, kind, "y", first), 403, 409)
    refusal(register(files, kind, "y", second), 403, 409)
    assert names(files, kind) == ["x"]


def test_of_racing_registers_on_one_folder_one_wins(files):
    file = store(foreign_table(f"{files.base}/db/x"))
    statuses = at_once(8, lambda index: files.register("db", f"t{index}", file).status_code)
    assert names(files) == [f"t{statuses.index(200)}"]
    assert set(statuses) <= {200, 403, 409}


@both_kinds
@pytest.mark.parametrize("holder", FOREIGN)
def test_register_under_a_taken_name_is_a_conflict(files, kind, holder):
    create(files, holder, "x")
    error = refusal(register(files, kind, "x", store(FOREIGN[kind](f"{files.base}/db/y"))), 409)
    words = "already exists" if kind == holder else "with same name already exists"
    assert error["message"].startswith(f"{holder[:-1].title()} {words}: db.x")


@both_kinds
@pytest.mark.parametrize("content", ["absent", "empty", "text", "list", "other kind"])
def test_a_file_that_is_not_such_metadata_is_refused(files, kind, content):
    file = f"{files.base}/db/x/metadata/x.metadata.json"
    other = FOREIGN["views" if kind == "tables" else "tables"](f"{files.base}/db/x")
    texts = {"empty": "", "text": "private words", "list": "[]", "other kind": json.dumps(other)}
    if content in texts:
        write(file, texts[content].encode())
    error = refusal(register(files, kind, "x", file), *([400] if content in texts else [400, 404]))
    assert "private" not in error["message"]
    assert names(files, kind) == []


@both_kinds
def test_a_user_registers_only_under_its_namespace(files, kind):
    user = files.add_user("TABLE_CREATE", "VIEW_CREATE", namespace="db")
    refusal(register(user, kind, "x", store(FOREIGN[kind](f"{files.base}/other/x"))), 403)
    expect(register(user, kind, "x", store(FOREIGN[kind](f"{files.base}/db/x"))), 200)


def test_register_vends_a_credential_for_the_table(lake, minio):
    location = f"{lake.base}/db/x"
    file = put(minio, f"{location}/metadata/x.metadata.json", foreign_table(location))
    body = {"name": "x", "metadata-location": file}
    result = expect(lake.request("POST", "/namespaces/db/register", body, headers=DELEGATION))
    assert [entry["prefix"] for entry in result["storage-credentials"]] == [location]
    read = minio.client_with(result["config"]).get_object(Bucket=BUCKET, Key=key_of(file))
    assert json.load(read["Body"])["location"] == location


def test_overwrite_goes_back_to_an_earlier_file_and_deletes_nothing(files):
    first = pointer(files.create_table("db", "t"))
    second = pointer(files.commit("db", "t", *append(1, 1)))
    refusal(files.register("db", "t", first, overwrite=False), 409)

    assert pointer(files.register("db", "t", first, overwrite=True)) == first

    assert metadata(files.load("db", "t")).get("snapshots", []) == []
    assert files_under(files.base) == [local(first), local(second)]


def test_overwrite_replaces_a_table_with_one_from_elsewhere(files):
    old = pointer(files.create_table("db", "t"))
    document = foreign_table(f"{files.base}/db/new")
    expect(files.register("db", "t", store(document), overwrite=True))
    assert metadata(files.load("db", "t"))["table-uuid"] == document["table-uuid"]
    assert local(old).exists()


def test_overwrite_of_a_free_name_is_a_plain_register(files):
    file = store(foreign_table(f"{files.base}/db/t"))
    user = files.add_user("TABLE_CREATE", namespace="db")
    assert pointer(user.register("db", "t", file, overwrite=True)) == file


def test_overwrite_needs_rights_on_the_table_it_replaces(files):
    first = pointer(files.create_table("db", "t"))
    second = pointer(files.commit("db", "t", *append(1, 1)))
    user = files.add_user("TABLE_CREATE", namespace="db")
    for file in (first, store(foreign_table(f"{files.base}/db/new"))):
        refusal(user.register("db", "t", file, overwrite=True), 403)
    assert pointer(files.load("db", "t")) == second

    expect(files.grant(user.client.name, "TABLE_FULL_METADATA", "db", "t"))
    assert pointer(user.register("db", "t", first, overwrite=True)) == first


def test_overwrite_takes_neither_a_view_nor_another_tables_file(files):
    own = pointer(files.create_table("db", "t"))
    other = pointer(files.create_table("db", "other"))
    expect(files.create_view("db", "v"))
    refusal(files.register("db", "t", other, overwrite=True), 403)
    file = store(foreign_table(f"{files.base}/db/new"))
    refusal(files.register("db", "v", file, overwrite=True), 409)
    assert pointer(files.load("db", "t")) == own
    assert names(files) == ["other", "t"]


def test_unregister_hands_over_the_last_state_and_keeps_the_files(files):
    expect(files.create_table("db", "t"))
    last = expect(files.commit("db", "t", *append(1, 1)))
    stored = files_under(files.base)

    assert expect(unregister(files, "t"), 200) == last

    for response in (files.load("db", "t"), files.commit("db", "t"), unregister(files, "t")):
        assert refusal(response, 404)["type"] == "NoSuchTableException"
    assert files_under(files.base) == stored
    assert metadata(files.register("db", "again", last["metadata-location"])) == last["metadata"]


def test_unregister_includes_every_commit_that_succeeded(files):
    expect(files.create_table("db", "t"))

    def run(index):
        if index == 6:
            return unregister(files, "t")
        return files.commit("db", "t", set_properties({f"k{index}": "v"}))

    responses = dict(enumerate(at_once(12, run)))

    properties = metadata(responses.pop(6))["properties"]
    for index, response in responses.items():
        expect(response, 200 if f"k{index}" in properties else 404)


def test_unregister_needs_the_right_to_drop(files):
    expect(files.create_table("db", "t"))
    user = files.add_user("TABLE_WRITE_DATA", namespace="db")
    assert "TABLE_DROP" in refusal(unregister(user, "t"), 403)["message"]
    assert names(files) == ["t"]
