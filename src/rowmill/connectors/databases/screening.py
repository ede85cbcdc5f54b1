"""The rows that DuckDB would refuse, found by queries: it has no savepoints to try them under."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from rowmill.connectors.databases.changes import Change, Outcome, among
from rowmill.connectors.databases.storing import PLACE
from rowmill.connectors.databases.to_duckdb import IN_TABLE, ToDuckDb, place_of
from rowmill.model import session, sql
from rowmill.model.schema import HIDDEN

_OWN, _KEY = HIDDEN + "own", HIDDEN + "key"
"""The rowid of the table's row that has a row's key, and that key."""
_CONSTRAINTS = f"""
    SELECT constraint_type, constraint_text, expression, constraint_column_names,
           schema_name, referenced_table, referenced_column_names
    FROM duckdb_constraints() WHERE {IN_TABLE} ORDER BY constraint_index
"""
_REFERRERS = f"""
    SELECT DISTINCT schema_name, child, constraint_column_names, referenced_column_names
    FROM (FROM duckdb_constraints() SELECT * EXCLUDE (table_name), table_name AS child,
          referenced_table AS table_name)
    WHERE {IN_TABLE}
"""
_INDEXES = f"""
    SELECT index_name, expressions::VARCHAR[] FROM duckdb_indexes() WHERE {IN_TABLE} AND is_unique
