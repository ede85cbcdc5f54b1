"""Several statements in one text, and running them as one transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.statements import Statement, tokens
from rowmill.connectors.databases.transactions import commit
from rowmill.model.errors import CheckError, RunError

_ROUTINES = {"TRIGGER", "PROCEDURE", "PROC", "FUNCTION", "EVENT"}
_UNCOUNTED_ENDS = {"IF", "LOOP", "WHILE", "REPEAT", "FOR"}
_BEGIN = {"postgresql": "BEGIN", "mysql": "BEGIN", "duckdb": "BEGIN", "sqlite": "BEGIN IMMEDIATE"}
_CHANGES = {"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}


@dataclass(frozen=True)
class Part:
    statement: Statement
    place: str
    """What a message calls it."""

    @property
    def words(self) -> list[str]:
        return [word for word, _ in self.statement.outermost()]


def split(text: str, kind: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the line on which it starts.

    >>> list(split("select ';';\\n-- then\\nselect 2;", "sqlite"))
    [(1, "select ';'"), (3, 'select 2')]
    """
    pieces, position = [], 0
    for role, piece in tokens(text, kind):
        if role != "space" or (kind == "mysql" and piece.startswith(("/*!", "/*M!"))):
            pieces.append((piece.upper(), position))
        position += len(piece)
    words: list[str] = []
    start = brackets = blocks = 0
    line, counted = 1, 0
    for (word, at), (following, _) in pairwise([*pieces, (";", len(text)), ("", 0)]):
        if word == ";" and (at == len(text) or max(brackets, blocks) <= 0):
            if words:
                line, counted = line + text.count("\n", counted, start), start
                yield line, text[start:at]
            words, brackets, blocks = [], 0, 0
            continue
        start = start if words else at
        brackets += {"(": 1, ")": -1}.get(word, 0)
        if word in ("BEGIN", "CASE", "END") and not brackets and _has_body(words):
            blocks += _nesting(words[-1], word, following)
        words.append(word)


def _has_body(words: Sequence[str]) -> bool:
    head = words[:12]
    return (
        head[:1] in (["CREATE"], ["ALTER"])
        and "TABLE" not in head[:3]
        and bool(_ROUTINES & {*head})
    )


def _nesting(before: str, word: str, after: str) -> int:
    if before in (".", "END"):
        return 0
    return 1 if word != "END" else 0 if after in _UNCOUNTED_ENDS else -1


def within_one_transaction(parts: Sequence[Part]) -> Sequence[Part]:
    """The statements without a BEGIN and a COMMIT around them. Any other would end it early."""
    parts = parts[1:] if parts and _begins(parts[0].words) else parts
    parts = parts[:-1] if parts and parts[-1].words[:1] in (["COMMIT"], ["END"]) else parts
    for part in parts:
        words = part.words
        ends = words[:1] in (["COMMIT"], ["END"], ["ROLLBACK"], ["ABORT"]) and "TO" not in words
        if ends or _begins(words) or words[:2] == ["START", "TRANSACTION"]:
            raise CheckError(
                f"{part.place}: for statements that handle their own transactions, "
                "set `transaction` to false"
            )
    return parts


def _begins(words: Sequence[str]) -> bool:
    plain = {"TRANSACTION", "TRAN", "WORK", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"}
    return words[:1] in (["BEGIN"], ["START"]) and set(words[1:]) <= plain


@dataclass
class Result:
    changed: int = 0
    """The rows that were inserted, updated or deleted."""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    """The first two of the last statement."""


class Script:
    """One connection, whose work is undone unless `commit` is reached."""

    def __init__(self, database: Database, *, atomic: bool) -> None:
        self.kind, self.atomic = database.kind, atomic
        self.session = Session(database, writes=True)

    def run(self, parts: Sequence[Part], values: Mapping[str, Any]) -> Result:
        if self.atomic and self.kind in _BEGIN:
            self.session.execute(_BEGIN[self.kind])
        result = Result()
        for part in parts:
            try:
                self._one(part, {name: values[name] for name in part.statement.names}, result)
            except DatabaseError as error:
                raise RunError(f"{part.place}: {error.cause}") from error
        return result

    def _one(self, part: Part, values: Mapping[str, Any], result: Result) -> None:
        cursor, words = self.session.execute(part.statement.text, values), part.words
        with self.session.waiting():
            result.columns, result.rows, count = [c[0] for c in cursor.description or ()], [], 0
            # SQLite does the work of a statement only as its rows are fetched.
            while result.columns and (rows := cursor.fetchmany(1000)):
                result.rows, count = result.rows or rows[:2], count + len(rows)
            verbs = (word for word in words if word in ("SELECT", *_CHANGES))
            if (next(verbs, "") if words[:1] == ["WITH"] else "".join(words[:1])) in _CHANGES:
                result.changed += count if "RETURNING" in words else self._changed(cursor, result)
            if not self.atomic and self.kind not in _BEGIN:
                self.session.raw.commit()

    def _changed(self, cursor: Any, result: Result) -> int:
        if self.kind == "duckdb":
            return int(result.rows[0][0])
        if self.kind == "sqlite":  # Its driver counts nothing for a statement that starts WITH.
            return int(self.session.rows("SELECT changes()")[0][0])
        return max(int(cursor.rowcount), 0)

    def commit(self) -> None:
        commit(self.session)

    def close(self) -> None:
        self.session.close()
