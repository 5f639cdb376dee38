"""Flink on MinIO, with vended credentials only."""

import pytest

from engines.jvm import conversation, jars
from harness.client import expect


@pytest.fixture(scope="module")
def sql(warehouse, tmp_path_factory):
    scratch = f"-Djava.io.tmpdir={tmp_path_factory.mktemp('flink')}"
    with conversation(jars("FLINK_JARS"), "FlinkShell.java", scratch) as ask:
        ask(f"""
            CREATE CATALOG lake WITH (
                'type' = 'iceberg', 'catalog-type' = 'rest',
                'uri' = '{warehouse.client.url}/api/catalog',
                'credential' = '{warehouse.client.credential}',
                'warehouse' = '{warehouse.name}')""")
        ask("USE lake.db")
        yield ask


def test_life_of_a_table(sql, warehouse):
    sql("CREATE TABLE orders (id int, item string) PARTITIONED BY (item)")
    sql("INSERT INTO orders VALUES (1, 'tea'), (2, 'rice')")
    sql("ALTER TABLE orders ADD grams int")
    sql("ALTER TABLE orders RENAME TO sales")
    assert sql("SELECT * FROM sales ORDER BY id") == [[1, "tea", None], [2, "rice", None]]

    sql("DROP TABLE sales")
    [dropped] = expect(warehouse.own("GET", "/dropped"))["dropped"]
    assert (dropped["name"], dropped["purge"]) == ("sales", True)


def test_upsert(sql):
    sql("""
        CREATE TABLE stock (id int PRIMARY KEY NOT ENFORCED, item string)
        WITH ('write.upsert.enabled' = 'true')""")
    sql("INSERT INTO stock VALUES (1, 'tea'), (2, 'rice')")
    sql("INSERT INTO stock VALUES (2, 'oats')")
    assert sql("SELECT * FROM stock ORDER BY id") == [[1, "tea"], [2, "oats"]]
