"""The commands under `rowmill state`. All of them work whether the feed is running or not."""

import shutil
import sys
import uuid
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from rowmill import api
from rowmill.cli import previewing
from rowmill.cli.arguments import Env, Several, named_values
from rowmill.cli.feeds import State, state_folder
from rowmill.connectors.databases.reading import ReadDatabase
from rowmill.connectors.definitions import Read, file_step, format_of
from rowmill.engine.collecting import Collected
from rowmill.model import schema, sql
from rowmill.model.errors import Absent, ParamError, RunError, counted, unknown
from rowmill.model.step import Stream
from rowmill.steps.columns import Cast, Select

if TYPE_CHECKING:
    from rowmill.feeds.held import Lot
    from rowmill.feeds.store import StateFolder, Store

app = App(name="state", help="Look into a feed's state, or change it.", version_flags=[])
Json = Annotated[bool, Parameter(help="Print JSON Lines.")]
Step = Annotated[str | None, Parameter(help="Only the rejects of this step.")]
Input = Annotated[str | None, Parameter(help="Only those from the file or partition of this name.")]


def _say(text: str) -> None:
    print(text, file=sys.stderr)


@app.command(sort_key=1)
def query(state: State, sql: str | None = None, /, *, json: Json = False, env: Env = None) -> None:
    """Run SQL over the ledger, the rejects, the profiles and the steps' state.

    Args:
        sql: The query. Without one, the tables are listed.
    """
    from rowmill.feeds import querying

    with state_folder(state, env) as folder:
        if not (names := querying.table_names(folder)):
            raise Absent(f"no feed has kept its state in {folder.path}")
        if sql is None:
            print("\n".join(names))
            return
        rows = Collected.of(querying.query(folder, sql))
    previewing.print_rows(rows, json=json)


@app.command(sort_key=2)
def ledger(state: State, /, *, json: Json = False, env: Env = None) -> None:
    """Show what became of the records of each file or partition."""
    query(
        state,
        'SELECT * EXCLUDE (position, profiles) FROM ledger ORDER BY arrived, input, "group"',
        json=json,
        env=env,
    )


@app.command(sort_key=3)
def rejects(
    state: State, /, *, step: Step = None, input: Input = None, json: Json = False, env: Env = None
) -> None:
    """Show the rejects that are held."""
    tests = [f"{n} = {sql.literal(v)}" for n, v in {"step": step, "input": input}.items() if v]
    query(state, f"FROM rejects WHERE {' AND '.join(tests) or 'true'}", json=json, env=env)


def _with_rejects(
    folder: "StateFolder",
    step: str | None,
    name: str | None,
    do: Callable[["Store", list["Lot"]], object],
) -> int:
    """Gives the number of the rejects that were chosen."""
    from rowmill.feeds import held

    every, count = [lot for store in folder.stores().values() for lot in held.lots(store)], 0
    if step and step not in (known := sorted({lot.step for lot in every})):
        raise ParamError(f"among the rejects there is {unknown('step', step, known)}")
    if name and name not in (known := sorted({lot.name for lot in every})):
        raise ParamError(f"among the rejects there is {unknown('input', name, known)}")
    for store in folder.stores().values():
        with store.transaction():
            lots = [
                e for e in held.lots(store) if step in (None, e.step) and name in (None, e.name)
            ]
            do(store, lots)
        count += sum(lot.count for lot in lots)
    return count


def _ring(folder: "StateFolder") -> str:
    """Has the feed look at what is wanted of it, and says when it will."""
    for store in folder.stores().values():
        store.ring()
    is_running = any(store.is_served() for store in folder.stores().values())
    return "the feed will see to it now" if is_running else "the feed will see to it when it starts"


@app.command(sort_key=4)
def resubmit(state: State, /, *, step: Step = None, input: Input = None, env: Env = None) -> None:
    """Have rejects enter the feed again, each at the step that rejected it."""
    from rowmill.feeds import held

    with state_folder(state, env) as folder:
        count = _with_rejects(folder, step, input, held.resubmit)
        _say(f"{counted(count, 'reject')} resubmitted" + (f"; {_ring(folder)}" if count else ""))


@app.command(sort_key=5)
def discard(state: State, /, *, step: Step = None, input: Input = None, env: Env = None) -> None:
    """Delete rejects that are held. It takes --step or --input."""
    if not (step or input):
        raise ParamError("say which rejects to delete, with --step or --input")
    from rowmill.feeds import held

    with state_folder(state, env) as folder:
        count = _with_rejects(folder, step, input, held.discard)
    _say(f"{counted(count, 'reject')} discarded")


