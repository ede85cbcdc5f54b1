"""Take an expression apart into its aggregate calls, what they read, and what is made of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import duckdb

from rowmill.model import schema, session, sql, syntax
from rowmill.model.binding import bound_type, explain
from rowmill.model.errors import CheckError, unknown
from rowmill.model.expression import Term, bind_names
from rowmill.model.query import Query
from rowmill.model.schema import ORDINAL
from rowmill.model.syntax import Tree

_ALIASES = {"mean": "avg", "percentile": "quantile_cont", "array_agg": "list"}
_COMMON = {"count_star", "count", "sum", "min", "max", "avg", "first", "last", "list", "median"}
_MACROS = {"geomean", "geometric_mean", "wavg", "weighted_avg"}
"""Aggregates that DuckDB does not list as such."""
RANKS = {"rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist"}
FRAMELESS = RANKS | {"row_number", "ntile", "lag", "lead"}
_OF_FRAME = {"first_value", "last_value", "nth_value"}
WINDOW_ONLY = FRAMELESS | _OF_FRAME
_ORDERED = _OF_FRAME | {
    *("first", "last", "any_value", "arbitrary", "list", "mode"),
    *("string_agg", "listagg", "group_concat", "arg_min", "arg_max", "min_by", "max_by"),
}
_EXTRA_PLACES = 4
"""What a mean or a percentile of decimals has more than its values."""
_MOST_PLACES = 18
_DIRECTION = re.compile(r"( DESC)?( NULLS FIRST)?$")


@dataclass(frozen=True)
class Call:
    """An aggregate or window function whose arguments are all columns or constants."""

    function: str
    arguments: tuple[str, ...] = ()
    distinct: bool = False
    order: tuple[str, ...] = ()
    filter: str | None = None

    @property
    def is_ordered(self) -> bool:
        return self.function in _ORDERED

    def sql(self, tie_breaker: str | None = None) -> str:
        order = list(self.order)
        if self.is_ordered and self.distinct:
            order = order or list(self.arguments[:1])
        elif self.is_ordered and tie_breaker:
            order.append(tie_breaker)
        inside = ("DISTINCT " if self.distinct else "") + ", ".join(self.arguments)
        inside += f" ORDER BY {', '.join(order)}" if order else ""
        return f"{self.function}({inside})" + (f" FILTER ({self.filter})" if self.filter else "")

    def over(self, window: str) -> str:
        if self.filter and self.function in ("first", "last") and len(self.arguments) == 1:
            # DuckDB has no FILTER for these. The struct tells a null from a row that is left out.
            value = f"CASE WHEN {self.filter} THEN {{'value': {self.arguments[0]}}} END"
            order = f" ORDER BY {', '.join([*self.order, ORDINAL])}" if self.order else ""
            return f"({self.function}_value({value}{order} IGNORE NULLS) OVER ({window})).value"
        return f"{self.sql(ORDINAL if self.order else None)} OVER ({window})"


@cache
def _catalogue() -> frozenset[str]:
    query = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    return frozenset(name for (name,) in session.cursor().execute(query).fetchall()) | _MACROS


def require_aggregate(name: str) -> None:
    function = _ALIASES.get(name.lower(), name.lower())
    if function not in _COMMON and function not in _catalogue():
        raise CheckError(unknown("aggregate", name, sorted(_catalogue() | _ALIASES.keys())))


class Splitter:
    """Computes the calls' arguments row by row, where a failure can still reject its row."""

    def __init__(self, rows: Query, expressions: Mapping[str, str]) -> None:
        self.rows = rows
        self.calls: dict[Call, str] = {}
        """Each call, and the column that is to hold its result."""
        self._inputs: dict[str, str] = {}
        self._terms: dict[str, str | Term] = {}
        self._labels = {name: f"{name} = {text}" for name, text in expressions.items()}
        self._results = {
            name: syntax.render(syntax.rewrite(syntax.parse(text), self._replace))
            for name, text in expressions.items()
        }
        self.rows = rows.derive_at_once(self._terms)

    def check(self, values: Mapping[str, str]) -> None:
        """Bind the SQL of each call by itself, so that an error can quote its expression."""
        types = {**self.rows.types, ORDINAL: schema.INTEGER}
        for column, text in values.items():
            uses = {name: types[name] for name in sorted(sql.mentioned(text, types))}
            try:
                session.bind(f"SELECT {text} FROM {session.empty(uses)}")
            except duckdb.Error as error:
                name = next(n for n, made in self._results.items() if sql.mentioned(made, [column]))
                raise explain(error, types, self._labels[name]) from None

    def results(self, rows: Query) -> Query:
        """Add the expressions' values to rows that have the calls' columns."""
        return rows.derive(self._results, self._labels)

    def _replace(self, node: Tree) -> str | None:
        if node["class"] == "WINDOW":
            raise CheckError("leave out OVER: a window step's `by`, `order` and `frame` set it")
        name = syntax.function_name(node)
        if name is None or node["is_operator"]:
            return None
        name = _ALIASES.get(name, name)
        if name not in _COMMON | _ORDERED | WINDOW_ONLY:
            if any(syntax.column_name(each) in self.calls.values() for each in syntax.walk(node)):
                return None
            if name not in _catalogue():
                return None
        call = Call(
            name,
            tuple(map(self._input, syntax.arguments(node))),
            node["distinct"],
            tuple(map(self._order, node["order_bys"]["orders"])),
            node["filter"] and self._input(node["filter"]),
        )
        return self._mean(call) or self._percentile(call) or self._column(self._widened(call))

    def _column(self, call: Call) -> str:
        if call not in self.calls:
            self.calls[call] = self.rows.context.hidden("call")
        return self.calls[call]

    def _input(self, tree: Tree) -> str:
        nodes = list(syntax.walk(tree))
        if any(syntax.column_name(each) in self.calls.values() for each in nodes):
            raise CheckError("one aggregate cannot be inside another")
        if not any(each["class"] == "COLUMN_REF" for each in nodes):
            bindings = self.rows.context.bindings
            return syntax.render(syntax.rewrite(tree, lambda each: bind_names(each, bindings, {})))
        text = syntax.render(tree)
        if text not in self._inputs:
            value = self.rows.expression(text)
            self._inputs[text] = (
                value if isinstance(value, str) else self.rows.context.hidden("input")
            )
            self._terms.update({} if isinstance(value, str) else {self._inputs[text]: value})
        return sql.name(self._inputs[text])

    def _order(self, order: Tree) -> str:
        direction = " DESC" if order["type"] == "DESCENDING" else ""
        nulls = " NULLS FIRST" if "FIRST" in order["null_order"] else ""
        return self._input(order["expression"]) + direction + nulls

    def _mean(self, call: Call) -> str | None:
        """A mean as a sum and a count, which batches can share. That of decimals stays decimal."""
        if call.function != "avg" or len(call.arguments) != 1:
            return None
        kind = self._type_of(call.arguments[0])
        if not schema.is_number(kind):
            return None
        total, count = (self._column(replace(call, function=each)) for each in ("sum", "count"))
        count, places = f"nullif({count}, 0)", _places(kind)
        if places is None:
            return f"{total} / {count}"
        units = f"CAST({total} * {10 ** (places - _EXTRA_PLACES)} AS HUGEINT) * {10**_EXTRA_PLACES}"
        rounded = f"(2 * {units} + sign({total}) * {count}) // (2 * {count})"
        return f"CAST({rounded} AS DECIMAL(38,0)) * 0.{'0' * (places - 1)}1"

    def _percentile(self, call: Call) -> str | None:
        """Between two decimals DuckDB cuts off at their places: of 0.01 and 0.02 it gives 0.01."""
        if call.function not in ("median", "quantile_cont") or not call.arguments:
            return None
        within_group = len(call.arguments) == 1 and call.function != "median" and call.order
        value = _DIRECTION.sub("", call.order[0]) if within_group else call.arguments[0]
        places = _places(self._type_of(value))
        if places is None:
            return None
        wide = f"CAST({value} AS DECIMAL(38,{places + _EXTRA_PLACES}))"
        if within_group:
            call = replace(call, order=(wide + call.order[0].removeprefix(value),))
        else:
            call = replace(call, arguments=(wide, *call.arguments[1:]))
        several = call.function != "median" and self._type_of(call.arguments[-1]).endswith("[]")
        return f"CAST({self._column(call)} AS DECIMAL(38,{places}){'[]' if several else ''})"

    def _widened(self, call: Call) -> Call:
        """DuckDB casts the default of a lag or a lead to the type of its value, and rounds it."""
        if call.function not in ("lag", "lead") or len(call.arguments) != 3:
            return call
        value, offset, default = call.arguments
        types = [(each, self._type_of(each)) for each in (value, default)]
        if types[0][1] != schema.NOTHING and not all(schema.is_number(kind) for _, kind in types):
            return call
        widened = f"CAST({value} AS {schema.common_type(types)})"
        return replace(call, arguments=(widened, offset, default))

    def _type_of(self, argument: str) -> str:
        computed = {n: term.type for n, term in self._terms.items() if isinstance(term, Term)}
        return bound_type(argument, {**self.rows.types, **computed})


def _places(kind: str) -> int | None:
    """The places of a mean or a percentile of this type, or None if it is no decimal."""
    scale = schema.scale_of(kind)
    return None if scale is None or scale + _EXTRA_PLACES > _MOST_PLACES else scale + _EXTRA_PLACES
