"""PyIceberg on MinIO, with no storage keys but those that Sluice vends."""

import pyarrow as pa
import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import ForbiddenError, NoSuchTableError, NoSuchViewError
from pyiceberg.schema import Schema
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType, NestedField, StringType, TimestampNanoType
from pyiceberg.view.metadata import ViewVersion

from api.protocol.support import UNDO_PERIOD, undrop
from harness.bodies import view_version
from harness.client import expect
from harness.minio import BUCKET, REGION, key_of
from harness.process import wait_for

SCHEMA = Schema(
    NestedField(1, "id", LongType(), required=True),
    NestedField(2, "note", StringType()),
    identifier_field_ids=[1],
)
ARROW = pa.schema([pa.field("id", pa.int64(), nullable=False), ("note", pa.string())])


@pytest.fixture
def connect(minio):
    """The endpoint and region are given so that the S3 client can never look beyond MinIO."""
    return lambda catalog: RestCatalog(
        "sluice",
        uri=f"{catalog.client.url}/api/catalog",
        credential=catalog.client.credential,
        warehouse=catalog.name,
        **{
            "oauth2-server-uri": f"{catalog.client.url}/api/catalog/v1/oauth/tokens",
            "s3.endpoint": minio.url,
            "s3.region": REGION,
        },
    )


@pytest.fixture
def catalog(connect, lake):
    return connect(lake)


@pytest.fixture
def table(catalog):
    created = catalog.create_table("db.t", SCHEMA)
    created.append(rows({1: "one", 2: "two"}))
    return created


def rows(notes):
    return pa.table({"id": list(notes), "note": list(notes.values())}, ARROW)


def read(table, **scan):
    found = table.scan(**scan).to_arrow().to_pylist()
    notes = {row["id"]: row["note"] for row in found}
    assert len(notes) == len(found)
    return notes


def test_a_create_transaction_shows_nothing_until_it_commits(catalog):
    with catalog.create_table_transaction("db.t", SCHEMA) as transaction:
        with transaction.update_spec() as spec:
            spec.add_identity("note")
        transaction.append(rows({1: "one", 2: "two"}))
        transaction.set_properties(owner="etl")
        assert not catalog.table_exists("db.t")

    table = catalog.load_table("db.t")
    assert read(table) == {1: "one", 2: "two"}
    assert [field.name for field in table.spec().fields] == ["note"]
    assert table.properties["owner"] == "etl"


def test_upsert_overwrite_and_delete(catalog, table):
    table.upsert(rows({2: "second", 3: "three"}))
    assert read(catalog.load_table("db.t")) == {1: "one", 2: "second", 3: "three"}
    table.delete("id = 1")
    table.overwrite(rows({4: "four"}), overwrite_filter="id = 3")
    assert read(catalog.load_table("db.t")) == {2: "second", 4: "four"}
    table.overwrite(rows({5: "five"}))
    assert read(catalog.load_table("db.t")) == {5: "five"}


def test_schema_evolution_keeps_old_rows_readable(catalog, table):
    with table.update_schema() as schema:
        schema.add_column("size", LongType()).rename_column("note", "remark")
    new = {"id": 3, "remark": "three", "size": 30}
    table.append(pa.Table.from_pylist([new], table.schema().as_arrow()))
    with table.update_schema() as schema:
        schema.move_first("size")

    found = catalog.load_table("db.t").scan(row_filter="id > 1").to_arrow().sort_by("id")

    assert found.column_names == ["size", "id", "remark"]
    assert found.to_pylist() == [{"id": 2, "remark": "two", "size": None}, new]


def test_partition_evolution_reads_files_of_every_spec(catalog, table):
    with table.update_spec() as spec:
        spec.add_identity("note")
    table.append(rows({3: "a/b c"}))
    with table.update_spec() as spec:
        spec.remove_field("note").add_field("id", BucketTransform(4), "bucket")
    table.append(rows({4: "four"}))

    table = catalog.load_table("db.t")
    assert read(table) == {1: "one", 2: "two", 3: "a/b c", 4: "four"}
    assert sorted(task.file.spec_id for task in table.scan().plan_files()) == [0, 1, 2]


def test_branches_tags_and_time_travel(catalog, table):
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_tag(first, "v1").create_branch(first, "audit").commit()
    table.append(rows({3: "audited"}), branch="audit")
    table.overwrite(rows({4: "main"}))

    table = catalog.load_table("db.t")
    audit = table.snapshot_by_name("audit").snapshot_id
    assert read(table) == {4: "main"}
    assert read(table, snapshot_id=audit) == {1: "one", 2: "two", 3: "audited"}
    assert table.snapshot_by_name("v1").snapshot_id == first
    then = table.snapshot_as_of_timestamp(table.history()[0].timestamp_ms)
    assert read(table, snapshot_id=then.snapshot_id) == {1: "one", 2: "two"}

    table.manage_snapshots().remove_tag("v1").remove_branch("audit").commit()
    table.manage_snapshots().rollback_to_snapshot(first).commit()
    table.maintenance.expire_snapshots().by_id(audit).commit()
    table = catalog.load_table("db.t")
    assert (list(table.refs()), table.snapshot_by_id(audit)) == (["main"], None)
    assert read(table) == {1: "one", 2: "two"}


