"""Views: their life, versions, dialects and privileges."""

import pytest

from api.protocol.support import (
    at_once,
    commit_view,
    create,
    files_under,
    local,
    metadata,
    names,
    new_version,
    pointer,
    refusal,
    view_path,
)
from harness.bodies import SCHEMA, set_properties, update, view_version
from harness.client import DELEGATION, expect


def load(catalog, name="v", namespace="db", **options):
    return catalog.request("GET", view_path(name, namespace), **options)


def current(view):
    [version] = [v for v in view["versions"] if v["version-id"] == view["current-version-id"]]
    return version


def ids(entries):
    return [entry["version-id"] for entry in entries]


def test_a_view_is_created_listed_loaded_and_dropped(files):
    version = view_version("select 7", ("spark", "trino")) | {"default-catalog": "c"}
    created = create(files, "views", "v", view_version=version, properties={"comment": "seven"})

    view = created["metadata"]
    assert view["versions"] == [version]
    assert view["properties"]["comment"] == "seven"
    assert view["location"].startswith(f"{files.base}/db/v-")
    assert files_under(view["location"]) == [local(created["metadata-location"])]
    assert metadata(load(files)) == view
    assert (names(files, "views"), names(files, "tables")) == (["v"], [])

    expect(files.request("DELETE", view_path("v")), 204)
    assert names(files, "views") == []


@pytest.mark.parametrize(("namespace", "name"), [("db", "x"), ("nowhere", "x"), ("db", "t")])
def test_what_is_not_a_view_is_a_missing_view(files, namespace, name):
    create(files, "tables", "t")
    for response in [
        load(files, name, namespace),
        files.request("DELETE", view_path(name, namespace)),
        files.request("POST", view_path(name, namespace), {"updates": []}),
        files.rename((namespace, name), ("db", "y"), "views"),
    ]:
        error = refusal(response, 404)
        assert error["type"] == "NoSuchViewException"
        assert error["message"].startswith(f"View does not exist: {namespace}.{name}")


def test_a_view_is_a_missing_table(files):
    create(files, "views", "v")
    for response in (files.load("db", "v"), files.drop("db", "v"), files.commit("db", "v")):
        assert refusal(response, 404)["type"] == "NoSuchTableException"


def test_views_need_their_namespace(files):
    for response in (files.create_view("no", "v"), files.request("GET", "/namespaces/no/views")):
        assert refusal(response, 404)["type"] == "NoSuchNamespaceException"


def test_a_renamed_view_keeps_its_identity_and_location(files):
    created = create(files, "views", "v")
    expect(files.create_namespace("other"))
    expect(files.rename(("db", "v"), ("other", "w"), "views"), 204)
    assert metadata(load(files, "w", "other")) == created["metadata"]
    refusal(load(files), 404)


@pytest.mark.parametrize("source", ["tables", "views"])
@pytest.mark.parametrize("holder", ["tables", "views"])
def test_a_rename_onto_a_taken_name_says_what_holds_it(files, source, holder):
    create(files, source, "a")
    create(files, holder, "b")
    error = refusal(files.rename(("db", "a"), ("db", "b"), source), 409)
    assert error["message"] == f"Cannot rename db.a to db.b. {holder[:-1].title()} already exists"
    refusal(files.rename(("db", "a"), ("nowhere", "a"), source), 404)


def test_the_server_numbers_versions_and_reuses_an_equal_one(files):
    create(files, "views", "v")
    view = metadata(commit_view(files, "v", *new_version("select 2", version_id=1)))
    assert (view["current-version-id"], ids(view["versions"])) == (2, [1, 2])

    view = metadata(commit_view(files, "v", *new_version("select 1", version_id=9)))

    assert (view["current-version-id"], ids(view["versions"])) == (1, [1, 2])
    assert ids(view["version-log"]) == [1, 2, 1]


def test_an_unchanged_definition_writes_no_file(files):
    before = pointer(files.create_view("db", "v"))
    assert pointer(commit_view(files, "v", *new_version("select 1"))) == before
    assert files_under(files.base) == [local(before)]


def test_a_version_can_use_the_schema_added_with_it(files):
    create(files, "views", "v")
    narrow = SCHEMA | {"fields": SCHEMA["fields"][:1]}
    updates = [update("add-schema", schema=narrow), *new_version("select 2", schema_id=-1)]
    view = metadata(commit_view(files, "v", *updates))
    schemas = {schema["schema-id"]: schema["fields"] for schema in view["schemas"]}
    assert schemas[current(view)["schema-id"]] == narrow["fields"]


@pytest.mark.parametrize(("setting", "kept"), [(None, 10), ("3", 3), ("1", 1)])
def test_history_keeps_the_newest_versions(files, setting, kept):
    properties = {"version.history.num-entries": setting} if setting else {}
    create(files, "views", "v", properties=properties)
    for number in range(2, 14):
        view = metadata(commit_view(files, "v", *new_version(f"select {number}")))
    assert sorted(ids(view["versions"])) == ids(view["version-log"]) == list(range(14 - kept, 14))


