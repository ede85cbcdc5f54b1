"""Variables and tables that pass from one task of a job to later ones."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from rowmill.model import schema, session
from rowmill.model.errors import CheckError
from rowmill.model.options import Count
from rowmill.model.params import NAME
from rowmill.model.session import Types

Export = Count | Literal["all"]
"""How many of the jobs around a job get a variable too."""
_ALL_JOBS = 1000


@dataclass(frozen=True)
class Kept:
    """A table, with the types that Arrow alone would not tell."""

    rows: pa.Table
    types: Types
    appends: bool = False
    """Whether the rows go after those of an earlier table of that name."""

    def then(self, later: "Kept") -> "Kept":
        types = joined_types(self.types, later.types)
        return Kept(pa.concat_tables([self._as(types), later._as(types)]), types, self.appends)

    def _as(self, types: Types) -> pa.Table:
        own = {name: schema.find(name, self.types) for name in types}
        nulls = pa.nulls(len(self.rows))
        rows = pa.table({name: self.rows[old] if old else nulls for name, old in own.items()})
        return session.conformed(rows, types)


NO_TABLE = Kept(pa.table({}), {})
"""Stands in the place of a table that has been dropped."""


def joined_types(earlier: Types, later: Types) -> dict[str, str]:
    """The columns of two tables, matched by name as in a union."""
    types = dict(earlier)
    for name, kind in later.items():
        name = schema.find(name, earlier) or name
        before = (f"column {name} of the earlier rows", earlier.get(name, schema.NOTHING))
        types[name] = schema.common_type([before, ("that of these", kind)])
    return types


def check_variable_name(name: str) -> None:
    if not re.fullmatch(NAME, name):
        raise CheckError(f"a variable's name has only letters, digits and _.-, unlike {name!r}")


@dataclass
class Handover:
    """What a task leaves, or what several have left."""

    variables: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Kept] = field(default_factory=dict)
    postponed: dict[Path, bytes] = field(default_factory=dict)
    """Cursors to be written once the whole job has ended well."""
    earlier: Mapping[str, Kept] | None = None
    """In a job, the tables that earlier tasks left."""
    exports: dict[tuple[str, int], Any] = field(default_factory=dict)
    """Values for the jobs around this one, by name and by how many get them. The last counts."""

    def export(self, names: Iterable[str], jobs: Export | Mapping[str, Export]) -> None:
        for name in names:
            if reach := jobs.get(name) if isinstance(jobs, Mapping) else jobs:
                self.exports[name, _ALL_JOBS if reach == "all" else reach] = self.variables[name]

    def exported(self) -> "Handover":
        """What the job around this one gets of its variables."""
        further = {(name, n - 1): value for (name, n), value in self.exports.items() if n > 1}
        return Handover({name: value for (name, _), value in self.exports.items()}, exports=further)

    def postpone(self, path: Path, content: bytes) -> bool:
        """Rows that were only handed on are not yet safe, so their cursor must wait for the job."""
        if waits := self.earlier is not None and bool(self.tables):
            self.postponed[path] = content
        return waits

    def absorb(self, later: "Handover") -> None:
        for name, kept in later.tables.items():
            appended = kept.appends and name in self.tables
            self.tables[name] = self.tables[name].then(kept) if appended else kept
        self.variables.update(later.variables)
        self.postponed.update(later.postponed)
        self.exports = {k: v for k, v in self.exports.items() if k not in later.exports}
        self.exports |= later.exports