def test_metadata_tables(catalog, table):
    table.append(rows({3: "three"}))
    inspect = catalog.load_table("db.t").inspect
    assert inspect.snapshots()["operation"].to_pylist() == ["append", "append"]
    assert inspect.history()["is_current_ancestor"].to_pylist() == [True, True]
    assert inspect.refs()["name"].to_pylist() == ["main"]
    assert sorted(inspect.files()["record_count"].to_pylist()) == [1, 2]
    assert inspect.partitions()["record_count"].to_pylist() == [3]
    assert (len(inspect.manifests()), len(inspect.entries())) == (2, 2)
    assert inspect.metadata_log_entries()["file"].to_pylist()[2:] == [table.metadata_location]


def test_views(catalog):
    version = ViewVersion.model_validate(view_version("select 7"))
    catalog.create_view("db.v", SCHEMA, version, properties={"comment": "seven"})
    assert catalog.view_exists("db.v")
    assert catalog.list_views("db") == [("db", "v")]
    view = catalog.load_view("db.v").metadata
    assert view.versions[0].representations == version.representations
    assert view.properties["comment"] == "seven"

    catalog.drop_view("db.v")
    with pytest.raises(NoSuchViewError):
        catalog.load_view("db.v")


@pytest.mark.parametrize("name", ["my view", "vü", "50%20"])
def test_a_view_whose_name_needs_escaping_is_found_again(catalog, name):
    catalog.create_view(("db", name), SCHEMA, ViewVersion.model_validate(view_version()))
    assert catalog.list_views("db") == [("db", name)]
    assert catalog.view_exists(("db", name))


def test_a_format_3_table_is_created_evolved_and_scanned(catalog):
    """PyIceberg cannot write format 3 manifests yet."""
    schema = Schema(*SCHEMA.fields, NestedField(3, "at", TimestampNanoType()))
    table = catalog.create_table("db.t", schema, properties={"format-version": "3"})
    with table.update_schema() as update:
        update.add_column("size", LongType(), default_value=7)

    table = catalog.load_table("db.t")
    assert (table.format_version, table.metadata.next_row_id) == (3, 0)
    assert table.schema().find_field("size").initial_default == 7
    assert table.scan().to_arrow().schema.field("at").type == pa.timestamp("ns")


def test_a_format_1_table_is_written_and_upgraded(catalog):
    table = catalog.create_table("db.t", SCHEMA, properties={"format-version": "1"})
    table.append(rows({1: "one"}))
    table.transaction().upgrade_table_version(2).commit_transaction()
    table.append(rows({2: "two"}))
    table = catalog.load_table("db.t")
    assert (table.format_version, read(table)) == (2, {1: "one", 2: "two"})


def test_a_dropped_table_comes_back_by_register_or_undrop(catalog, table, lake):
    catalog.drop_table("db.t")
    catalog.register_table("db.again", table.metadata_location).append(rows({3: "three"}))
    catalog.purge_table("db.again")
    expect(undrop(lake, "again"))
    assert read(catalog.load_table("db.again")) == {1: "one", 2: "two", 3: "three"}


def test_purge_deletes_the_tables_files_but_not_one_it_borrowed(catalog, table, lake, minio):
    expect(lake.update({UNDO_PERIOD: "0s"}))
    [borrowed] = [task.file for task in table.scan().plan_files()]
    doomed = catalog.create_table("db.doomed", SCHEMA)
    doomed.append(rows({3: "three"}))
    with doomed.transaction() as transaction, transaction.update_snapshot().fast_append() as add:
        add.append_data_file(borrowed)

    catalog.purge_table("db.doomed")

    wait_for(lambda: not minio.keys_under(doomed.location()), "the purge")
    with pytest.raises(NoSuchTableError):
        catalog.load_table("db.doomed")
    assert read(catalog.load_table("db.t")) == {1: "one", 2: "two"}


def test_a_reader_of_one_table_browses_to_it_and_reads_only_it(connect, catalog, table, lake):
    catalog.create_namespace("hidden")
    other = catalog.create_table("db.other", SCHEMA)
    reader = connect(lake.add_user("TABLE_READ_DATA", namespace="db", table="t"))

    assert (reader.list_namespaces(), reader.list_tables("db")) == ([("db",)], [("db", "t")])
    seen = reader.load_table("db.t")
    assert read(seen) == {1: "one", 2: "two"}

    with pytest.raises(ForbiddenError):
        reader.load_table("db.other")
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        seen.io.new_input(other.metadata_location).open()
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        seen.append(rows({3: "three"}))
    with pytest.raises(ForbiddenError):
        seen.transaction().set_properties(k="v").commit_transaction()


def test_a_writer_of_one_table_writes_only_it(connect, catalog, table, lake, minio):
    other = catalog.create_table("db.other", SCHEMA)
    writer = connect(lake.add_user("TABLE_WRITE_DATA", namespace="db", table="t"))
    seen = writer.load_table("db.t")

    seen.upsert(rows({2: "second"}))

    assert read(catalog.load_table("db.t")) == {1: "one", 2: "second"}
    s3 = minio.client_with(seen.config)
    with pytest.raises(s3.exceptions.ClientError, match="AccessDenied"):
        s3.put_object(Bucket=BUCKET, Key=key_of(other.location()) + "/x", Body=b"")
    with pytest.raises(ForbiddenError):
        writer.drop_table("db.t")
