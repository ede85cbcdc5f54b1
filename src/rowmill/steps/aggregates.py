"""Take an expression apart into its aggregate calls, what they read, and what is made of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

from rowmill.model import schema, session, sql, syntax
from rowmill.model.errors import CheckError
from rowmill.model.expression import Term, bind_names
from rowmill.model.query import Query
from rowmill.model.syntax import Tree

_ALIASES = {"mean": "avg", "percentile": "quantile_cont", "array_agg": "list"}
_COMMON = {"count_star", "count", "sum", "min", "max", "avg", "first", "last", "list", "median"}
RANKS = {"rank", "dense_rank", "rank_dense", "percent_rank", "cume_dist"}
WINDOW_ONLY = RANKS | {"row_number", "ntile", "lag", "lead"}
_OF_FRAME = {"first_value", "last_value", "nth_value"}
_ORDERED = _OF_FRAME | {
    *("first", "last", "any_value", "arbitrary", "list", "mode"),
    *("string_agg", "listagg", "group_concat", "arg_min", "arg_max", "min_by", "max_by"),
}
_MEAN_DIGITS = 4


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
        if tie_breaker and self.is_ordered and not (self.distinct and order):
            order.append(self.arguments[0] if self.distinct else tie_breaker)
        inside = ("DISTINCT " if self.distinct else "") + ", ".join(self.arguments)
        inside += f" ORDER BY {', '.join(order)}" if order else ""
        return f"{self.function}({inside})" + (f" FILTER ({self.filter})" if self.filter else "")


@cache
def _catalogue() -> frozenset[str]:
    query = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    return frozenset(name for (name,) in session.cursor().execute(query).fetchall())


class Splitter:
    """Computes the calls' arguments row by row, where a failure can still reject its row."""

    def __init__(self, rows: Query, expressions: Mapping[str, str]) -> None:
        self.rows = rows
        self.calls: dict[Call, str] = {}
        """Each call, and the column that is to hold its result."""
        self._inputs: dict[str, str] = {}
        self._terms: dict[str, str | Term] = {}
        self._texts = expressions
        self._results = {
            name: syntax.render(syntax.rewrite(syntax.parse(text), self._replace))
            for name, text in expressions.items()
        }
        self.rows = rows.derive(self._terms)

    def results(self, rows: Query) -> Query:
        """Add the expressions' values to rows that have the calls' columns."""
        labels = {name: f"{name} = {text}" for name, text in self._texts.items()}
        return rows.derive_in_turn(self._results, labels)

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
        return self._mean(call) or self._column(call)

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
        types = {
            **self.rows.types,
            **{n: t.type for n, t in self._terms.items() if isinstance(t, Term)},
        }
        kind = next((kind for n, kind in types.items() if sql.name(n) == call.arguments[0]), "")
        if not schema.is_number(kind):
            return None
        total, count = (self._column(replace(call, function=each)) for each in ("sum", "count"))
        count, scale = f"nullif({count}, 0)", schema.scale_of(kind)
        if scale is None or scale + _MEAN_DIGITS > 18:
            return f"{total} / {count}"
        places = scale + _MEAN_DIGITS
        units = f"CAST({total} * {10**scale} AS HUGEINT) * {10**_MEAN_DIGITS}"
        rounded = f"(2 * {units} + sign({total}) * {count}) // (2 * {count})"
        return f"CAST({rounded} AS DECIMAL(38,0)) * 0.{'0' * (places - 1)}1"
