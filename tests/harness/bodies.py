"""Request bodies. In keyword arguments, an underscore stands for a hyphen."""

import time
from typing import Any

Json = dict[str, Any]

SCHEMA: Json = {
    "type": "struct",
    "fields": [
        {"id": 1, "name": "id", "type": "long", "required": True},
        {"id": 2, "name": "note", "type": "string", "required": False},
    ],
}


def hyphenated(**fields: Any) -> Json:
    return {key.replace("_", "-"): value for key, value in fields.items()}


def catalog(name: str, location: str, storage: Json, properties: Json | None = None) -> Json:
    return {
        "catalog": {
            "name": name,
            "type": "INTERNAL",
            "properties": {"default-base-location": location, **(properties or {})},
            "storageConfigInfo": {"allowedLocations": [location], **storage},
        }
    }


def table(name: str, **fields: Any) -> Json:
    return {"name": name, "schema": SCHEMA, **hyphenated(**fields)}


def view_version(sql: str = "select 1", dialects: tuple[str, ...] = ("spark",)) -> Json:
    return {
        "version-id": 1,
        "timestamp-ms": time.time_ns() // 10**6,
        "schema-id": 0,
        "summary": {},
        "default-namespace": [],
        "representations": [{"type": "sql", "sql": sql, "dialect": d} for d in dialects],
    }


def view(name: str, **fields: Any) -> Json:
    return table(name, **{"view_version": view_version(), "properties": {}, **fields})


def update(action: str, **fields: Any) -> Json:
    return {"action": action, **hyphenated(**fields)}


def set_properties(properties: Json) -> Json:
    return update("set-properties", updates=properties)


def append(snapshot_id: int, sequence: int, branch: str = "main", **fields: Any) -> list[Json]:
    """The updates that add a snapshot and point `branch` at it."""
    snapshot = {
        "snapshot-id": snapshot_id,
        "sequence-number": sequence,
        "timestamp-ms": time.time_ns() // 10**6,
        "manifest-list": f"s3://elsewhere/snap-{snapshot_id}.avro",
        "summary": {"operation": "append"},
        **hyphenated(**fields),
    }
    return [
        update("add-snapshot", snapshot=snapshot),
        update("set-snapshot-ref", ref_name=branch, type="branch", snapshot_id=snapshot_id),
    ]


def ref_is(snapshot_id: int | None, branch: str = "main") -> Json:
    return {"type": "assert-ref-snapshot-id", "ref": branch, "snapshot-id": snapshot_id}


def staged_commit(metadata: Json) -> list[Json]:
    """The updates with which an engine commits a table that it staged."""
    return [
        update("assign-uuid", uuid=metadata["table-uuid"]),
        update("upgrade-format-version", format_version=metadata["format-version"]),
        update("add-schema", schema=metadata["schemas"][0]),
        update("set-current-schema", schema_id=-1),
        update("add-spec", spec=metadata["partition-specs"][0]),
        update("set-default-spec", spec_id=-1),
        update("add-sort-order", sort_order=metadata["sort-orders"][0]),
        update("set-default-sort-order", sort_order_id=-1),
        update("set-location", location=metadata["location"]),
        set_properties(metadata["properties"]),
    ]


ASSERT_CREATE = [{"type": "assert-create"}]
