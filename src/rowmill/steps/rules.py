"""Classify rows by a table of patterns and conditions."""

import threading
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowmill.model import batches, conversion, schema, sql, syntax
from rowmill.model.errors import CheckError, RunError
from rowmill.model.evaluation import FAILURE, evaluate
from rowmill.model.expression import Term, compile_expression
from rowmill.model.operations import Processor, Reach
from rowmill.model.options import ColumnName, Duration, TableColumn
from rowmill.model.query import Query
from rowmill.model.schema import ORIGIN, REASON, TEXT
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.steps.lookup import Missing, Take, handle_misses, taken_columns
from rowmill.steps.operands import column_of
from rowmill.steps.patterns import BadPattern, PatternSet

_REMEMBERED_VALUES = 500_000
_NONE = -1


@step
class RuleLookup(Transform):
    """Add columns from the first rule whose pattern matches a value, and whose condition holds.

    Patterns run in linear time, in RE2. One with lookaround or a backreference takes a slower
    path with a time limit. A rule with no pattern is skipped, and a null value matches none.

    >>> rules = Rows(pattern=["F.*", "F.*"], condition=["amount > 99", None], size=["big", "small"])
    >>> funds = Rows(source=["Federal", "Federal", "State"], amount=[500, 5, 5])
    >>> show(funds >> RuleLookup(rules, "source", condition="condition"))
    source   amount  size
    Federal  500     big
    Federal  5       small
    State    5       null
    """

    table: Input
    """The stream of rules, in the order they are tried."""
    column: ColumnName
    """The column of the rows that patterns are matched with."""
    _: KW_ONLY
    pattern: TableColumn = "pattern"
    """The table's column of regular expressions."""
    condition: TableColumn | None = None
    """The table's column of conditions over the rows' columns. An empty one holds."""
    take: Take | None = None
    """The table's columns to add, or a mapping of them to new names. By default all the others."""
    missing: Missing = "keep"
    """What becomes of a row that no rule takes. If kept, its new columns are null."""
    whole: bool = True
    """Whether a pattern must match the whole value, rather than anywhere in it."""
    ignore_case: bool = False
    """Whether capitals and small letters match each other."""
    time_limit: Duration = 1.0
    """How long a pattern on the slower path may take on one value before the run fails."""

    def validate(self) -> None:
        if float(self.time_limit) <= 0:
            raise CheckError("time_limit must be more than 0")

    def query(self, rows: Query) -> Ports:
        context, column = rows.context, rows.column(self.column)
        table = context.input(self.table)
        own = [column_of(table, name) for name in (self.pattern, self.condition) if name]
        taken = taken_columns(rows, table.columns, self.take, own)
        pattern, condition, value, found = map(context.hidden, ("pattern", "if", "value", "found"))
        texts = [conversion.to_text(sql.name(name), table.types[name]) for name in own]
        table = table.compute({pattern: texts[0], condition: [*texts, "NULL"][1], found: "true"})
        table = table.where(f"{pattern} <> ''")
        kept = [pattern, condition, found, *({ORIGIN} & set(table.types))]
        listed = context.fetch(table.only({**taken, **{name: name for name in kept}}))

        rules = [
            _Rule(row[pattern], (row[condition] or "").strip(), _place(rows, row.get(ORIGIN)))
            for row in listed.select(kept).to_pylist()
        ]
        finder = _RuleFinder(self, rules, rows, value, listed.select([*taken, found]))
        rows = rows.compute({value: conversion.to_text(sql.name(column), rows.types[column])})
        adds = {new: table.types[old] for new, old in taken.items()}
        adds |= {found: schema.BOOLEAN, REASON: TEXT}
        rows = rows.apply(finder, [value, *finder.uses], adds).reject()
        complaint = f"'no rule takes ' || {sql.described({column: column})}"
        return handle_misses(rows, found, self.missing, complaint)


def _place(rows: Query, origin: int | None) -> str:
    return "" if origin is None else f"{rows.context.run.origins.describe(origin)}: "


@dataclass(frozen=True)
class _Rule:
    pattern: str
    condition: str
    place: str

    def compiled(self, rows: Query) -> Term:
        try:
            if any(n["class"] == "SUBQUERY" for n in syntax.walk(syntax.parse(self.condition))):
                raise CheckError("a condition from data may hold no subquery")
            term = compile_expression(self.condition, rows.columns, rows.context.bindings)
            if term.type not in (schema.BOOLEAN, schema.NOTHING):
                raise CheckError("it must be true or false")
        except CheckError as error:
            error.cause = f"{self.place}the condition {self.condition} is wrong: {error.cause}"
            raise
        return term


