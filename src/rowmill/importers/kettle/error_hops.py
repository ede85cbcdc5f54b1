"""The rows that a step sends down its error hop."""

from rowmill.importers.kettle.draft import ERROR_FIELDS, Draft, Entry
from rowmill.importers.kettle.fields import INTEGER, TEXT, Fields, Stream, Value, quoted
from rowmill.importers.kettle.settings import Settings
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
        streams = [_rejects(step, entry, code, names) for entry, code in step.failing]
    else:
        step.add("filter", {"condition": "false"})
        step.derive(_described(names, "null::text", ""))
        streams = [step.stream]
    step.stream = main
    return step.merged(streams)


def _rejects(step: Draft, entry: Entry, code: str, names: list[str]) -> Stream:
    had = entry.source.fields if entry.source else step.fields
    if entry.source and step.received is not None:
        _check_untouched(step, entry, step.received)
    if entry.source is None:  # A reader's rejects hold text as it was written.
        had = Fields(dict.fromkeys(had, TEXT), had.is_open)
    may_clash = had.is_open or any(each in had or each in names for each in _ADDED)
    if prefix := "reject_" * may_clash:
        entry.beside["reject_prefix"] = prefix
    added = [prefix + each for each in _ADDED]
    step.stream = Stream(f"{entry.ref}.rejects", had.plus(dict.fromkeys(added, TEXT)))
    working = [name for name in had if step.received is not None and name not in step.received]
    step.drop(working)
    step.derive(_described(names, quoted(added[0]), code))
    step.drop(added)
    return step.stream


def _check_untouched(step: Draft, failing: Entry, received: Fields) -> None:
    assert failing.source
    before = step.entries[: step.entries.index(failing)]
    derived = [name for each in before if each.kind == "derive" for name in each.options["columns"]]
    kept = all(name in failing.source.fields for name in received)
    if not kept or any(name in received for name in derived):
        raise Untranslatable("its error hop would get rows that it has already changed")


def _described(names: list[str], reason: str, code: str) -> dict[str, Value]:
    values = (
        Value("1::bigint", INTEGER),
        Value(reason, TEXT),
        Value("null::text", TEXT),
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
    step.failing[0][0].beside["max_rejects"] = int(count) if limits == [count] else limits[0]
