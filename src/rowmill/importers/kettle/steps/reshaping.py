"""Steps that turn fields into rows, or rows into fields."""

from collections.abc import Callable
from dataclasses import replace

from rowmill.dialects.kettle_values import MOMENTS, Kind, Style
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.aggregates import AGGREGATES, Subject, or_zero
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import BOOLEAN, INTEGER, KINDS, TEXT, Value
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.sort_order import adjacent_groups, knowing
from rowmill.importers.kettle.steps.numbering import IS_LAST
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql


@translates("Normaliser", row_by_row=True)
def normaliser(step: Draft) -> None:
    """`unpivot`"""
    listed = _to_normalise(step)
    norms = list(dict.fromkeys(norm for _, _, norm in listed))
    turned: dict[str, list[str | None]] = {}
    for source, key, norm in listed:
        row = turned.setdefault(key, [None] * len(norms))
        # Kettle fills the new fields in the order of its list, whichever they are named.
        place = norms.index(norm) if step.file.is_hop else len([*filter(None, row)])
        if place == len(row):
            raise Untranslatable("it has more values of one type than new fields")
        row[place] = source
    sources = [source for source, _, _ in listed]
    step.fields = knowing(step.fields, sources)
    styles = [_in_one_type(step, list(turned.values()), place) for place in range(len(norms))]
    fields, names = step.fields, []
    for wanted, style in zip(
        [step.settings.text("typefield"), *norms], [TEXT, *styles], strict=True
    ):
        names.append(fields.unused(wanted))
        fields = fields.plus({names[-1]: style})
    used = [name for row in turned.values() for name in row if name]
    step.drop(name for name in sources if name not in used)
    columns = {key: row if len(row) > 1 else row[0] for key, row in turned.items()}
    options = {"columns": columns, "key": names[0], "value": names[1:] if names[2:] else names[-1]}
    step.add("unpivot", options, fields.without([*sources, *used]))
    step.derive({names[0]: step.or_null(step.fields[names[0]])} if "" in turned else {})


def _to_normalise(step: Draft) -> list[tuple[str, str, str]]:
    """Each field, the type of its row, and its new field. With no list, Hop takes all but keys."""
    settings = step.settings
    settings.ignore("valuefield", "keys")
    if (listed := settings.each("fields/field")) or not settings.text("valuefield"):
        return [(step.fields.name(e.text("name")), e.text("value"), e.text("norm")) for e in listed]
    keys = [operands.field_name(step, each.text("name")) for each in settings.each("keys/key")]
    if not (names := operands.every_field(step.fields.without(map(step.fields.name, keys)))):
        raise Untranslatable("all its fields are keys")
    norm = operands.field_name(step, settings.text("valuefield"))
    return [(name, name, norm) for name in names]


def _in_one_type(step: Draft, rows: list[list[str | None]], place: int) -> Style:
    """The style of one new field. Values of several types give way to their texts."""
    values = {name: step.fields[name] for row in rows if (name := row[place])}
    kinds = {value.kind for value in values.values()}
    if len(kinds - {None}) <= 1:
        return next((value.style for value in values.values()), TEXT)
    for row in rows:
        if (name := row[place]) and values[name].kind is not Kind.STRING:
            row[place] = text = step.fields.unused(f"{name} as text")
            step.derive({text: values[name].to(Kind.STRING)})
    return TEXT


@translates("Denormaliser")
def denormaliser(step: Draft) -> None:
    """`window` and `filter`"""
    settings = step.settings
    key, listed = step.fields.name(settings.text("key_field")), settings.each("fields/field")
    groups = adjacent_groups(step, (each.text("name") for each in settings.each("group/field")))
    targets = [(each.text("target_name"), _target(step, each, step.fields[key])) for each in listed]
    _collapse(step, groups, targets, [key, *(each.text("field_name") for each in listed)])


def _target(step: Draft, field: Settings, key: Value) -> Value:
    style = Style(
        field.choice("target_type", KINDS),
        field.number("target_length"),
        field.number("target_precision"),
        field.text("target_format"),
        field.text("target_decimal_symbol"),
        field.text("target_grouping_symbol"),
        field.text("target_currency_symbol"),
    )
    wanted = step.file.variables.sql(field.text("key_value"))
    is_plain = key.kind in (Kind.INTEGER, Kind.NUMBER, None)
    matches = f"{f'kettle_plain_text({key})' if is_plain else key.to(Kind.STRING)} = {wanted}"
    source = step.fields[field.text("field_name")]
    if null := field.text("target_null_string"):
        is_null = f"lower({source.to(Kind.STRING)}) = {sql.literal(null.lower())}"
        source = replace(source, sql=f"(case when {is_null} then null else {source} end)")
    if style.kind in MOMENTS and style.mask:
        source = replace(source, style=replace(source.style, mask=style.mask))
    value = source.to(style.kind)
    if value.sql != source.sql:  # The values of other keys need not fit this type.
        value = replace(value, sql=f"(case when {matches} then {value} end)")
    aggregate = field.choice("target_aggregation_type", _AGGREGATES, default="-")
    result = or_zero(aggregate(Subject(value, step.file, only=matches)).to(style.kind), step.file)
    return Value(result.sql, style if style.kind else result.style)


def _listed(of: Subject) -> Value:
    """Once there is a value, a null shows as the word."""
    texts = of.call("list", of.value.to(Kind.STRING))
    start = f"list_position([text is not null for text in {texts}], true)"
    return Value(
        f"array_to_string([coalesce(text, 'null') for text in {texts}[{start}:]], ',')", TEXT
    )


_AGGREGATES: dict[str, Callable[[Subject], Value]] = {
    **{code: AGGREGATES[code] for code in ("SUM", "AVERAGE", "MIN", "MAX")},
    **dict.fromkeys(["-", "NONE"], AGGREGATES["LAST_INCL_NULL"]),
    "COUNT_ALL": AGGREGATES["COUNT_ANY"],
    "CONCAT_COMMA": _listed,
}


@translates("Flattener", "Flatterner")
def flattener(step: Draft) -> None:
    """`sequence`, `window` and `filter`"""
    source = step.fields.name(step.settings.text("field_name"))
    names = [each.text("name") for each in step.settings.each("fields/field")]
    if not names:
        raise Untranslatable("it has no target fields")
    value, lot = step.fields[source], step.fields.unused("flattened_row")
    step.add("sequence", {"into": lot, "start": 0}, step.fields.plus({lot: INTEGER}))
    step.derive({lot: Value(f"{quoted(lot)} // {len(names)}", INTEGER)})
    targets = [
        (name, replace(value, sql=f"nth_value({value}, {place})"))
        for place, name in enumerate(names, 1)
    ]
    _collapse(step, {"by": lot}, targets, [source, lot])


def _collapse(
    step: Draft, groups: dict[str, object], targets: list[tuple[str, Value]], spent: list[str]
) -> None:
    """The last row of each group, with the targets in place of the spent fields."""
    fields = knowing(step.fields, spent)
    final, columns, names = fields.without(spent), {}, {}
    for wanted, value in targets:
        name = final.unused(wanted)
        working = fields.unused(name)
        final, fields = final.plus({name: value.style}), fields.plus({working: value.style})
        columns[working], names[working] = value.sql, name
    last = fields.unused("last_of_group")
    step.add(
        "window", {"columns": columns | {last: IS_LAST}, **groups}, fields.plus({last: BOOLEAN})
    )
    step.add("filter", {"condition": quoted(last)})
    step.drop([*spent, last])
    step.rename(names)
