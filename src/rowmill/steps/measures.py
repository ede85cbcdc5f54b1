"""The columns of an `aggregate`: what each keeps for a bucket, and how a row's value follows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, schema, session, sql, syntax
from rowmill.model.digests import Segments
from rowmill.model.errors import CheckError, TypeMismatch, unknown
from rowmill.model.expression import Term
from rowmill.model.query import Query
from rowmill.model.shortcuts import AllWithin
from rowmill.model.state import digest
from rowmill.steps import exact
from rowmill.steps.remembering import meaning

_SQUARED_DIGITS = 14
"""The most digits of a value that is squared. Other totals take more."""
_NEVER_TOO_LARGE = range(-(10**_SQUARED_DIGITS), 10**_SQUARED_DIGITS)
MOST_BUCKETS = 1500
_LAST = re.compile(r"(?is)(.*?)(?:\s+over\s+last\s+(\d+))?\s*")
_ALIASES = {"count_star": "count", "avg": "mean", "var_samp": "variance", "stddev_samp": "stddev"}
_PARTS = {
    **{name: (name,) for name in ("count", "sum", "min", "max")},
    "mean": ("sum", "count"),
    **dict.fromkeys(("variance", "stddev"), ("sum", "count", "squares")),
}
_EXTRA_PLACES = 4
"""As in `group_by`: what a mean of decimals has more than its values."""


@dataclass(frozen=True)
class Part(ABC):
    """One number that is kept for each bucket."""

    function: str
    meaning: str
    column: str
    """The rows' column that it takes in: null for a row that its filter leaves out."""
    kind: str

    @property
    def label(self) -> str:
        return f"{self.function}({self.meaning})"

    @property
    def name(self) -> str:
        return f"{self.function}_{digest(self.meaning)[:12]}"

    @property
    @abstractmethod
    def type(self) -> pa.DataType: ...

    @abstractmethod
    def running(self, values: pa.Array, held: pa.Array, segments: Segments) -> tuple[Any, Any]:
        """Its value before and after each of the sorted rows."""

    @abstractmethod
    def pick(self, after: Any, held: pa.Array, places: np.ndarray) -> Any:
        """Values from `after` and, past its end, from `held`."""

    @abstractmethod
    def loaded(self, held: pa.Array) -> Any:
        """The reverse of `stored`."""

    @abstractmethod
    def combine(self, left: Any, right: Any) -> Any: ...

    @abstractmethod
    def stored(self, after: Any, places: np.ndarray) -> pa.Array: ...


class _Total(Part):
    @property
    def scale(self) -> int:
        return (schema.scale_of(self.kind) or 0) if self.function == "sum" else 0

    @property
    def type(self) -> pa.DataType:
        return pa.int64() if self.function == "count" else pa.decimal128(38, self.scale)

    def _added(self, values: pa.Array) -> np.ndarray:
        if self.function == "count":
            return batches.truths(values.is_valid()).astype(np.int64)
        if self.kind != schema.INTEGER:
            values = values.cast(pa.decimal128(38, schema.scale_of(self.kind) or 0))
        units = exact.units(values)
        return units if self.function == "sum" else exact.multiply(units, units)

    def running(self, values: pa.Array, held: pa.Array, segments: Segments) -> tuple[Any, Any]:
        added = self._added(values)
        earlier = exact.cumulative(added) - added
        start = exact.add(exact.units(held), -earlier[segments.starts])
        before = exact.add(earlier, start[segments.of_row])
        return before, exact.add(before, added)

    def pick(self, after: Any, held: pa.Array, places: np.ndarray) -> Any:
        return np.concatenate([after, exact.units(held)])[places]

    def loaded(self, held: pa.Array) -> Any:
        return exact.units(held)

    def combine(self, left: Any, right: Any) -> Any:
        return exact.add(left, right)

    def stored(self, after: Any, places: np.ndarray) -> pa.Array:
        if self.function == "count":
            return batches.integers(after[places])
        return exact.decimals(after[places], self.scale)


