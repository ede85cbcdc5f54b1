"""Profiles: keyed tables that all groups share, each version a Parquet file that never changes."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from rowmill.feeds.store import write_whole
from rowmill.model import batches, schema, session, sql
from rowmill.model.context import RunContext
from rowmill.model.digests import Digests, Segments
from rowmill.model.errors import CheckError, RunError
from rowmill.model.key_texts import digest_sql, key_text
from rowmill.model.keyed_tables import HIGH, LOW, Run, digests_of, newest, with_digests
from rowmill.model.session import Types

T = TypeVar("T")

NAME = r"^\w[\w.-]{0,63}$"
_KEPT_VERSIONS = 3
_ABOUT = b"rowmill"


@dataclass(frozen=True)
class Version:
    key: Sequence[str]
    types: Types
    run: Run
    seed: str | None = None
    """A digest of the rows that the feed itself last gave it."""
    number: int = 0

    @classmethod
    def of(
        cls, rows: pa.Table, types: Types, key: Sequence[str], *, last: bool = False
    ) -> "Version":
        """A key that comes twice is an error, unless its `last` row is to count."""
        for name in key:
            if rows[name].null_count:
                raise RunError(f"the key {name} is null in a row of the profile")
        digests = session.query(_select(digest_sql({n: types[n] for n in key}), types, key), rows)
        segments = Segments(Digests.of(digests[0]))
        if not (last or segments.is_first.all()):
            twice = rows.select(list(key)).slice(int(segments.order[segments.is_first.argmin()]), 1)
            shown = session.query(f"SELECT {sql.described({n: n for n in key})} FROM batch", twice)
            raise RunError(f"the profile would have {shown[0][0]} twice")
        kept = rows.take(batches.integers(segments.order[segments.lasts]))
        page = with_digests(segments.keys, {name: kept[name] for name in types})
        return cls(list(key), dict(types), Run([page] if len(page) else []))

    def rows(self) -> pa.Table:
        halves = {HIGH: schema.INTEGER, LOW: schema.INTEGER}
        return pa.Table.from_batches(
            self.run.pages, session.arrow_schema(halves | dict(self.types))
        )

    def upserted(self, rows: pa.Table) -> "Version":
        given = Version.of(rows, self.types, self.key, last=True)
        pages = newest([self.run, given.run], [HIGH, LOW, *self.types])
        return replace(self, run=Run(list(pages)))

    def without(self, keys: pa.Table) -> "Version":
        gone = Version.of(keys, {name: self.types[name] for name in self.key}, self.key, last=True)
        digests = digests_of(gone.rows())
        kept = (p.filter(batches.flags(digests.find(digests_of(p)) < 0)) for p in self.run.pages)
        return replace(self, run=Run(list(filter(len, kept))))


def _select(value: str, types: Types, names: Sequence[str]) -> str:
    return f"SELECT {value} FROM {session.restored({name: types[name] for name in names})}"


def content_digest(rows: pa.Table, types: Types, key: Sequence[str]) -> str:
    digest = hashlib.sha256(json.dumps([dict(types), list(key), len(rows)]).encode())
    for chunk in session.query(_select(key_text(types), types, list(types)), rows)[0].chunks:
        digest.update(batches.text_bytes(chunk))
    return digest.hexdigest()


class Profile:
    def __init__(self, profiles: Path, name: str) -> None:
        if not re.match(NAME, name):
            raise CheckError(
                f"a profile's name has only letters, digits, _, . and -, unlike {name!r}"
            )
        self.name, self.folder = name, profiles / name

    def numbers(self) -> list[int]:
        return sorted(int(file.stem) for file in self.folder.glob("[0-9]*.parquet"))

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06}.parquet"

    def key(self) -> Types | None:
        """The columns of the newest version's key. No row is read."""

        def read(file: Any, about: Mapping[str, Any], number: int) -> Types:
            return {name: about["types"][name] for name in about["key"]}

        return self._of_newest(read)

    def newest(self) -> Version | None:
        def read(file: Any, about: Mapping[str, Any], number: int) -> Version:
            kinds = {HIGH: schema.INTEGER, LOW: schema.INTEGER, **about["types"]}
            pages = session.conformed(file.read(), kinds).combine_chunks().to_batches()
            return Version(**about, run=Run(list(filter(len, pages))), number=number)

        return self._of_newest(read)

    def _of_newest(self, read: Callable[[Any, Mapping[str, Any], int], T]) -> T | None:
        import pyarrow.parquet

        while numbers := self.numbers():
            with (
                suppress(FileNotFoundError),
                pyarrow.parquet.ParquetFile(self._path(numbers[-1])) as file,
            ):
                return read(file, json.loads(file.schema_arrow.metadata[_ABOUT]), numbers[-1])
        return None

    @contextmanager
    def changing(self) -> Iterator[Version | None]:
        """Gives the newest version, and keeps others from adding one meanwhile."""
        import filelock

        self.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.folder / "lock"):
            yield self.newest()

    def add(self, version: Version) -> Version:
        import pyarrow.parquet

        numbers, data = self.numbers(), pa.BufferOutputStream()
        about = json.dumps({"key": version.key, "types": version.types, "seed": version.seed})
        rows = version.rows().replace_schema_metadata({_ABOUT: about})
        pyarrow.parquet.write_table(rows, data, use_dictionary=False, write_statistics=False)
        version = replace(version, number=max(numbers, default=0) + 1)
        write_whole(self._path(version.number), data.getvalue())
        for number in numbers[: 1 - _KEPT_VERSIONS]:
            self._path(number).unlink()
        return version


class Profiles:
    """Those that a running feed looks things up in."""

    def __init__(self, folder: Path, run: RunContext) -> None:
        self.folder, self.run = folder, run
        self._used: dict[str, Version] = {}
        self._seen: dict[str, int] = {}

    def seed(self, name: str, rows: pa.Table, types: Types, key: Sequence[str]) -> None:
        """Changes that an operator has made stand until the feed's own rows change."""
        profile, digest = Profile(self.folder, name), content_digest(rows, types, key)
        with profile.changing() as version:
            if version is None or version.seed != digest:
                version = profile.add(replace(Version.of(rows, types, key), seed=digest))
        self.use(name, version)

    def use(self, name: str, version: Version) -> None:
        self._used[name], self._seen[name] = version, version.number

    def current(self) -> Mapping[str, Version]:
        """The newest version of each that has the columns which the feed was planned with."""
        for name, used in list(self._used.items()):
            profile = Profile(self.folder, name)
            if max(profile.numbers(), default=0) > self._seen[name] and (found := profile.newest()):
                self._seen[name] = found.number
                if found.key == used.key and used.types.items() <= found.types.items():
                    self._used[name] = found
                else:
                    told = f"version {found.number} has other columns, and waits for a restart"
                    self.run.log("warning", f"profile {name}", told)
        return dict(self._used)
