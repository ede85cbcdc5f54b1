"""JSON as Kettle reads and writes it."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from rowmill.dialects import jayway_paths
from rowmill.dialects.java_floats import printed_double
from rowmill.dialects.kettle_values import Kind, as_its_kind, kind_of
from rowmill.model import jsonpath, sql
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.errors import CheckError, unknown
from rowmill.model.functions import in_python

_LONGEST_DOUBLE = 18
"""Kettle's parser keeps the digits of a longer number."""
_OPTIONS = {"required": False, "null_leaves": True, "null_records": False}


@built_in
def kettle_json(value: Argument) -> str:
    """A value for `build_json`: all but numbers and booleans are text."""
    kind = kind_of(value.type)
    if kind is Kind.BIG_NUMBER:
        return rf"regexp_replace(({value})::text, '(\.\d*[1-9])0+$|\.0+$', '\1')::json"
    is_plain = kind in (Kind.INTEGER, Kind.NUMBER, Kind.BOOLEAN, None)
    return as_its_kind(value) if is_plain else f"kettle_text({value})"


@built_in
def jayway_records(document: Argument, paths: Argument, **options: Argument) -> str:
    """An array of objects: the first value that each path finds, then the second, and so on.

    `paths` is a struct. With `required`, a path that finds only nulls is a failure. Without
    `null_leaves`, a missing last name is no null. With `null_records`, those of only nulls stay.
    """
    for name in options.keys() - _OPTIONS.keys():
        raise CheckError(unknown("option", name, _OPTIONS))
    flags = _OPTIONS | {name: bool(option.constant) for name, option in options.items()}
    given = f"({document})::text, to_json({paths})::text"
    return f"jayway_zip({given}, {', '.join(map(sql.literal, flags.values()))})"


@in_python("text")
def jayway_zip(
    text: str | None, paths: str, required: bool, null_leaves: bool, null_records: bool
) -> str:
    search, columns = jayway_paths.Search(java_document(text or "{}"), null_leaves), {}
    for name, path in json.loads(paths).items():
        found = columns[name] = jayway_paths.compiled(path).find(search.root, search)
        if required and all(value is None for value in found):
            raise ValueError(f"the path {path} finds nothing")
    counts = {name: len(found) for name, found in columns.items() if found}
    if len(set(counts.values())) > 1:
        raise ValueError(f"the paths find different numbers of values: {counts}")
    rows = zip(*(columns[name] for name in counts), strict=True)
    records = [dict(zip(counts, row, strict=True)) for row in rows] or [{}]
    if len(records) > 1 and not null_records:
        records = [each for each in records if any(value is not None for value in each.values())]
    return jsonpath.encoder()(records).decode()


def java_document(text: str) -> Any:
    """Java's parser takes other text for a string, and overlooks what follows a document."""
    text = text.lstrip("\ufeff \t\r\n")
    try:
        return _decoder()(text)
    except ValueError:
        if not text.startswith(("{", "[")):
            return text
        return json.JSONDecoder(parse_float=_number, strict=False).raw_decode(text)[0]


@cache
def _decoder() -> Callable[[str], Any]:
    import msgspec

    return msgspec.json.Decoder(float_hook=_number).decode


def _number(text: str) -> jsonpath.Number:
    """It is written back as Java prints a double.

    >>> _number("1.50").text, _number("12345678.5").text, _number("1e-4").text
    ('1.5', '1.23456785E7', '1.0E-4')
    """
    return jsonpath.Number(text if len(text) > _LONGEST_DOUBLE else printed_double(float(text)))
