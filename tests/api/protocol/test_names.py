"""Awkward names, and names that must not be confused."""

import pytest

from api.protocol.support import create, local, metadata, names, refusal, view_path
from harness.client import expect, namespace_path, table_path

PRINTABLE = ["a b", "a+b", "50%", "a%20b", "a/b", "a.b", "a?b#c", 'a"b\\c', "*", "销售", "🧊"]
both_kinds = pytest.mark.parametrize("kind", ["tables", "views"])


def children(catalog, *parent):
    params = {"parent": "\x1f".join(parent)} if parent else {}
    return sorted(expect(catalog.request("GET", "/namespaces", params=params))["namespaces"])


@both_kinds
@pytest.mark.parametrize("name", PRINTABLE)
def test_a_printable_name_is_created_loaded_listed_and_dropped(files, kind, name):
    expect(files.create_namespace(name))
    created = create(files, kind, name, name)["metadata"]
    path = table_path(name, name, kind)

    assert metadata(files.request("GET", path)) == created
    assert names(files, kind, name) == [name]
    assert [name] in children(files)
    assert local(created["location"]).resolve().parent.parent == local(files.base).resolve()
    expect(files.request("DELETE", path), 204)
    expect(files.request("DELETE", namespace_path(name)), 204)
    assert children(files) == [["db"]]


@pytest.mark.parametrize("name", ["", ".", "..", "a\0b", "a\x1fb", "a\nb"], ids=ascii)
def test_a_name_that_no_url_can_carry_is_refused(files, name):
    create(files, "tables", "t")
    refusal(files.create_namespace([name]), 400)
    refusal(files.create_table("db", name), 400)
    refusal(files.create_view("db", name), 400)
    refusal(files.rename(("db", "t"), ("db", name)), 400)
    assert (children(files), names(files), names(files, "views")) == ([["db"]], ["t"], [])


@both_kinds
@pytest.mark.parametrize(
    "group",
    [["a b", "a%20b", "a%2520b"], ["a/b", "a%2Fb"], ["Sales", "sales"], ["\u00e9", "e\u0301"]],
    ids=ascii,
)
def test_similar_names_are_different_objects(files, kind, group):
    created = {name: create(files, kind, name)["metadata"] for name in group}
    assert names(files, kind) == sorted(group)
    for name in group:
        assert metadata(files.request("GET", table_path("db", name, kind))) == created[name]


@pytest.mark.parametrize(("name", "twin"), [("a b", "a+b"), ("a+b", "a b")])
def test_a_plus_in_a_url_means_one_object(files, name, twin):
    expect(files.create_namespace(name))
    created = create(files, "tables", name, name)["metadata"]
    create(files, "tables", "t", name)

    assert metadata(files.request("GET", "/namespaces/a+b/tables/a+b")) == created

    refusal(files.create_namespace(twin), 409)
    refusal(files.create_table(name, twin), 409)
    refusal(files.create_view(name, twin), 409)
    refusal(files.rename((name, "t"), (name, twin)), 409)


def test_an_escaped_plus_is_never_a_space(files):
    create(files, "tables", "a b")
    refusal(files.load("db", "a+b"), 404)


def test_similar_namespaces_keep_their_own_children(files):
    parents = [["a"], ["a.b"], ["a", "b"], ["db2"], ["n_1"], ["nx1"], ["n%"], ["A"]]
    for number, parent in enumerate(parents):
        expect(files.create_namespace(parent))
        expect(files.create_namespace([*parent, f"c{number}"]))
        create(files, "tables", f"t{number}", parent)

    for number, parent in enumerate(parents):
        nested = [["a", "b"]] if parent == ["a"] else []
        assert children(files, *parent) == [*nested, [*parent, f"c{number}"]]
        listing = expect(files.request("GET", namespace_path(parent) + "/tables"))
        assert listing["identifiers"] == [{"namespace": parent, "name": f"t{number}"}]
    assert children(files) == sorted([["db"], *(p for p in parents if len(p) == 1)])
    assert (children(files, "db"), names(files)) == ([], [])


@pytest.mark.parametrize("parent", ["d", "db\x1fmissing", "missing\x1fdb"], ids=ascii)
def test_listing_under_a_missing_parent_is_not_found(files, parent):
    response = files.request("GET", "/namespaces", params={"parent": parent})
    assert refusal(response, 404)["type"] == "NoSuchNamespaceException"


def test_a_grant_covers_one_spelling_and_follows_a_rename_of_case(files):
    granted = create(files, "tables", "Sales")["metadata"]
    create(files, "tables", "sales")
    user = files.add_user("TABLE_READ_DATA", namespace="db", table="Sales")
    refusal(user.load("db", "sales"), 403)

    expect(files.rename(("db", "Sales"), ("db", "SALES")), 204)

    assert metadata(user.load("db", "SALES")) == granted
    assert names(user) == ["SALES"]
    refusal(files.load("db", "Sales"), 404)


@pytest.mark.parametrize("content", ["namespace", "tables", "views"])
def test_a_namespace_with_any_content_is_not_dropped(files, content):
    if content == "namespace":
        expect(files.create_namespace(["db", "x"]))
    else:
        create(files, content, "x")
    error = refusal(files.request("DELETE", "/namespaces/db"), 409)
    assert error["type"] == "NamespaceNotEmptyException"
    assert "is not empty" in error["message"]


def test_tables_and_views_share_their_names(files):
    create(files, "tables", "t")
    create(files, "views", "v")
    for response, message in [
        (files.create_view("db", "t"), "Table with same name already exists: db.t"),
        (files.create_view("db", "v"), "View already exists: db.v"),
        (files.create_table("db", "v"), "View with same name already exists: db.v"),
        (files.create_table("db", "v", stage_create=True), "View with same name already exists"),
    ]:
        assert refusal(response, 409)["message"].startswith(message)


def test_head_answers_without_a_body(files):
    create(files, "tables", "t")
    create(files, "views", "v")
    present = ["/namespaces/db", table_path("db", "t"), view_path("v")]
    absent = ["/namespaces/no", table_path("no", "t"), table_path("db", "v"), view_path("t")]
    for path in present + absent:
        # A stray body would be read as the start of the next response on the connection.
        expect(files.request("HEAD", path), 204 if path in present else 404)
        assert names(files) == ["t"]
