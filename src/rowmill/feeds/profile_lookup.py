"""Add columns from a profile."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from rowmill.feeds.profiles import NAME, Profile, Profiles, Version
from rowmill.feeds.source import FeedSource
from rowmill.model import batches, conversion, schema, session, sql
from rowmill.model.digests import Digests
from rowmill.model.errors import Absent, CheckError, listed, unknown
from rowmill.model.key_texts import digested
from rowmill.model.keyed_tables import HIGH, look_up
from rowmill.model.memory import Memory, Stateful
from rowmill.model.operations import Scope
from rowmill.model.query import Query, StepContext
from rowmill.model.step import Input, Ports, Transform, step
from rowmill.steps.keys import Key, pairs_of
from rowmill.steps.lookup import Missing, Take, handle_misses, taken_columns
from rowmill.steps.operands import column_of, column_or_value


@step
class LookupProfile(Transform):
    """Add columns from a profile: a keyed table in a feed's state, which may change as it runs.

    `rowmill state load` replaces or changes a profile. Each batch sees one version of it.

    >>> plans = Rows(phone=["555-01"], plan=["gold"])
    >>> show(Rows(phone=["555-01", "555-02"]) >> LookupProfile("plans", "phone", table=plans))
    phone   plan
    555-01  gold
    555-02  null
    """

    profile: Annotated[str, Field(pattern=NAME)]
    """Its name."""
    key: Key
    """Columns that both have, or a mapping from columns or expressions to the profile's."""
    _: KW_ONLY
    table: Input | None = None
    """A stream that replaces the profile when the feed starts, if its rows have changed."""
    take: Take | None = None
    """The columns to add, or a mapping of them to new names. By default all but the key."""
    missing: Missing = "keep"
    """What becomes of a row with no match. If kept, its new columns are null."""

    def validate(self) -> None:
        if not self.key:
            raise CheckError("`key` names no column")

    def query(self, rows: Query) -> Ports:
        version = self._seeded(rows.context) if self.table else self._stored(rows.context)
        pairs = pairs_of(self.key).items()
        given = {schema.find(theirs, version.key): mine for mine, theirs in pairs}
        if set(given) != set(version.key):
            raise CheckError(f"the key of the profile {self.profile} is {listed(version.key)}")
        taken = taken_columns(rows, version.types, self.take, version.key)
        keys, shown = {}, {}
        for name in version.key:
            rows, shown[given[name]] = column_or_value(rows, given[name])
            keys[held := rows.context.hidden("key")] = kind = version.types[name]
            rows = rows.compute({held: _as_key(rows, shown[given[name]], given[name], name, kind)})
        (rows, digest), found = digested(rows, keys), rows.context.hidden("found")
        adds = {new: version.types[old] for new, old in taken.items()} | {found: schema.BOOLEAN}
        finder = _Finder(self.profile, version, digest, taken, found)
        rows = rows.apply(finder, [digest], adds)
        complaint = f"{sql.literal(f'{self.profile} has no ')} || {sql.described(shown)}"
        return handle_misses(rows, found, self.missing, complaint)

    def _seeded(self, context: StepContext) -> Version:
        table, serving = context.input(self.table), context.run.memo.found(Profiles)
        key = [column_of(table, name) for name in pairs_of(self.key).values()]
        types = {n: schema.TEXT if t == schema.NOTHING else t for n, t in table.columns.items()}
        rows = session.conformed(context.fetch(table.only({name: name for name in types})), types)
        if not serving:
            return Version.of(rows, types, key)
        serving.seed(self.profile, rows, types, key)
        return self._stored(context)

    def _stored(self, context: StepContext) -> Version:
        serving: Profiles | None = context.run.memo.found(Profiles)
        if serving and (used := serving.current().get(self.profile)):
            return used
        source: FeedSource | None = context.run.memo.found(FeedSource)
        if source is None:
            raise CheckError("outside a feed there is no stored profile; give a `table`")
        state = Path(source.profiles or source.state_folder(context.run))
        if not (version := Profile(state / "profiles", self.profile).newest()):
            others = [each.name for each in state.glob("profiles/*")]
            raise Absent(
                f"{state} has {unknown('profile', self.profile, others)}\ngive a `table`, or make "
                f"it with: rowmill state load {state} {self.profile} FILE --key COLUMN"
            )
        if serving:
            serving.use(self.profile, version)
        return version


def _as_key(rows: Query, column: str, mine: str, theirs: str, kind: str) -> str:
    """SQL for a value in the type of the profile's key, or null if that cannot hold it."""
    own = rows.types[column]
    schema.common_type([(f"the key {mine}", own), (f"the profile's {theirs}", kind)])
    return conversion.convert(sql.name(column), own, conversion.column(schema.type_name(kind)))


@dataclass
class _Finder(Stateful):
    name: str
    planned: Version
    digest: str
    taken: Mapping[str, str]
    found: str
    scope = Scope.ROW
    essential = False

    def advance(self, batch: pa.Table, memory: Memory) -> pa.Table:
        version = memory.profiles.get(self.name, self.planned)
        types = {HIGH: schema.INTEGER, **{old: version.types[old] for old in self.taken.values()}}
        rows = look_up([version.run], Digests.of(batch[self.digest]), session.arrow_schema(types))
        columns = {new: rows[old] for new, old in self.taken.items()}
        columns[self.found] = pc.equal(rows[HIGH], rows[HIGH])  # True, or else null.
        return batches.put(batch, columns)
