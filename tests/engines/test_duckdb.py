"""DuckDB on MinIO, with vended credentials only."""

from importlib.resources import files

import duckdb
import pytest

from harness.client import expect

ROWS = [(1, "tea"), (2, "rice")]
SELECT_ROWS = "FROM (VALUES (1, 'tea'), (2, 'rice')) AS rows(id, item)"


def connect(catalog):
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name in ("avro", "httpfs", "iceberg"):
        folder = files(f"duckdb_extension_{name}") / f"extensions/v{duckdb.__version__}"
        database.execute(f"LOAD '{folder}/{name}.duckdb_extension'")
    client = catalog.client
    database.execute(f"""
        ATTACH '{catalog.name}' AS lake (
            TYPE iceberg, ENDPOINT '{client.url}/api/catalog',
            CLIENT_ID '{client.client_id}', CLIENT_SECRET '{client.secret}')""")
    return lambda statement: database.execute(statement).fetchall()


@pytest.fixture(scope="module")
def sql(warehouse):
    return connect(warehouse)


def test_life_of_a_table(sql, warehouse):
    sql(f"CREATE TABLE lake.db.orders AS {SELECT_ROWS}")
    first = expect(warehouse.load("db", "orders"))["metadata"]["current-snapshot-id"]
    sql("INSERT INTO lake.db.orders VALUES (3, 'salt')")
    sql("UPDATE lake.db.orders SET item = 'oats' WHERE id = 2")
    sql("DELETE FROM lake.db.orders WHERE id = 1")
    assert sql(f"FROM lake.db.orders AT (VERSION => {first}) ORDER BY id") == ROWS
    sql("ALTER TABLE lake.db.orders ADD COLUMN grams int")
    assert sql("FROM lake.db.orders ORDER BY id") == [(2, "oats", None), (3, "salt", None)]
    sql("DROP TABLE lake.db.orders")
    expect(warehouse.load("db", "orders"), 404)


def test_transaction_over_two_tables(sql):
    for name in ("debit", "credit"):
        sql(f"CREATE TABLE lake.db.{name} (amount int)")
    sql("BEGIN; INSERT INTO lake.db.debit VALUES (-5); INSERT INTO lake.db.credit VALUES (5); END")
    assert sql("FROM lake.db.debit, lake.db.credit") == [(-5, 5)]


def test_grant_on_one_table(sql, warehouse):
    for name in ("granted", "private"):
        sql(f"CREATE TABLE lake.db.{name} AS {SELECT_ROWS}")
    reader = connect(warehouse.add_user("TABLE_READ_DATA", namespace="db", table="granted"))
    assert reader("FROM lake.db.granted ORDER BY id") == ROWS
    assert reader("SHOW TABLES FROM lake.db") == [("granted",)]
    for statement in ("FROM lake.db.private", "INSERT INTO lake.db.granted VALUES (3, 'salt')"):
        with pytest.raises(duckdb.Error, match="403"):
            reader(statement)