class _Extreme(Part):
    @property
    def type(self) -> pa.DataType:
        return session.arrow_type(self.kind)

    def _ranked(self, *values: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """The values from null to the most extreme, and the place that each has there."""
        together = pa.concat_arrays(values)
        direction = "ascending" if self.function == "max" else "descending"
        order = pc.array_sort_indices(together, direction, null_placement="at_start")
        ranks = np.empty(len(order), np.int64)
        ranks[batches.numbers(order)] = np.arange(len(order))
        return together.take(order), ranks

    def running(self, values: pa.Array, held: pa.Array, segments: Segments) -> tuple[Any, Any]:
        ranked, ranks = self._ranked(held, values)
        after = segments.running_max(ranks[len(held) :], ranks[: len(held)])
        before = segments.previous(after, ranks[: len(held)])
        return ranked.take(batches.integers(before)), ranked.take(batches.integers(after))

    def pick(self, after: Any, held: pa.Array, places: np.ndarray) -> Any:
        return pa.concat_arrays([after, held]).take(batches.integers(places))

    def loaded(self, held: pa.Array) -> Any:
        return held

    def combine(self, left: Any, right: Any) -> Any:
        ranked, ranks = self._ranked(left, right)
        return ranked.take(batches.integers(np.maximum(ranks[: len(left)], ranks[len(left) :])))

    def stored(self, after: Any, places: np.ndarray) -> pa.Array:
        return after.take(batches.integers(places))


@dataclass(frozen=True)
class Measure:
    function: str
    parts: Sequence[Part]
    last: int

    @classmethod
    def made(cls, function: str, meaning: str, column: str, kind: str, last: int) -> "Measure":
        family = _Extreme if function in ("min", "max") else _Total
        return cls(function, [family(p, meaning, column, kind) for p in _PARTS[function]], last)

    def saved(self) -> dict[str, Any]:
        """The arguments for `made`."""
        return {**vars(self.parts[0]), "function": self.function, "last": self.last}

    def at(self, buckets: np.ndarray, held: pa.Table, numbers: np.ndarray) -> pa.Array:
        """Its value in these buckets, from all that are held for one key, and their numbers."""
        rows = {number: row for row, number in enumerate(numbers.tolist())}
        places = [
            batches.places(np.array([rows.get(each - back, -1) for each in buckets], np.int64))
            for back in range(self.last)
        ]

        def over_last(part: Part) -> Any:
            own = batches.whole(held[part.name])
            return reduce(part.combine, (part.loaded(own.take(each)) for each in places))

        return self.result(list(map(over_last, self.parts)))

    @property
    def kind(self) -> str:
        given = self.parts[0].kind
        scale = schema.scale_of(given)
        if self.function in ("min", "max"):
            return given
        if self.function == "count" or (self.function == "sum" and scale is None):
            return schema.INTEGER
        if self.function == "sum":
            return f"DECIMAL(38,{scale})"
        if self.function == "mean" and scale is not None and scale <= 14:
            return f"DECIMAL(38,{scale + _EXTRA_PLACES})"
        return schema.FLOAT

    def result(self, values: Sequence[Any]) -> pa.Array:
        """From the values of its parts. A total that outgrows an integer is null."""
        if self.function in ("min", "max"):
            return values[0]
        if self.kind == schema.INTEGER:
            if values[0].dtype != object:
                return batches.integers(values[0])
            fits = abs(values[0]) < 2**63
            return _only(batches.integers(np.where(fits, values[0], 0)), fits)
        if self.function == "sum":
            return exact.decimals(values[0], schema.scale_of(self.kind) or 0)
        return self._mean(*values) if self.function == "mean" else self._spread(*values)

    def _mean(self, total: np.ndarray, count: np.ndarray) -> pa.Array:
        divisor, places = np.maximum(count, 1), schema.scale_of(self.kind)
        if places is None:
            return _only(self._ratio(total, divisor, 1), count > 0)
        size = exact.multiply(total, np.where(total < 0, -2, 2) * 10**_EXTRA_PLACES)
        rounded = exact.add(size, divisor) // (2 * divisor)
        return _only(exact.decimals(np.where(total < 0, -rounded, rounded), places), count > 0)

    def _spread(self, total: np.ndarray, count: np.ndarray, squares: np.ndarray) -> pa.Array:
        above = exact.add(exact.multiply(squares, count), -exact.multiply(total, total))
        variance = self._ratio(above, np.maximum(exact.multiply(count, count - 1), 1), 2)
        return _only(variance if self.function == "variance" else pc.sqrt(variance), count > 1)

    def _ratio(self, above: np.ndarray, below: np.ndarray, power: int) -> pa.Array:
        unit = 10.0 ** (power * (schema.scale_of(self.parts[0].kind) or 0))
        ratios = above.astype(np.float64) / (below.astype(np.float64) * unit)
        return batches.integers(ratios.view(np.int64)).view(pa.float64())


def _only(values: pa.Array, where: np.ndarray) -> pa.Array:
    return values.take(batches.places(np.where(where, np.arange(len(values)), -1)))


class Measuring:
    """Reads the text of measures, and has the rows compute what those take in."""

    def __init__(self, rows: Query) -> None:
        self._rows = rows
        self._inputs: dict[str, str] = {}
        self._terms: dict[str, str | Term] = {}
        self._limits: dict[str, str] = {}
        self._limited: set[str] = set()

    def rows(self) -> Query:
        rows = self._rows.derive_at_once(self._terms)
        if not self._limits:
            return rows
        are_integers = all(rows.types[column] == schema.INTEGER for column in self._limited)
        shortcut = (
            AllWithin(self._limited, _NEVER_TOO_LARGE, takes_null=True) if are_integers else None
        )
        reason = f"coalesce({', '.join(self._limits.values())})"
        return rows.compute_quickly(schema.REASON, reason, shortcut).reject()

    def measure(self, text: str) -> Measure:
        found = _LAST.fullmatch(text)
        assert found
        last, call = int(found[2] or 1), syntax.parse(found[1])
        if not 1 <= last <= MOST_BUCKETS:
            raise CheckError(f"`over last` takes 1 to {MOST_BUCKETS:,} buckets: {text}")
        function = syntax.function_name(call)
        if function is None or call["is_operator"]:
            raise CheckError(f"each column is one aggregate; derive the rest afterwards: {text}")
        function = _ALIASES.get(function, function)
        if function not in _PARTS:
            raise CheckError(f"there is {unknown('aggregate', function, _PARTS)}")
        arguments = [syntax.render(each) for each in syntax.arguments(call)]
        if call["distinct"] or len(arguments) > 1 or not (arguments or function == "count"):
            raise CheckError(f"{function} takes one value here, with no `distinct`: {text}")
        value = arguments[0] if arguments else "true"
        if call["filter"]:
            value = f"CASE WHEN {syntax.render(call['filter'])} THEN {value} END"
        means, (column, kind) = meaning(self._rows, value), self._input(value, text)
        self._check(function, column, kind, text)
        return Measure.made(function, means, column, kind, last)

    def _input(self, value: str, text: str) -> tuple[str, str]:
        if value not in self._inputs:
            self._inputs[value] = self._rows.context.hidden("input")
            self._terms[self._inputs[value]] = self._rows.expression(value, text)
        term = self._terms[self._inputs[value]]
        return self._inputs[value], self._rows.types[term] if isinstance(term, str) else term.type

    def _check(self, function: str, column: str, kind: str, text: str) -> None:
        shown, scale = schema.type_name(kind), schema.scale_of(kind)
        if function in ("min", "max") and (schema.is_nested(kind) or kind == "INTERVAL"):
            raise TypeMismatch(f"{shown} has no {function} here: {text}")
        if function in ("count", "min", "max"):
            return
        if scale is None and not schema.is_integer(kind):
            raise TypeMismatch(f"totals must be exact, so cast the {shown} to a decimal: {text}")
        # One absurd value must not make a bucket outgrow what the state can hold.
        most = _SQUARED_DIGITS if "squares" in _PARTS[function] else 15 if scale is None else 24
        digits = most - (scale or 0)
        if digits < 1:
            raise TypeMismatch(f"{shown} has too many places; round and cast it: {text}")
        reason = f"{sql.shown(column)} || {sql.literal(f' is too large for {text}')}"
        outside = f"{column} NOT BETWEEN -{10**digits} AND {10**digits}"
        self._limits[text] = f"CASE WHEN {outside} THEN {reason} END"
        self._limited.add(column)
