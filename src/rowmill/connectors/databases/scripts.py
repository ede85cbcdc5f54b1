"""Several statements in one text, and running them as one transaction."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.connecting import DatabaseError, Session
from rowmill.connectors.databases.holding import Held
from rowmill.connectors.databases.statements import Statement, tokens
from rowmill.connectors.databases.transactions import commit
from rowmill.model.errors import CheckError, RunError

_ROUTINES = {"TRIGGER", "PROCEDURE", "PROC", "FUNCTION", "EVENT"}
_UNCOUNTED_ENDS = {"IF", "LOOP", "WHILE", "REPEAT", "FOR"}
_BEGIN = {"postgresql": "BEGIN", "mysql": "BEGIN", "duckdb": "BEGIN", "sqlite": "BEGIN IMMEDIATE"}
CHANGES = {"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}


@dataclass(frozen=True)
class Part:
    statement: Statement
    place: str
    """What a message calls it."""

    @cached_property
    def words(self) -> list[str]:
        return [word for word, _ in self.statement.outermost()]

    @property
    def verb(self) -> str:
        words = self.words
        verbs = (word for word in words if word in ("SELECT", *CHANGES))
        return next(verbs, "") if words[:1] == ["WITH"] else "".join(words[:1])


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


def without_commits(parts: Sequence[Part]) -> list[Part]:
    """For a transaction that goes on: the statements but those that would begin or commit one."""
    kept = [part for part in parts if not (_begins(part.words) or part.verb == "COMMIT")]
    for part in kept:
        if part.verb in ("ROLLBACK", "ABORT", "END") and "TO" not in part.words:
            raise CheckError(f"{part.place}: {part.verb} would end the transaction of the flow")
    return kept


def _begins(words: Sequence[str]) -> bool:
    plain = {"TRANSACTION", "TRAN", "WORK", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"}
    return words[:1] in (["BEGIN"], ["START"]) and set(words[1:]) <= plain


@dataclass
class Result:
    counts: Counter[str] = field(default_factory=Counter)
    """The rows that statements read or changed, by their verbs."""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    """The first two of the last statement."""

    @property
    def changed(self) -> int:
        return sum(self.counts[verb] for verb in CHANGES)


class StatementError(RunError):
    """The database refused a statement, and is still there."""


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
                perform(self.session, part, {n: values[n] for n in part.statement.names}, result)
                if not self.atomic and self.kind not in _BEGIN:
                    with self.session.waiting():
                        self.session.raw.commit()
            except DatabaseError as error:
                failure = RunError if error.lost else StatementError
                raise failure(f"{part.place}: {error.cause}") from error
        return result

    def commit(self) -> None:
        commit(self.session)

    def close(self) -> None:
        self.session.close()


class HeldScript(Script):
    """Statements within a transaction of the job's, which `commit` only adds them to."""

    def __init__(self, held: Held, database: Database, parts: Sequence[Part]) -> None:
        held.enter(database)
        self.kind, self.atomic, self.session = "", True, held.session
        self._held, self._is_kept = held, False
        self._reshapes = bool({part.verb for part in parts} - {"SELECT", *CHANGES})

    def commit(self) -> None:
        self._held.keep()
        self._is_kept = True

    def close(self) -> None:
        if not self._is_kept:
            self._held.undo(reshaped=self._reshapes)


def perform(session: Session, part: Part, values: Mapping[str, Any], result: Result) -> None:
    """Run one statement, and add what it did to the result."""
    cursor, verb = session.execute(part.statement.text, values), part.verb
    with session.waiting():
        result.columns, result.rows, count = [c[0] for c in cursor.description or ()], [], 0
        # SQLite does the work of a statement only as its rows are fetched.
        while result.columns and (rows := cursor.fetchmany(1000)):
            result.rows, count = result.rows or rows[:2], count + len(rows)
        is_counted = verb not in CHANGES or "RETURNING" in part.words
        result.counts[verb] += count if is_counted else _changed(session, cursor, result)


def _changed(session: Session, cursor: Any, result: Result) -> int:
    if session.database.kind == "duckdb":
        return int(result.rows[0][0])
    if session.database.kind == "sqlite":  # Its driver counts nothing for a statement with WITH.
        return int(session.rows("SELECT changes()")[0][0])
    return max(int(cursor.rowcount), 0)