@app.command(sort_key=6)
def force(state: State, file: Path, /, *, env: Env = None) -> None:
    """Have a file read though one of its name was read before. What that did is not undone.

    Args:
        file: The corrected file. It is copied into the watched folder.
    """
    with state_folder(state, env) as folder:
        if not (about := folder.description).inbox:
            raise ParamError(f"{about.name} watches no folder")
        if not file.is_file():
            raise Absent(f"no file {str(file)!r}")
        target, pattern = Path(about.inbox).with_name(file.name), Path(about.inbox).name
        if not (fnmatchcase(file.name, pattern) and about.grouping.readers(file.name)):
            raise ParamError(f"{about.name} reads {pattern}, and has no use for {file.name}")
        if target.exists() and not target.samefile(file):
            raise RunError(f"{target} is there already, and has yet to be read")
        for group in about.grouping.readers(file.name):
            folder.store(group).put("orders", {"verb": "force", "name": file.name})
    if not target.exists():
        shutil.copyfile(file, target.with_name(f".{uuid.uuid4().hex}")).rename(target)
    if about.marker:
        target.with_name(target.name + about.marker).touch()
    _say(f"{target} will be read")


@app.command(sort_key=7)
def reset(state: State, step: str, /, *, group: Several = None, env: Env = None) -> None:
    """Have one step start afresh.

    Args:
        step: A stateful step; a sink, to carry on from its files as they are; or a source of
            messages, to forget its offsets.
        group: Only in this group. May be repeated.
    """
    with state_folder(state, env) as folder:
        names = folder.description.grouping.names
        for name in set(group or ()) - set(names):
            raise ParamError(unknown("group", name, names))
        stores = [folder.store(name) for name in group or names]
        known = {name for store in stores for (name,) in store.rows("SELECT name FROM steps")}
        if step not in known:
            raise ParamError(f"the state has {unknown('step', step, sorted(known))}")
        for store in stores:
            store.put("orders", {"verb": "reset", "name": step})
        _say(f"{step} is to be reset; {_ring(folder)}")


@app.command(sort_key=8)
def load(
    state: State,
    profile: str,
    file: str | None = None,
    /,
    *,
    mode: Literal["replace", "upsert", "delete"] = "replace",
    sql: str | None = None,
    connection: str | None = None,
    key: Several = None,
    column: Several = None,
    env: Env = None,
) -> None:
    """Replace a profile, or add, change or delete some of its rows.

    Args:
        profile: Its name.
        file: A data file, or the name of a file that the project defines.
        mode: To delete, the rows need only the key.
        sql: A query that gives the rows, in place of a file.
        connection: The database for that query: a URL, or a connection of the project.
        key: To make a profile, or give it other columns: a column of its key. May be repeated.
        column: With --key, the type of a column, such as id=text. May be repeated.
    """
    from rowmill.feeds.profiles import Profile, Version

    if bool(file) == bool(sql) or bool(sql) != bool(connection):
        raise ParamError("give a file, or else --sql and --connection")
    if (key and mode != "replace") or (column and not key):
        raise ParamError("--key is for the mode replace, and --column goes with it")
    with state_folder(state, env) as folder:
        stored = Profile(folder.profiles, profile)
        if not (key or stored.numbers()):
            others = [each.name for each in folder.profiles.glob("*/")]
            raise Absent(f"there is {unknown('profile', profile, others)}\n--key makes one")
        if not folder.path.exists():
            _say(f"{folder.path} is a new state folder")
    with stored.changing() as was:
        types = named_values(column)
        if was and not key:
            wanted = was.key if mode == "delete" else was.types
            types = {name: schema.type_name(was.types[name]) for name in wanted}
        source = ReadDatabase(connection, sql) if connection else _file(file or "", types)
        stream = source >> Cast(types)
        found = _rows(stream if key else stream >> Select(list(types)), env)
        if was and mode != "replace":
            version = was.upserted(found.table) if mode == "upsert" else was.without(found.table)
        else:
            names = [schema.require(name, found.types) for name in key or (was.key if was else ())]
            version = Version.of(found.table, found.types, names)
        version = stored.add(replace(version, seed=was.seed if was else None))
    earlier = f"; it had {len(was.run):,}" if was else ""
    _say(f"{profile} has {counted(len(version.run), 'row')} in version {version.number}{earlier}")


def _file(file: str, types: dict[str, str]) -> Any:
    """Text is read in the profile's types, so that 007 stays what it is."""
    if format_of(file) in (None, "parquet"):
        return Read(file)
    return file_step("read", {"path": file, "columns": types})


def _rows(stream: Stream, env: str | None) -> Collected:
    with previewing.without_steps():
        return api.Launch(stream, env=env).rows([None])[0]
