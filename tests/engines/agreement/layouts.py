"""Random schemas, partition specs and sort orders."""

from harness.bodies import hyphenated

TYPES = [
    *["boolean", "int", "long", "float", "double", "decimal(9, 2)", "date", "time", "timestamp"],
    *["timestamptz", "string", "uuid", "fixed[4]", "binary"],
]
FORMAT_3_TYPES = ["timestamp_ns", "timestamptz_ns", "variant", "unknown", "geometry", "geography"]
TRANSFORMS = ["identity", "bucket[8]", "truncate[4]", "year", "month", "day", "hour", "void"]
DEFAULTS = {"boolean": True, "int": 7, "long": 2**40, "string": "none", "date": "2020-02-29"}


def new_type(dice, ids, version, depth):
    def inner():
        return new_type(dice, ids, version, depth + 1)

    kind = dice.choice(["struct", "list", "map"]) if depth < 3 and dice.chance(0.3) else None
    required = dice.chance(0.5)
    if kind == "struct":
        fields = [new_field(dice, ids, version, depth + 1) for _ in range(dice.randint(1, 3))]
        return {"type": kind, "fields": fields}
    if kind == "list":
        return hyphenated(
            type=kind, element_id=next(ids), element=inner(), element_required=required
        )
    if kind == "map":
        key = hyphenated(key_id=next(ids), key=inner())
        return key | hyphenated(
            type=kind, value_id=next(ids), value=inner(), value_required=required
        )
    modern = dice.chance(0.15 if version >= 3 else 0.005)
    return dice.choice(FORMAT_3_TYPES if modern else TYPES)


def new_field(dice, ids, version, depth=0):
    number = next(ids)
    kind = new_type(dice, ids, version, depth)
    field = {"id": number, "name": f"c{number}", "type": kind, "required": dice.chance(0.4)}
    if dice.chance(0.2):
        field["doc"] = f'the "{number}" column, é'
    if isinstance(kind, str) and kind in DEFAULTS and dice.chance(0.3):
        field["write-default"] = "yesterday" if dice.chance(0.1) else DEFAULTS[kind]
        if version >= 3 or dice.slip():
            field["initial-default"] = DEFAULTS[kind]
    return field


def with_identifiers(dice, fields):
    fit = [f for f in fields if f["required"] and f["type"] in ("int", "long", "string", "uuid")]
    chosen = dice.some(fields if dice.slip() else fit, 2)
    return hyphenated(type="struct", fields=fields, identifier_field_ids=[f["id"] for f in chosen])


def columns(struct):
    """The fields that can be reached through structs alone."""
    for field in struct["fields"]:
        yield field
        if isinstance(field["type"], dict) and field["type"]["type"] == "struct":
            yield from columns(field["type"])


def full_names(struct, prefix=""):
    for field in struct["fields"]:
        yield prefix + field["name"]
        if isinstance(field["type"], dict) and field["type"]["type"] == "struct":
            yield from full_names(field["type"], f"{prefix}{field['name']}.")


def transformed_columns(dice, schema):
    primitives = [column for column in columns(schema) if isinstance(column["type"], str)]
    for column in dice.some(columns(schema) if dice.slip() else primitives, 2):
        kind = str(column["type"])
        likely = ["identity", "void"]
        if kind in ("int", "long", "string", "binary", "decimal(9, 2)"):
            likely += ["bucket[8]", "truncate[4]"]
        if kind.startswith(("date", "timestamp")):
            likely += ["year", "month", "day", "hour"]
        transform = dice.choice(TRANSFORMS if dice.chance(0.1) else likely)
        yield hyphenated(source_id=dice.known([column["id"]]), transform=transform)


def new_spec(dice, schema, first_id):
    fields = [
        field | hyphenated(field_id=number, name=f"p{field['source-id']}")
        for number, field in enumerate(transformed_columns(dice, schema), first_id)
    ]
    if fields and dice.chance(0.15):
        fields[0]["name"] = dice.choice(list(full_names(schema)))
    return hyphenated(spec_id=dice.randrange(5), fields=fields)


def new_order(dice, schema):
    fields = [
        field
        | hyphenated(
            direction=dice.choice(["asc", "desc"]),
            null_order=dice.choice(["nulls-first", "nulls-last"]),
        )
        for field in transformed_columns(dice, schema)
    ]
    return hyphenated(order_id=dice.randint(1, 5) if fields else 0, fields=fields)
