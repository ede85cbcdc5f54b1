"""The columns of a query's result, and what becomes of a value that its column cannot hold."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, conversion, schema, session, sql, values
from rowmill.model.conversion import Column
from rowmill.model.schema import HIDDEN, TEXT

MISFIT = HIDDEN + "misfit"
"""Why a row of a result cannot be used, or null."""
_ADVICE = "; declare another type in `columns`"

Cells = tuple[pa.Array, pa.Array | None]
"""A column's values and, if some did not fit and are null among them, those as text."""


class Guess:
    """The type of a column for which the database gives none, from the values seen so far."""

    def __init__(self, *, decimal: bool) -> None:
        self.decimal = decimal
        """Whether the database says at least that they are exact numbers."""
        self._seen: list[Any] = []
        self._adding = threading.Lock()

    def add(self, cells: Sequence[Any]) -> None:
        with self._adding:
            self._seen = values.exemplars([*self._seen, *values.exemplars(cells)])

    def add_numbers(self, texts: pa.Array) -> None:
        """As `add`, for plain decimal numbers as text. Anything else has no say."""
        pattern = r"^-?(?P<whole>\d+)\.?(?P<fraction>\d*)$"
        parts = pc.extract_regex(texts, pattern).drop_null().flatten()
        whole, scale = (pc.max(pc.binary_length(each)).as_py() for each in parts)
        if whole:
            self.add([Decimal(f"{'9' * whole}.{'9' * scale}")])

    @property
    def kind(self) -> str:
        kind = values.infer(self._seen)
        scale = schema.scale_of(kind)
        if scale is not None or (self.decimal and kind == schema.NOTHING):
            return f"DECIMAL(38,{scale or 0})"
        return kind


@dataclass(frozen=True)
class Field:
    name: str
    stored: str | None
    """The type that the database gives it, if it gives one."""
    own: Any = None
    """What the database calls that type."""
    sure: bool = True
    """Whether every value that the database allows fits the type."""
    guess: Guess | None = field(default=None, compare=False)
    declared: Column | None = None
    place: int = 0

    @property
    def kind(self) -> str:
        """The type in which it is fetched. Text carries any value to a declared or guessed type."""
        return self.stored if self.stored and (self.sure or not self.declared) else TEXT

    @property
    def target(self) -> Column:
        """The type that it has in the flow."""
        kind = self.guess.kind if self.guess else self.kind
        return self.declared or typed(kind)

    @property
    def alias(self) -> str:
        """Its name in SQL around the user's query, whose own names may be repeated."""
        return f"c{self.place + 1}"

    @property
    def odd(self) -> str:
        """The hidden column with the values that do not fit."""
        return f"{HIDDEN}odd_{self.place}"


def typed(kind: str) -> Column:
    """By the name that a user would declare, as DuckDB's FLOAT is a user's `float4`."""
    return Column.model_construct(type=schema.type_name(kind))


def decimal_field(name: str, digits: int | None, scale: int, own: Any = None) -> Field:
    """Past 38 digits, a wide scale would leave too few before the point: the values decide."""
    if digits is None or not 0 <= scale <= digits or (digits > 38 and scale > 10):
        return Field(name, None, own, guess=Guess(decimal=True))
    return Field(name, f"DECIMAL({min(digits, 38)},{scale})", own, sure=False)


def parsed(texts: pa.Array, kind: str) -> Cells:
    """As `checked`, but quicker, for text in the one form in which a server prints the type."""
    if kind in (TEXT, schema.JSON):
        return texts, None
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return texts.cast(session.arrow_type(kind)), None
    return checked(texts, kind)


def checked(texts: pa.Array, kind: str, reading: str | None = None) -> Cells:
    """Text as values of a type. `reading` is SQL that gives one from `text`, or else null."""
    reading = reading or conversion.from_text("text", typed(kind))
    result = session.query(
        f"""
        SELECT value, CASE WHEN value IS NULL THEN text END
        FROM (SELECT text, {reading} AS value FROM batch)
        """,
        pa.table({"text": texts}),
    )
    return batches.whole(result.column(0)), batches.whole(result.column(1))


def table_of(length: int, columns: Iterable[tuple[Field, Cells]]) -> pa.Table:
    """The fields by name, each with its `odd` column, and MISFIT."""
    nothing = pa.nulls(length, pa.string())
    table = {MISFIT: nothing}
    for each, (cells, odd) in columns:
        table[each.name], table[each.odd] = cells, nothing
        if odd is not None and odd.null_count < length:
            table[each.odd] = odd
            table[MISFIT] = pc.coalesce(table[MISFIT], _reasons(each, odd))
    return pa.table(table)


def _reasons(of: Field, odd: pa.Array) -> pa.Array:
    name = schema.type_name(of.kind)
    wanted = name if name == "text" else f"{'an' if name[0] in 'aeio' else 'a'} {name}"
    before, after = (sql.literal(s) for s in (f"column {of.name}: ", f" is not {wanted}{_ADVICE}"))
    reason = f"CASE WHEN odd IS NOT NULL THEN {before} || {sql.shown('odd')} || {after} END"
    return batches.whole(session.query(f"SELECT {reason} FROM batch", pa.table({"odd": odd}))[0])
