"""Comparing two versions of a sorted stream."""

from dataclasses import replace

from rowmill.dialects.kettle_values import MOMENTS
from rowmill.importers.kettle.aggregates import is_set
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import TEXT, Fields, Stream, Value
from rowmill.importers.kettle.sort_order import group_key, ignores_case, sort_key
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_FLAGS = "when 'same' then 'identical' when 'added' then 'new' when 'removed' then 'deleted'"


@translates("MergeRows")
def merge_rows(step: Draft) -> None:
    """`compare` and `derive`. Dates in Hop's list of differences are a gap."""
    settings = step.settings
    if is_set(step.file, "COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL"):
        raise Untranslatable("it is set to pass on the reference of an identical row")
    before, step.stream = _versions(step)
    fields = before.fields
    values = [fields.name(each.text()) for each in settings.each("values/value")]
    passed = settings.each("passthrough-fields/passthrough-field")
    listing, flag = settings.text("diff-field"), fields.unused(settings.text("flag_field"))
    wanted = [each.text("sourceField") for each in passed if each.flag("referenceField")]
    wanted = [*map(fields.name, wanted), *values * bool(listing)]
    earlier = {name: fields.unused(f"earlier {name}") for name in wanted}
    verdict = fields.unused(f"{flag} verdict") if listing or passed else flag
    options: dict[str, object] = {
        "before": before.ref,
        "key": [sort_key(fields, each.text()) for each in settings.each("keys/key")],
        "columns": [group_key(fields, name) for name in values],
    }
    working = {verdict: TEXT} | {new: fields[old].style for old, new in earlier.items()}
    options |= {"into": verdict, "take": earlier, "merge": True}
    step.add("compare", options, fields.plus(working))

    change, added = quoted(verdict), {}
    if listing:
        added[fields.unused(listing)] = _differences(fields, values, earlier, change)
    added[flag] = Value(f"case {change} {_FLAGS} else 'changed' end", TEXT)
    for each in passed:
        name = fields.name(each.text("sourceField"))
        value = replace(
            fields[name], sql=f"case when {change} <> 'removed' then {fields[name]} end"
        )
        new = fields.plus(dict.fromkeys(added, TEXT)).unused(each.text("renameTo", name))
        added[new] = step.fields[earlier[name]] if each.flag("referenceField") else value
    step.derive(added)
    step.drop(name for name in working if name != flag)


def _versions(step: Draft) -> tuple[Stream, Stream]:
    """The reference and the stream to compare, with the same fields."""
    old, new = (step.side(step.settings.text(tag)) for tag in ("reference", "compare"))
    is_open = old.fields.is_open or new.fields.is_open
    is_same = [name.lower() for name in old.fields] == [name.lower() for name in new.fields]
    if not step.settings.flag("align_input_layouts") or (is_same and not is_open):
        if not (is_same or is_open):
            raise Untranslatable("its hops bring rows of different layouts")
        return replace(old, fields=Fields(old.fields.styles, is_open)), new
    more = {name: style for name, style in new.fields.styles.items() if name not in old.fields}
    fields = Fields({**old.fields.styles, **more}, is_open)
    no_old, no_new = (step.branch(each, "filter", {"condition": "false"}) for each in (old, new))
    return (
        step.branch(old, "union", {"others": no_new.ref}, fields),
        step.branch(no_old, "union", {"others": new.ref}, fields),
    )


def _differences(fields: Fields, names: list[str], earlier: dict[str, str], change: str) -> Value:
    changes = []
    for name in names:
        new, old = fields[name], quoted(earlier[name])
        if new.kind in MOMENTS:
            raise Untranslatable("its list of differences has dates, in Java's own form")
        folded = "kettle_caseless({})" if ignores_case(new.style) else "{}"
        differs = f"{folded.format(old)} is distinct from {folded.format(new)}"
        listed = f"json_object({sql.literal(name)}, json_object('from', {old}, 'to', {new}))"
        changes.append(f"case when {change} = 'changed' and {differs} then {listed} end")
    joined = f"concat_ws(',', {', '.join(changes) or 'null'})"
    return Value(f"""'{{"changes":[' || replace({joined}, '/', '\\/') || ']}}'""", TEXT)
