"""Steps that take JSON apart and put it together."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import pyarrow as pa
from pydantic import AfterValidator, Field, TypeAdapter

from rowmill.model import conversion, json_faults, jsonpath, schema, sql
from rowmill.model.conversion import Declared
from rowmill.model.errors import CheckError
from rowmill.model.jsonpath import JsonPath
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import ColumnNames, Expression, each
from rowmill.model.query import Query
from rowmill.model.records import multiplied
from rowmill.model.schema import REASON, TEXT
from rowmill.model.step import Ports, Transform, step
from rowmill.steps.operands import column_or_value


@step
class ExtractJson(Transform):
    """Make columns from JSON by JSONPath (RFC 9535). Text that is not JSON rejects its row.

    >>> owned = Rows(doc=['{"cards": {"ace": 2, "king": 1}}'])
    >>> cards = ExtractJson("doc", {"count": "$"}, loop="$.cards.*", key_into="card")
    >>> show(owned >> cards >> Drop("doc"))
    card  count
    ace   2
    king  1
    """

    column: Expression
    """The column of JSON, or an expression that gives it."""
    paths: dict[str, JsonPath] = Field(default_factory=dict)
    """A path for each new column. One that can find several values gives an array of them."""
    _: KW_ONLY
    loop: JsonPath | None = None
    """A path that makes a row of each value it finds; `$` in `paths` is then that value."""
    key_into: str | None = None
    """With `loop`, a column for each value's name in its object, or its index in its array."""
    columns: dict[str, Declared] = Field(default_factory=dict)
    """Types for the new columns. By default text, or json for an array of values."""
    keep_empty: bool = True
    """Whether a row in which `loop` finds nothing is kept, with nulls."""

    def validate(self) -> None:
        if self.key_into and not self.loop:
            raise CheckError("`key_into` needs a `loop`")

    def query(self, rows: Query) -> Ports:
        rows, column = column_or_value(rows, self.column)
        source = rows.context.hidden("json")
        rows = rows.compute({source: conversion.to_text(sql.name(column), rows.types[column])})
        names = [*filter(None, [self.key_into]), *self.paths]
        schema.ensure_distinct(names)
        several = [
            n for n, path in self.paths.items() if not jsonpath.compiled(path).singular_query()
        ]
        declared: dict[str, Declared] = {n: "json" if n in several else "text" for n in names}
        declared |= {schema.require(name, names): to for name, to in self.columns.items()}
        targets = {name: conversion.column(to) for name, to in declared.items()}
        held = {name: rows.context.hidden("found") for name in names}
        as_json = {name for name, target in targets.items() if target.kind == schema.JSON}
        extractor = _Extractor(self, source, held, set(several), as_json)
        rows = rows.apply(extractor, [source], dict.fromkeys([*held.values(), REASON], TEXT))
        return rows.reject().convert({name: (held[name], targets[name]) for name in names})


@dataclass
class _Extractor(Processor):
    reach = Reach.ANY

    step: ExtractJson
    source: str
    held: dict[str, str]
    several: set[str]
    as_json: set[str]

    def process(self, batch: pa.Table) -> pa.Table:
        found = map(self._records, batch[self.source].to_pylist())
        return multiplied(batch, found, {**self.held, REASON: REASON})

    def _records(self, text: str | None) -> list[dict[str, Any]]:
        from jsonpath_rfc9535 import JSONPathError

        step = self.step
        nothing: list[dict[str, Any]] = [{}] if step.keep_empty or not step.loop else []
        if text is None:
            return nothing
        try:
            document = _decoded(text)
            if step.loop is None:
                return [self._record(document)]
            nodes = jsonpath.compiled(step.loop).find(document)
            keys = [
                {step.key_into: str(n.location[-1])} if step.key_into and n.location else {}
                for n in nodes
            ]
            return [
                key | self._record(n.value) for key, n in zip(keys, nodes, strict=True)
            ] or nothing
        except (ValueError, RecursionError, JSONPathError) as error:
            return [{REASON: f"column {step.column}: {json_faults.too_deep(error) or error}"}]

    def _record(self, value: Any) -> dict[str, Any]:
        record = {}
        for name, path in self.step.paths.items():
            values = jsonpath.compiled(path).find(value).values()
            found = values if name in self.several else values[0] if values else None
            plain = found is None or (isinstance(found, str) and name not in self.as_json)
            record[name] = found if plain else jsonpath.encoder()(found)
        return record


def _decoded(text: str) -> Any:
    try:
        document = jsonpath.decoder()(text)
    except ValueError as error:
        shown = text if len(text) <= 60 else text[:60] + "..."
        cause = str(error).removeprefix("JSON is malformed: ")
        raise ValueError(f"'{shown}' is not JSON: {cause}") from None
    if complaint := json_faults.lost_value(text.encode(), document):
        raise ValueError(complaint)
    return document


def _shape(part: Any) -> Any:
    """Hold the texts of a shape, at any depth, to the rules for an option that is SQL."""
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            _shape(inner)
    elif isinstance(part, str):
        TypeAdapter(Expression).validate_python(part)
    return part


@step
class BuildJson(Transform):
    """Make a JSON object of columns. One that is JSON already is nested, not quoted.

    >>> show(Rows(id=[7], name=["Zoë"]) >> BuildJson("doc", ["id", "name"]) >> Select("doc"))
    doc
    {"id":7,"name":"Zoë"}
    """

    into: str
    """The new column."""
    members: dict[str, Annotated[Any, AfterValidator(_shape)]] | ColumnNames = Field(
        default_factory=list
    )
    """The columns, by default all. Or a mapping of names to expressions, mappings and lists."""

    def query(self, rows: Query) -> Ports:
        shape = self.members
        if not isinstance(shape, dict):
            shape = {name: rows.column(name) for name in each(shape) or rows.columns}
        rows, text, _ = _built(rows, shape)
        return rows.compute({self.into: f"CAST({text} AS JSON)"})


def _built(rows: Query, shape: Any) -> tuple[Query, str, str]:
    """The rows with what a shape needs, and the SQL and type of its value."""
    if not isinstance(shape, dict | list):
        text = shape if isinstance(shape, str) else f"({sql.literal(shape)})"
        rows, column = column_or_value(rows, text)
        return rows, sql.name(column), rows.types[column]
    members = {}
    for name, part in shape.items() if isinstance(shape, dict) else enumerate(shape):
        rows, text, kind = _built(rows, part)
        members[str(name)] = text, kind
    if isinstance(shape, dict):
        return rows, conversion.json_object(members), schema.JSON
    items = [f"coalesce({conversion.to_json(*member)}, 'null')" for member in members.values()]
    return rows, f"('[' || concat_ws(',', {', '.join([*items, 'NULL'])}) || ']')", schema.JSON