"""


@dataclass(frozen=True)
class _Rule:
    fault: str
    values: Sequence[str]
    """SQL for what the rule is about."""
    broken: str
    """SQL for whether a row breaks it, given the table as it is."""
    settled: bool = True
    """False if the earlier rows of a batch may change the answer."""
    unique: bool = False

    def query(self, rows: str, test: str) -> str:
        shown = (
            f"{sql.literal(f'{v} = '.replace(chr(34), ''))} || {sql.shown(v)}" for v in self.values
        )
        reason = f"concat_ws(', ', {', '.join(shown)}) || " if self.values else ""
        return f"SELECT {PLACE}, {reason}{sql.literal(self.fault)} AS reason FROM {rows} {test}"


class Screen:
    def __init__(self, change: Change) -> None:
        assert isinstance(change.store, ToDuckDb)
        self.change, self.matcher, self.store = change, change.matcher, change.store
        self.table, self.versions = change.matcher.table, change.keeps_versions
        self.mode = "insert" if self.versions else change.mode

    def load(self, rows: pa.Table) -> Iterator[Outcome]:
        size = len(rows)
        while len(rows):
            part = rows.slice(0, size)
            reasons, doubtful = self._verdicts(part)
            # What is said of a row is sure once all rows before it are in the table.
            first = part[PLACE][0].as_py()
            cut = min((place for place in doubtful if place > first), default=first + len(part))
            part, size = part.slice(0, cut - first), max(2 * (cut - first), 256)
            outcome = Outcome({place: why for place, why in reasons.items() if place < cut})
            if len(accepted := among(part, outcome.reasons, invert=True)):
                outcome.add(self._apply(accepted))
            yield outcome
            rows = rows.slice(len(part))

    def _apply(self, rows: pa.Table) -> Outcome:
        """Of several accepted rows with one key, only the first and the last leave a trace."""
        if self.mode == "insert":
            return self.change.apply(rows)
        between = session.query(
            f"""
            SELECT {PLACE}, max({PLACE}) OVER same AS last FROM batch
            WHERE {" AND ".join(f"{key} IS NOT NULL" for key in self.matcher.keys)}
            WINDOW same AS (PARTITION BY {", ".join(self.matcher.keys)})
            QUALIFY {PLACE} NOT IN (min({PLACE}) OVER same, last)
            """,
            rows.select([PLACE, *self.matcher.keys]),
        )
        lasts = dict(zip(*between.to_pydict().values(), strict=True))
        outcome = self.change.apply(among(rows, lasts, invert=True))
        outcome.numbers |= {
            place: outcome.numbers[last] for place, last in lasts.items() if last in outcome.numbers
        }
        return outcome

    def _verdicts(self, rows: pa.Table) -> tuple[dict[int, str], list[int]]:
        """Why rows would be refused, and the rows for which that depends on earlier ones."""
        if not self._rules:
            return {}, []
        held = self.store.hold(self.matcher.held, self.table, self.matcher.columns, rows)
        broken = " UNION ALL ".join(
            f"SELECT *, {rule.settled} AS sure, {n} AS rule "
            f"FROM ({rule.query('candidate', f'WHERE {rule.broken}')})"
            for n, rule in enumerate(self._rules)
        )
        entangled = [rule for rule in self._rules if rule.unique or not rule.settled]
        repeats = [
            f"UNION ALL SELECT *, {len(entangled) == 1 and rule.settled}, {len(self._rules)} "
            f"FROM ({rule.query('rest', _repeated(rule.values))})"
            for rule in entangled
            if rule.unique
        ]
        found = self.store.session.rows(
            f"""
            WITH candidate AS MATERIALIZED ({self._candidates(held)}),
                 broken AS MATERIALIZED ({broken}),
                 rest AS (FROM candidate ANTI JOIN (FROM broken WHERE sure) USING ({PLACE}))
            SELECT {PLACE}, first(reason ORDER BY NOT sure, rule), bool_or(sure)
            FROM (FROM broken {" ".join(repeats)}) GROUP BY {PLACE}
            """
        )
        return {row[0]: row[1] for row in found}, [row[0] for row in found if not row[2]]

    def _candidates(self, held: str) -> str:
        """A query for the rows as they would stand in the table."""
        matcher, inserting = self.matcher, self.mode == "insert"
        if inserting:
            values = sql.aliased({**self._new_values, _OWN: "NULL", _KEY: PLACE})
            return f"SELECT {PLACE}, {values} FROM {held}"
        changed = {matcher.columns[each].name for each in self.change.updated}
        merged = {
            name: new
            if name in changed
            else f"CASE WHEN old.rowid IS NULL THEN {new} ELSE old.{sql.name(name)} END"
            for name, new in self._new_values.items()
        }
        values = sql.aliased({**merged, _OWN: "old.rowid", _KEY: f"row({', '.join(matcher.keys)})"})
        on = " AND ".join(f"old.{matcher.named(key)} = {key}" for key in matcher.keys)
        join = "LEFT JOIN" if self.mode == "upsert" else "JOIN"
        return f"SELECT {PLACE}, {values} FROM {held} {join} {self.table.sql} AS old ON {on}"

    @cached_property
    def _new_values(self) -> dict[str, str]:
        """SQL for each column of a new row, but for those that cannot be foreseen."""
        given = {column: value for value, column in self.change.inserted.items()}
        query = f"SELECT column_name, column_default FROM duckdb_columns() WHERE {IN_TABLE}"
        defaults = dict(self.store.session.rows(query, place_of(self.table.shown)))
        values = {}
        for column in self.table.columns:
            default = defaults[column.name] or "NULL"
            if column.name in given:
                values[column.name] = given[column.name]
            elif not (self.versions or "nextval(" in default or sql.mentioned(default, defaults)):
                values[column.name] = f"CAST({default} AS {column.declared})"
            elif self.mode in ("update", "delete"):
                values[column.name] = "NULL"
        return values

    @cached_property
    def _rules(self) -> list[_Rule]:
        rules = self._referrers() if self.mode == "delete" else self._constraints()
        unforeseen = {column.name for column in self.table.columns} - set(self._new_values)
        return [rule for rule in rules if not sql.mentioned(" ".join(rule.values), unforeseen)]

    def _ask(self, query: str) -> list[tuple[Any, ...]]:
        return self.store.session.rows(query, place_of(self.table.shown))

    def _constraints(self) -> Iterator[_Rule]:
        # A row that follows another with its key is an update, so it leaves some columns alone.
        kept = set(self.matcher.columns) - {*self.change.updated, *self.matcher.keys}
        settled = not (self.mode == "upsert" and kept)
        for kind, text, test, names, within, parent, targets in self._ask(_CONSTRAINTS):
            values = [sql.name(name) for name in dict.fromkeys(names)]
            if kind == "NOT NULL":
                yield _Rule(" breaks NOT NULL", values, f"{values[0]} IS NULL", settled)
            elif kind == "CHECK":
                yield _Rule(f" breaks {text}", values, f"NOT CAST({test} AS BOOLEAN)", settled)
            elif kind == "FOREIGN KEY":
                present = " AND ".join(f"{value} IS NOT NULL" for value in values)
                broken = f"{present} AND NOT {_exists(within, parent, targets, values)}"
                yield _Rule(f" is not in {parent}", values, broken, settled and self._other(parent))
            else:
                yield from self._unique(text, values)
        for name, values in self._ask(_INDEXES):
            yield from self._unique(f"the unique index {name}", values)

    def _unique(self, name: str, values: Sequence[str]) -> Iterator[_Rule]:
        keys = {self.matcher.named(key) for key in self.matcher.keys}
        if self.versions or (self.mode != "insert" and keys <= set(values)):
            return
        theirs = ", ".join(f"{value} AS {HIDDEN}{n}" for n, value in enumerate(values))
        equal = " AND ".join(f"{HIDDEN}{n} = {value}" for n, value in enumerate(values))
        others = f"(SELECT rowid AS {HIDDEN}id, {theirs} FROM {self.table.sql})"
        broken = f"EXISTS (FROM {others} WHERE {equal} AND {HIDDEN}id IS DISTINCT FROM {_OWN})"
        yield _Rule(f" is taken, against {name}", values, broken, self.mode == "insert", True)

    def _referrers(self) -> Iterator[_Rule]:
        for within, child, theirs, ours in self._ask(_REFERRERS):
            values = [sql.name(name) for name in ours]
            broken = _exists(within, child, theirs, values)
            yield _Rule(f" is still referred to from {child}", values, broken, self._other(child))

    def _other(self, table: str) -> bool:
        return table.lower() != str(place_of(self.table.shown)["name"]).lower()


def _exists(within: str, table: str, columns: Sequence[str], values: Sequence[str]) -> str:
    pairs = zip(columns, values, strict=True)
    equal = " AND ".join(f"other.{sql.name(column)} = candidate.{value}" for column, value in pairs)
    return f"EXISTS (FROM {sql.name(within)}.{sql.name(table)} AS other WHERE {equal})"


def _repeated(values: Sequence[str]) -> str:
    """A clause that keeps the rows whose values an earlier row with another key has."""
    present = " AND ".join(f"{value} IS NOT NULL" for value in values)
    window = f"PARTITION BY {', '.join(values)} ORDER BY {PLACE}"
    return f"WHERE {present} QUALIFY first_value({_KEY}) OVER ({window}) <> {_KEY}"
