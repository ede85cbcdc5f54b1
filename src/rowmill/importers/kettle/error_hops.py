"""The rows that a step sends down its error hop."""

from rowmill.importers.kettle.draft import ERROR_FIELDS, Draft, Failing
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Stream, Value, constant
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.marks import quoted
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_TAGS = ("nr_valuename", "descriptions_valuename", "fields_valuename", "codes_valuename")
_ADDED = ("reason", "file", "line")


def error_rows(step: Draft, handling: Settings) -> Stream:
    """Each is the row as the step got it, with the fields that the error handling names."""
    main, names = step.stream, [step.file.variables.option(handling.text(tag)) for tag in _TAGS]
    _limit(step, handling)
    if step.errors:
        step.stream = step.errors
        pairs = list(zip(ERROR_FIELDS, names, strict=True))
        step.drop(working for working, name in pairs if not name)
        step.rename({working: name for working, name in pairs if name})
        streams = [step.stream]
    elif step.failing:
        streams = [_rejects(step, each, names) for each in step.failing]
    else:
        step.add("filter", {"condition": "false"})
        step.derive(_described(names, "null::text", "null::text", ""))
        streams = [step.stream]
    step.stream = main
    return step.merged(streams)


def _rejects(step: Draft, failing: Failing, names: list[str]) -> Stream:
    entry, kept = failing.entry, step.rejected or step.received
    had = failing.source.fields if failing.source else step.fields
    if failing.source and step.received is not None:
        _check_untouched(step, failing, step.received)
    if failing.source is None:  # A reader's rejects hold text as it was written.
        had = Fields(dict.fromkeys(had, TEXT), had.is_open)
    may_clash = had.is_open or any(
        each in had or each in names or each in (kept or ()) for each in _ADDED
    )
    if prefix := "reject_" * may_clash:
        entry.beside["reject_prefix"] = prefix
    added = [prefix + each for each in _ADDED]
    step.stream = Stream(f"{entry.ref}.rejects", had.plus(dict.fromkeys(added, TEXT)))
    step.drop(name for name in had if kept and name not in kept)
    step.derive(_own_fields(step))
    step.derive(_described(names, quoted(added[0]), failing.field, failing.code))
    step.drop(added)
    return step.stream


def _own_fields(step: Draft) -> dict[str, Value]:
    """The fields that the step adds, for an error row that has them: null, or what can be read."""
    values = {}
    for name, style in (step.rejected or Fields()).without(step.received or ()).styles.items():
        if name in step.fields:
            read = step.or_null(step.fields[name].read_as(style))
            values[name] = Value(f"try({read})", style)
        else:
            values[name] = constant(None, style)
    return values


def _check_untouched(step: Draft, failing: Failing, received: Fields) -> None:
    assert failing.source
    before = step.entries[: step.entries.index(failing.entry)]
    derived = [name for each in before if each.kind == "derive" for name in each.options["columns"]]
    kept = all(name in failing.source.fields for name in received)
    if not kept or any(name in received for name in derived):
        raise Untranslatable("its error hop would get rows that it has already changed")


def _described(names: list[str], reason: str, field: str, code: str) -> dict[str, Value]:
    values = (
        Value("1::bigint", INTEGER),
        Value(reason, TEXT),
        Value(field, TEXT),
        Value(sql.literal(code) if code else "null::text", TEXT),
    )
    return {name: value for name, value in zip(names, values, strict=True) if name}


def _limit(step: Draft, handling: Settings) -> None:
    count, share = (handling.text(tag).strip() for tag in ("max_errors", "max_pct_errors"))
    limits = [
        each for each in (count, share and f"{share}%") if each.rstrip("%") not in ("", "0", "-1")
    ]
    if not limits:
        return
    is_plain = len(limits) == 1 and limits[0].rstrip("%").isdigit()
    waits = limits[0].endswith("%") and handling.number("min_pct_rows") > 0
    if not is_plain or waits or len(step.failing) != 1:
        raise Untranslatable("the limit of its error handling is not supported")
    step.failing[0].entry.beside["max_rejects"] = int(count) if limits == [count] else limits[0]
