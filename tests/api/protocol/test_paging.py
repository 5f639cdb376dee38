"""Listings, whole and in pages."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from api.protocol.support import create, refusal
from harness.client import expect

TABLES = "/namespaces/db/tables"
LISTINGS = [TABLES, "/namespaces/db/views", "/namespaces"]


def pages(get, size):
    token = ""
    for _ in range(300):
        page = expect(get(params={"pageToken": token, "pageSize": size}))
        yield page
        token = page["next-page-token"]
        if token is None:
            return
        assert token != ""
    pytest.fail("the listing does not end")


def listed(page):
    return [entry["name"] for entry in page["identifiers"]]


def test_a_large_listing_comes_whole_or_with_each_visible_survivor_once(files):
    everything = [f"t{number:03}" for number in range(250)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: create(files, "tables", name), everything))
    for params in ({}, {"pageSize": 7}):
        whole = expect(files.request("GET", TABLES, params=params))
        assert sorted(listed(whole)) == everything
        assert whole.get("next-page-token") is None

    user = files.add_user()
    visible = everything[:40] + everything[120:240:2]
    for name in visible:
        expect(files.grant(user.client.name, "TABLE_READ_DATA", "db", name))
    seen, never_seen = [], set()
    for page in pages(lambda **options: user.request("GET", TABLES, **options), 7):
        assert len(listed(page)) <= 7
        seen += listed(page)
        # Drop the tables on both sides of the place where the next page starts.
        ahead = [name for name in visible if name not in seen and name not in never_seen][:1]
        never_seen.update(ahead)
        for name in listed(page)[-1:] + ahead:
            expect(files.drop("db", name))

    assert sorted(seen) == [name for name in visible if name not in never_seen]


@pytest.mark.parametrize("size", [1, 3, 6, 7])
def test_views_namespaces_and_drops_come_in_pages(files, size):
    expected = sorted(["a", "a b", "a/b", "B", "é", "销售"])
    for name in expected:
        expect(files.create_namespace(["db", name]))
        create(files, "tables", name)
        expect(files.drop("db", name))
        create(files, "views", name)

    def collect(request, path, key):
        found = [page[key] for page in pages(lambda **o: request("GET", path, **o), size)]
        assert max(map(len, found)) == min(size, 6)
        return [entry for page in found for entry in page]

    views = collect(files.request, "/namespaces/db/views", "identifiers")
    assert sorted(view["name"] for view in views) == expected
    namespaces = collect(files.request, "/namespaces?parent=db", "namespaces")
    assert sorted(namespaces) == [["db", name] for name in expected]
    assert sorted(drop["name"] for drop in collect(files.own, "/dropped", "dropped")) == expected


def test_an_empty_listing_is_one_page_with_a_null_token(files):
    page = expect(files.request("GET", TABLES, params={"pageToken": ""}))
    assert page == {"identifiers": [], "next-page-token": None}


def test_a_token_gives_another_caller_nothing_hidden(files):
    for name in "abc":
        create(files, "tables", name)
    first = expect(files.request("GET", TABLES, params={"pageToken": "", "pageSize": 1}))
    user = files.add_user("TABLE_READ_DATA", namespace="db", table="c")
    page = expect(user.request("GET", TABLES, params={"pageToken": first["next-page-token"]}))
    assert listed(page) == ["c"]


def test_a_token_does_not_depend_on_hidden_tables(files):
    for name in "az":
        create(files, "tables", name)
    user = files.add_user("TABLE_READ_DATA", namespace="db", table="a")
    page = expect(user.request("GET", TABLES, params={"pageToken": "", "pageSize": 1}))
    assert (listed(page), page["next-page-token"]) == (["a"], None)


@pytest.mark.parametrize("path", LISTINGS)
def test_garbage_paging_parameters_are_refused(files, path):
    tokens = [{"pageToken": token} for token in ("garbage", "7", "00" * 20, "é")]
    sizes = [{"pageToken": "", "pageSize": size} for size in ("0", "-1", "many", "1.5")]
    for params in tokens + sizes:
        refusal(files.request("GET", path, params=params), 400)