class _RuleFinder(Processor):
    reach = Reach.ANY

    def __init__(
        self, step: RuleLookup, rules: list[_Rule], rows: Query, value: str, results: pa.Table
    ) -> None:
        self.rules, self.value, self.results, self.types = rules, value, results, rows.types
        self.final = [not rule.condition for rule in rules]
        firsts = {rule.condition: rule for rule in reversed(rules) if rule.condition}
        self.terms = [rule.compiled(rows) for rule in reversed(firsts.values())]
        numbers = {text: number for number, text in enumerate(reversed(firsts))}
        # The last item is for the rule _NONE.
        self.term_of = np.array([*(numbers.get(rule.condition, _NONE) for rule in rules), _NONE])
        self.uses = sorted({name for term in self.terms for name in term.uses})
        self.candidates: dict[str, list[int]] = {}
        self.matching = threading.Lock()
        try:
            self.patterns = PatternSet(
                [rule.pattern for rule in rules],
                whole=step.whole,
                ignore_case=step.ignore_case,
                timeout=float(step.time_limit),
            )
        except BadPattern as bad:
            raise self._failure(bad) from None

    def _failure(self, bad: BadPattern) -> RunError:
        rule = self.rules[bad.number]
        return RunError(f"{rule.place}the pattern {rule.pattern} {bad.cause}")

    def _candidates_for(self, distinct: list[str]) -> list[list[int]]:
        """For each value, the rules whose pattern it matches, up to one with no condition."""
        with self.matching:
            if len(self.candidates) > _REMEMBERED_VALUES:
                self.candidates.clear()
            try:
                for text in set(distinct).difference(self.candidates):
                    self.candidates[text] = self.patterns.matching(text, self.final)
            except BadPattern as bad:
                raise self._failure(bad) from None
            return list(map(self.candidates.__getitem__, distinct))

    def process(self, batch: pa.Table) -> pa.Table:
        encoded = batches.whole(batch[self.value]).dictionary_encode()
        candidates = [*self._candidates_for(encoded.dictionary.to_pylist()), []]
        codes = batches.numbers(encoded.indices.cast(pa.int64()), null=len(candidates) - 1)
        winners, reasons = np.full(len(batch), _NONE), dict[int, str]()
        pending, turn = np.arange(len(batch)), 0
        while len(pending):
            next_rules = np.array(
                [each[turn] if turn < len(each) else _NONE for each in candidates]
            )
            winners[pending] = next_rules[codes[pending]]
            pending = pending[self.term_of[winners[pending]] != _NONE]
            pending = self._failing(batch, pending, winners, reasons) if len(pending) else pending
            turn += 1
        found = self.results.take(batches.places(winners))
        failures = [reasons.get(row) for row in range(len(batch))] if reasons else None
        reason = pa.array(failures, pa.string()) if failures else pa.nulls(len(batch), pa.string())
        return batches.put(
            batch, {**dict(zip(found.column_names, found.columns, strict=True)), REASON: reason}
        )

    def _failing(
        self, batch: pa.Table, rows: np.ndarray, winners: np.ndarray, reasons: dict[int, str]
    ) -> np.ndarray:
        """Those of the rows for which the condition of their present rule does not hold."""
        numbers, which = self.term_of[winners[rows]], schema.HIDDEN + "condition"
        present = np.unique(numbers).tolist()
        chosen = self._choice(present, which)
        uses = frozenset([which]).union(*(self.terms[number].uses for number in present))
        term = Term(chosen, schema.BOOLEAN, uses, "the condition", chosen)
        inputs = batches.put(
            batches.pick(batch.select(self.uses), rows), {which: batches.integers(numbers)}
        )
        result = evaluate({"holds": term}, inputs, {**self.types, which: schema.INTEGER})
        failed = result[FAILURE].is_valid()
        for row, why in zip(
            rows[failed.to_numpy()], result[FAILURE].drop_null().to_pylist(), strict=True
        ):
            rule = self.rules[winners[row]]
            reasons[row] = why.replace("the condition", f"the condition {rule.condition}", 1)
        settled = pc.or_(result["holds"].fill_null(False), failed).to_numpy()
        return np.asarray(rows[~settled])

    def _choice(self, numbers: list[int], which: str) -> str:
        """SQL that evaluates each row's own condition, found by halving."""
        if len(numbers) == 1:
            return self.terms[numbers[0]].careful
        low, high = numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]
        first, second = self._choice(low, which), self._choice(high, which)
        return f"CASE WHEN {which} < {high[0]} THEN {first} ELSE {second} END"