def test_a_short_history_never_loses_the_current_version(files):
    create(files, "views", "v")
    for number in (2, 3):
        expect(commit_view(files, "v", *new_version(f"select {number}")))
    back = update("set-current-view-version", view_version_id=1)
    shorten = set_properties({"version.history.num-entries": "1"})
    assert ids(metadata(commit_view(files, "v", back, shorten))["versions"]) == [1]


@pytest.mark.parametrize("dialects", [("trino", "trino"), ("trino", "TRINO")])
def test_a_version_has_one_query_for_each_dialect(files, dialects):
    create(files, "views", "v", view_version=view_version(dialects=("trino",)))
    for response in [
        files.create_view("db", "w", view_version=view_version(dialects=dialects)),
        commit_view(files, "v", *new_version("select 2", dialects)),
    ]:
        assert refusal(response, 400) == {
            "message": "Invalid view version: Cannot add multiple queries for dialect trino",
            "type": "IllegalArgumentException",
            "code": 400,
        }


def test_a_dialect_is_dropped_only_where_the_view_allows_it(files):
    create(files, "views", "v", view_version=view_version(dialects=("spark", "trino")))
    expect(commit_view(files, "v", *new_version("select 2", ("Spark", "trino", "flink"))))
    spark_only = new_version("select 3")
    assert "dialect" in refusal(commit_view(files, "v", *spark_only), 400)["message"]

    allow = set_properties({"replace.drop-dialect.allowed": "true"})
    view = metadata(commit_view(files, "v", allow, *spark_only))

    assert [query["dialect"] for query in current(view)["representations"]] == ["spark"]


@pytest.mark.parametrize(
    "updates",
    [
        [update("set-current-view-version", view_version_id=9)],
        [update("set-current-view-version", view_version_id=-1)],
        new_version("select 2", schema_id=9),
        [set_properties({"version.history.num-entries": "0"})],
        [update("upgrade-format-version", format_version=2)],
        [update("assign-uuid", uuid="00000000-0000-4000-8000-000000000001")],
        [update("remove-snapshots", snapshot_ids=[1])],
        [update("set-colour")],
    ],
    ids=["version", "no-last", "schema", "history", "format", "uuid", "table-update", "unknown"],
)
def test_an_invalid_update_leaves_the_view_as_it_was(files, updates):
    before = pointer(files.create_view("db", "v"))
    refusal(commit_view(files, "v", set_properties({"k": "v"}), *updates), 400)
    assert pointer(load(files)) == before


def test_a_replace_meant_for_an_earlier_view_of_the_name_fails(files):
    old = metadata(files.create_view("db", "v"))["view-uuid"]
    expect(files.request("DELETE", view_path("v")))
    create(files, "views", "v")
    stale = [{"type": "assert-view-uuid", "uuid": old}]
    error = refusal(commit_view(files, "v", *new_version("select 2"), requirements=stale), 409)
    assert error["type"] == "CommitFailedException"


def test_concurrent_replaces_all_succeed(files):
    same = [
        {"type": "assert-view-uuid", "uuid": metadata(files.create_view("db", "v"))["view-uuid"]}
    ]
    at_once(
        8, lambda n: expect(commit_view(files, "v", *new_version(f"-- {n}"), requirements=same))
    )
    assert sorted(ids(metadata(load(files))["versions"])) == list(range(1, 10))


def test_properties_and_location_can_change(files):
    create(files, "views", "v", properties={"a": "1"})
    moved = f"{files.base}/db/moved"
    updates = [set_properties({"b": "2"}), update("remove-properties", removals=["a"])]
    result = expect(commit_view(files, "v", *updates, update("set-location", location=moved)))
    assert result["metadata"]["properties"] == {"b": "2"}
    assert files_under(moved) == [local(result["metadata-location"])]


@pytest.mark.parametrize(
    ("privilege", "replace"), [("VIEW_READ_DATA", 403), ("VIEW_WRITE_DATA", 200)]
)
def test_a_grant_on_one_view_reaches_no_further(files, privilege, replace):
    create(files, "views", "v")
    create(files, "views", "other")
    user = files.add_user(privilege, namespace="db", view="v")
    expect(load(user), 200)
    expect(commit_view(user, "v", *new_version("select 2")), replace)
    assert names(user, "views") == ["v"]
    refusal(load(user, "other"), 403)
    refusal(user.request("DELETE", view_path("v")), 403)
    refusal(user.create_view("db", "new"), 403)


def test_a_view_comes_with_no_credential(lake, recorder):
    create(lake, "views", "v")
    response = load(lake, headers=DELEGATION)
    expect(response, 200)
    assert "secret-access-key" not in response.text
    assert recorder.mints() == []
