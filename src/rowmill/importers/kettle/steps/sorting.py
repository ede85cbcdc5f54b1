"""Steps that sort rows, or drop those that repeat."""

from rowmill.dialects.kettle_values import Kind
from rowmill.importers.kettle.draft import ERROR_FIELDS, Draft, translates
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Stream, Value
from rowmill.importers.kettle.sort_order import (
    Sorted,
    adjacent_groups,
    group_key,
    knowing,
    marked,
    sort_key,
    whole_row,
)
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_PLACES = ("place_as_it_came", "place_if_sorted")


@translates("SortRows", row_by_row=True)
def sort_rows(step: Draft) -> None:
    """`sort` and `unique`. A collator is a gap."""
    settings, fields = step.settings, step.fields
    settings.ignore("directory", "prefix", "sort_prefix", "sort_size", "free_memory", "compress")
    settings.ignore("compress_variable|compress_variables|variables|fields/field/collator_strength")
    keys = settings.each("fields/field")
    names = list(dict.fromkeys(fields.name(key.text("name")) for key in keys))
    within = [group_key(fields, key.text("name")) for key in keys if key.flag("presorted")]
    for key in keys:
        name, is_exact = key.text("name"), key.flag("case_sensitive", default=True)
        if key.flag("collator_enabled") and fields[name].kind in (Kind.STRING, None):
            raise Untranslatable("it sorts text by the rules of Java's locale")
        fields = marked(
            fields, name, descending=not key.flag("ascending"), ignores_case=not is_exact
        )
    if names:
        step.add("sort", {"by": [sort_key(fields, n) for n in names], "within": within}, fields)
    by = [group_key(fields, name) for name in names]
    if settings.flag("unique_rows"):
        if settings.text("copies", "1").strip() != "1":
            raise Untranslatable("each of its copies would give other rows than a single one")
        if by:
            step.add("unique", {"key": by, "adjacent": bool(within)})
        else:
            step.add("limit", {"count": 1})
    step.stream = Sorted(step.stream.ref, fields, () if within else tuple(by))


@translates("SortedMerge")
def sorted_merge(step: Draft) -> None:
    """`union` and `sort`. Rows that do not come sorted fail the run."""
    if not step.settings.has("fields/field"):
        return
    for streams in step.incoming.values():
        streams[:] = [_if_sorted(step, each) for each in streams]
    fields, by = _merge_order(step, step.fields)
    step.add("sort", {"by": by}, fields)


def _merge_order(step: Draft, fields: Fields) -> tuple[Fields, list[str]]:
    keys = step.settings.each("fields/field")
    for key in keys:
        fields = marked(fields, key.text("name"), descending=not key.flag("ascending"))
    return fields, [sort_key(fields, key.text("name")) for key in keys]


def _if_sorted(step: Draft, rows: Stream) -> Stream:
    """Kettle would leave rows that are out of order as they are."""
    by = _merge_order(step, rows.fields)[1]
    names = [key.text("name") for key in step.settings.each("fields/field")]
    is_leading = getattr(rows, "by", ())[: len(by)] == tuple(
        group_key(rows.fields, n) for n in names
    )
    if is_leading and by == [sort_key(rows.fields, name) for name in names]:
        return rows
    for name, order in zip(_PLACES, (None, by), strict=True):
        rows = step.branch(rows, "window", {"columns": {name: "row_number()"}, "order": order})
    test = {"message": "the rows to merge are not sorted", "condition": " <> ".join(_PLACES)}
    return step.branch(step.branch(rows, "abort", test), "drop", {"columns": list(_PLACES)})


@translates("Unique")
def unique_rows(step: Draft) -> None:
    """`unique` of adjacent rows, after `window` for a count"""
    settings, fields = step.settings, step.fields
    names = [key.text("name") for key in settings.each("fields/field")]
    for name, key in zip(names, settings.each("fields/field"), strict=True):
        fields = marked(fields, name, ignores_case=key.flag("case_insensitive", default=True))
    step.stream = Sorted(step.stream.ref, fields, getattr(step.stream, "by", ()))
    same = {"key": whole_row(fields), "adjacent": True}
    same = adjacent_groups(step, names, "key") if names else same
    counter, counts = settings.text("count_field"), settings.flag("count_rows")
    added = [knowing(fields, names).unused(counter)] if counts else []
    for name in added:  # As the count is the same throughout a group, `*` may include it.
        window = {"columns": {name: "count(*)"}, "by": same["key"], "adjacent": same["adjacent"]}
        step.add("window", window, fields.plus({name: INTEGER}))
    kept = step.add("unique", same | ({"key": []} if same["key"] == ["*"] else {}))
    _send_duplicates(step, kept, names, added)


@translates("UniqueRowsByHashSet")
def unique_rows_anywhere(step: Draft) -> None:
    """`unique`"""
    step.settings.ignore("store_values")
    names = [key.text("name") for key in step.settings.each("fields/field")]
    kept = step.add("unique", {"key": [step.fields.name(name) for name in names]})
    _send_duplicates(step, kept, names, [])


def _send_duplicates(step: Draft, kept: Stream, names: list[str], added: list[str]) -> None:
    description = step.settings.text("error_description")
    if not (step.settings.flag("reject_duplicate_row") and step.has_error_hop):
        return
    texts = (step.file.variables.sql(description), sql.literal(",".join(names)), "'UNR001'")
    values = [Value("1::bigint", INTEGER)]
    values += [Value("null::text" if text == "''" else text, TEXT) for text in texts]
    step.stream = kept.port("duplicates")
    step.drop(added)
    step.derive(dict(zip(ERROR_FIELDS, values, strict=True)))
    step.errors, step.stream = step.stream, kept
