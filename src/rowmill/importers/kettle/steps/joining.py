"""Steps that make one stream of several."""

from rowmill.dialects.kettle_values import NUMBERS, Kind
from rowmill.importers.kettle.conditions import condition
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import Fields, Stream
from rowmill.importers.kettle.sort_order import knowing, sort_key
from rowmill.importers.translated import Untranslatable
from rowmill.steps.keys import suffixed

NUMBERED = "_{n}"
_HOW = {"INNER": "inner", "LEFT OUTER": "left", "RIGHT OUTER": "right", "FULL OUTER": "full"}


def beside(left: Fields, right: Fields) -> Fields:
    names = suffixed(right, list(left), NUMBERED)
    styles = dict(zip(names, right.styles.values(), strict=True))
    return Fields({**left.styles, **styles}, left.is_open or right.is_open)


@translates("Append")
def append_streams(step: Draft) -> None:
    """`union`"""
    ends = [step.side(step.settings.text(tag)) for tag in ("head_name", "tail_name")]
    step.stream = step.merged(ends)


@translates("MergeJoin")
def merge_join(step: Draft) -> None:
    """`merge_join`"""
    settings = step.settings
    left, right = (step.side(settings.text(f"step{n}|transform{n}")) for n in (1, 2))
    mine, theirs = ([key.text() for key in settings.each(f"keys_{n}/key")] for n in (1, 2))
    step.stream = left
    _merge(step, right, mine, theirs, settings.choice("join_type", _HOW))


def _merge(
    step: Draft,
    right: Stream,
    mine: list[str],
    theirs: list[str],
    how: str,
    values: list[str] | None = None,
) -> None:
    """Each of `values` stands for the key of its place in `mine`."""
    pairs = list(zip(mine, theirs, strict=False))  # Kettle compares as many as both sides have.
    fields, others = knowing(step.fields, mine), knowing(right.fields, theirs)
    by = [sort_key(fields, own, values[n] if values else None) for n, (own, _) in enumerate(pairs)]
    other_key = [_like(fields[own].kind, others, other) for own, other in pairs]
    is_same = not values and other_key == [fields.name(own) for own, _ in pairs]
    options = {
        "other": right.ref,
        "key": by,
        "other_key": None if is_same else other_key,
        "how": how,
    }
    step.add("merge_join", options, beside(fields, others))


def _like(kind: Kind | None, fields: Fields, name: str) -> str:
    """The second stream's key takes the type of the first's, but that a Number stays one."""
    key = fields[name]
    stays = kind is Kind.INTEGER and key.kind is Kind.NUMBER
    stays |= kind in NUMBERS and key.kind is Kind.INTEGER
    return fields.name(name) if stays or key.to(kind) is key else key.to(kind).sql


@translates("MultiwayMergeJoin")
def multiway_merge_join(step: Draft) -> None:
    """`merge_join` for each further stream"""
    settings = step.settings
    how = settings.choice("join_type", {"INNER": "inner", "FULL OUTER": "full"})
    count = max(settings.number("number_input"), 0)
    names = [settings.text(f"step{n}|transform{n}") for n in range(count)]
    names = [each.text() for each in settings.each("transforms/transform")] or names
    keys = [[k.strip() for k in each.text().split(",")] for each in settings.each("keys/key")]
    inputs = [(step.side(n), k) for n, k in zip(names, keys, strict=False) if n in step.incoming]
    if not inputs or len(keys) < len(names):
        raise Untranslatable("it lacks the keys of a stream")
    (step.stream, first), *others = inputs
    copies: list[list[str]] = []
    for number, (right, key) in enumerate(others, 2):
        sources = zip([step.fields[name].sql for name in first], *copies, strict=False)
        values = [f"coalesce({', '.join(each)})" for each in sources] if copies else None
        if how == "full" and number < len(inputs):
            right, copied = _with_copies(step, right, key, number)
            copies.append(copied)
        _merge(step, right, first, key, how, values)
    step.drop(name for copied in copies for name in copied)


def _with_copies(
    step: Draft, stream: Stream, key: list[str], number: int
) -> tuple[Stream, list[str]]:
    """A join may rename a key, so the next one finds it by a name that is its alone."""
    copies = {f"key_{n}_of_{number}": stream.fields[name] for n, name in enumerate(key, 1)}
    fields = stream.fields.plus({name: value.style for name, value in copies.items()})
    columns = {name: value.sql for name, value in copies.items()}
    return step.branch(stream, "derive", {"columns": columns}, fields), list(copies)


@translates("JoinRows")
def join_rows(step: Draft) -> None:
    """`join`"""
    settings, names = step.settings, list(step.incoming)
    settings.ignore("directory", "prefix", "cache_size")
    if (main := settings.text("main")) in names:
        names[names.index(main)], names[0] = names[0], main
    others = [step.side(name) for name in names[1:]]
    fields = step.fields
    for number, other in enumerate(others, 1):
        fields = beside(fields, other.fields)
        test = _condition(step, fields) if number == len(others) else None
        may_clash = fields.is_open or any(name in step.fields for name in other.fields)
        options = {"other": other.ref, "how": "cross", "condition": test}
        step.add("join", options | {"suffix": NUMBERED if may_clash else None}, fields)
    if not others and (test := _condition(step, fields)):
        step.add("filter", {"condition": test})


def _condition(step: Draft, fields: Fields) -> str | None:
    for given in step.settings.each("compare/condition"):
        if given.text("leftvalue") or given.has("conditions/condition"):
            return condition(given, fields, step.file)
    step.settings.ignore("compare")
    return None
