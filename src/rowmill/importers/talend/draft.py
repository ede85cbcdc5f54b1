"""One node of a job, while it becomes steps of a flow, or tasks."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from rowmill.importers.drafting import Entry, Work, checked, content
from rowmill.importers.java import conversions
from rowmill.importers.java.values import INT, Type, Value
from rowmill.importers.marks import marked_names, quoted
from rowmill.importers.talend.items import ROWS, Column, Link, Style
from rowmill.importers.talend.reading import Reading
from rowmill.importers.talend.scope import NodeScope, Rows, carried_name
from rowmill.importers.talend.variables import CONTEXT, Provision, When, global_key
from rowmill.jobs.task import TASKS
from rowmill.model import templates
from rowmill.model.step import REJECTS, STEPS, Source


@dataclass(frozen=True)
class Stream:
    """On a link it has the columns of the link's schema, each held as its Java type says."""

    ref: str
    carried: tuple[str, ...] = ()
    """More columns, which a later node reads as `row1.id` or as a variable."""

    def port(self, name: str) -> "Stream":
        return replace(self, ref=f"{self.ref}.{name}")

    @property
    def rejects(self) -> "Stream":
        return self.port(REJECTS)


@dataclass(frozen=True)
class Repeat:
    """A loop that runs while a condition holds, with tasks before and after each turn."""

    condition: str
    before: list[Work] = field(default_factory=list)
    after: list[Work] = field(default_factory=list)


class Starved(Exception):
    """The node waits for rows, and no link brings any, so Talend never starts it."""


def work(kind: str, options: Mapping[str, Any], **beside: Any) -> Work:
    """A task. Options that are None or have their defaults are left out."""
    cls = TASKS[kind]
    return Work(kind, content(cls, {"variables": options} if kind == "set" else options), beside)


@dataclass
class Draft(Reading):
    """A translator reads `settings`, and adds steps, each of which reads the one before, or tasks.

    A switch that is on, and that it neither reads nor ignores, makes the node a gap.
    """

    incoming: dict[Link, Stream] = field(default_factory=dict)
    """The main rows first, or those of a tUnite in their order, and then lookups."""
    entries: list[Entry] = field(default_factory=list)
    routes: dict[Link, Stream] = field(default_factory=dict)
    tasks: list[Work] = field(default_factory=list)
    """They run before its flow, if it has one."""
    later: list[Work] = field(default_factory=list)
    """They run after its flow and its loop."""
    loop: Repeat | tuple[Stream, dict[str, Value]] | None = None
    drawn: list[tuple[object, str, str]] = field(default_factory=list)
    """The counter, step and stream of each call of Numeric.sequence, which has left a column."""
    names: Counter[str] = field(default_factory=Counter)
    own: dict[str, Value] = field(default_factory=dict)
    """The keys of the globalMap that are put for it alone, as for a lookup that is reloaded."""
    _stream: Stream | None = None

    # Links

    @property
    def has_input(self) -> bool:
        return any(link.style is not Style.LOOKUP for link in self.incoming)

    @property
    def input(self) -> Link:
        """The link of its main rows."""
        if not self.has_input:
            raise Starved
        return next(iter(self.incoming))

    @property
    def arriving(self) -> tuple[str, ...]:
        return self.incoming[self.input].carried if self.has_input else ()

    @property
    def rows(self) -> Rows:
        """For `java`: the main row, as it arrives."""
        fields = {each.name: each.value for each in self.input.columns}
        return {self.input.label: fields, "input_row": fields}

    def outputs(self, *connectors: str) -> list[Link]:
        """The row links that leave it, by these outputs if any are named."""
        links = self.job.process.out_of(self.node, *ROWS)
        return [each for each in links if each.connector in connectors or not connectors]

    def route(self, connector: str, stream: Stream) -> None:
        """Links of the output FLOW that have no route get `stream`. Any other is a gap."""
        self.routes.update(dict.fromkeys(self.outputs(connector), stream))

    def scope(self, rows: Rows | None = None) -> NodeScope:
        return NodeScope(self, rows, dict(self.own))

    # Steps

    @property
    def has_stream(self) -> bool:
        return self._stream is not None or self.has_input

    @property
    def stream(self) -> Stream:
        """The rows so far: at first, the main ones."""
        return self._stream or self.incoming[self.input]

    @stream.setter
    def stream(self, stream: Stream) -> None:
        self._stream = stream

    def add(self, kind: str, options: Mapping[str, Any], **beside: Any) -> Stream:
        """A step of rowmill's. Options that are None or have their defaults are left out."""
        source = None if issubclass(STEPS[kind], Source) else self.stream
        self._stream = self.branch(source, kind, options, **beside)
        return self._stream

    def branch(
        self, source: Stream | None, kind: str, options: Mapping[str, Any], **beside: Any
    ) -> Stream:
        """As `add`, for a step that reads another stream and leaves `stream` as it is."""
        entry = Entry(
            kind, checked(STEPS[kind], options), source.ref if source else None, beside=beside
        )
        self.entries.append(entry)
        return Stream(entry.ref, source.carried if source else ())

    def derive(self, values: Mapping[str, Value]) -> None:
        """Add or replace columns. Each value may use those before it."""
        if changed := {n: v.sql for n, v in values.items() if v.sql != quoted(n)}:
            self.add("derive", {"columns": changed})

    def select(self, names: Iterable[str]) -> None:
        """Carried columns stay."""
        if kept := list(dict.fromkeys([*names, *self.stream.carried])):
            self.add("select", {"columns": kept})

    def project(self, values: Mapping[str, Value]) -> None:
        """Have just these columns. Each value is of the row as it is now."""
        changed = [name for name, value in values.items() if value.sql != quoted(name)]
        if any(_names(values[b], a) for n, a in enumerate(changed) for b in changed[n + 1 :]):
            columns = {name: value.sql for name, value in values.items()}
            columns |= {name: quoted(name) for name in self.stream.carried}
            self.add("map", {"outputs": {"rows": {"columns": columns}}})
        else:
            self.derive(values)
            self.select(values)

    def conform(self, columns: list[Column] | None = None) -> None:
        """From the input's schema to another, by default its own. Talend copies by name."""
        columns, given = columns or self.node.columns, self.rows["input_row"]
        values = {
            each.name: conversions.assigned(given.get(each.name, each.type.default), each.type)
            for each in columns
        }
        if values and [(n, v.sql) for n, v in values.items()] != [
            (n, v.sql) for n, v in given.items()
        ]:
            self.project(values)

    def latest(self, column: str, value: Value, guard: str, before: Value) -> Value:
        """The value in the last row so far for which the guard held. It needs a column."""
        held = quoted(column)
        self.add("derive", {"columns": {column: f"if({guard}, [{value.sql}], null)"}})
        last = f"last({held}) filter ({held} is not null)"
        self.add("window", {"columns": {column: last}, "frame": "running"})
        return Value(f"coalesce({held}, [{before.sql}])[1]", value.type)

    def fresh(self, name: str) -> str:
        """A name that it has not given before."""
        self.names[name.lower()] += 1
        return name if (count := self.names[name.lower()]) == 1 else f"{name} {count}"

    def drop_rejects(self, stream: Stream | None = None, logged: Sequence[str] = ()) -> None:
        """Talend prints the error of such a row and goes on. Rejects that nothing reads fail."""
        columns = {"columns": list(logged)} if logged else {}
        self.branch((stream or self.stream).rejects, "log", {"message": "skipped", **columns})

    # Tasks

    def task(self, kind: str, options: Mapping[str, Any], **beside: Any) -> None:
        _append(self.tasks, work(kind, options, **beside))

    def connect(self, name: str, definition: Mapping[str, Any]) -> Any:
        """For a `connection` option. A definition sees only variables that a task has set."""
        for text in templates.each_text(dict(definition)):
            for each in (each for each in marked_names(text) if each in self.lets):
                self.task("set", {each: self.lets.pop(each)})
        return self.job.library.connect(name, definition)

    def after(self, kind: str, options: Mapping[str, Any], **beside: Any) -> None:
        _append(self.later, work(kind, options, **beside))

    def iterate(self, variables: Mapping[str, Value]) -> None:
        """Its iterate links fire for each row of `stream`, with these keys of the globalMap set."""
        self.loop = self.stream, {global_key(key): value for key, value in variables.items()}

    # Variables

    def key(self, suffix: str) -> str:
        """That of one of its own variables, such as NB_LINE, in the globalMap."""
        return f"{self.name}_{suffix}"

    def wants(self, suffix: str) -> bool:
        known, key = self.job.variables.known, self.key(suffix)
        return key in known.read or any(name == carried_name(key) for name, _ in known.carried)

    def provide(
        self, suffix: str, kind: Type, *, never_null: bool = True, when: When = When.SURELY
    ) -> str | None:
        """Undertake to set one of its own variables. Gives the name, if anything reads it."""
        variables, key = self.job.variables, self.key(suffix)
        is_read = variables.provide(Provision(key, self.name, kind, when, never_null))
        return variables.name(key) if is_read else None

    def publish(self, suffix: str, value: Value) -> None:
        """Set one of its own variables as it ends, if anything reads it."""
        if name := self.provide(suffix, value.type, never_null=not value.may_be_null):
            self.after("set", {name: value.sql})

    def count(self, suffix: str = "NB_LINE", stream: Stream | None = None) -> None:
        """As `publish`, for a number of rows. Sources and sinks have NB_LINE without asking."""
        if name := self.provide(suffix, INT):
            counted = self.branch(
                stream or self.stream, "group_by", {"columns": {name: "count(*)"}}
            )
            self.branch(counted, "set_variables", {})

    def put(
        self, key: str, value: Value, guard: str | None = None, *, each_row: bool = False
    ) -> None:
        """`globalMap.put`, once or for each row of `stream`, where the guard holds."""
        self._store(global_key(key), value, guard, each_row=each_row)

    def assign(
        self, name: str, value: Value, guard: str | None = None, *, each_row: bool = False
    ) -> None:
        """As `put`, for a variable of the context."""
        value = conversions.assigned(value, self.job.context(name).type)
        self._store(CONTEXT + name, value, guard, each_row=each_row)

    def _store(self, key: str, value: Value, guard: str | None, *, each_row: bool) -> None:
        variables = self.job.variables
        when = When.EACH_ROW if each_row else When.PERHAPS if guard else When.SURELY
        is_read = variables.provide(
            Provision(key, self.name, value.type, when, not value.may_be_null)
        )
        if each_row:
            self._carry(key, value, guard)
            if is_read or key.startswith(CONTEXT):
                self.keep_last(variables.name(key), value.sql, guard)
        elif guard:
            before = self._before(key, value.type)
            self.task("set", {variables.name(key): f"if({guard}, {value.sql}, {before.sql})"})
        else:
            self.task("set", {variables.name(key): value.sql})

    def _before(self, key: str, kind: Type) -> Value:
        if key.startswith(CONTEXT):
            return self.job.context(key.removeprefix(CONTEXT))
        return self.job.variables.value(key, kind, self.place)

    def _carry(self, key: str, value: Value, guard: str | None) -> None:
        column = carried_name(key)
        if all(name != column for name, _ in self.job.variables.known.carried):
            return
        if guard:
            value = self.latest(column, value, guard, self._before(key, value.type))
        self.derive({column: value})
        self.stream = replace(self.stream, carried=tuple(sorted({*self.stream.carried, column})))

    def keep_last(self, name: str, value: str, guard: str | None, **more: Any) -> None:
        """Set a variable from the last row for which the guard holds, if there is one."""
        rows = self.branch(self.stream, "filter", {"condition": guard}) if guard else self.stream
        last = self.branch(rows, "limit", {"count": 1, "last": True})
        self.branch(last, "set_variables", {"values": {name: value}, "if_empty": {}, **more})


def _names(value: Value, column: str) -> bool:
    return bool(re.search(rf"(?i)(?<![\w$]){re.escape(column)}(?!\w)", value.sql))


def _append(tasks: list[Work], new: Work) -> None:
    """Variables that are set one after another share a task."""
    last = tasks[-1] if tasks else None
    is_plain = last and last.kind == new.kind == "set" and not (last.beside or new.beside)
    if last and is_plain and not last.content.keys() & new.content.keys():
        last.content |= new.content
    else:
        tasks.append(new)


@dataclass(frozen=True)
class Translator:
    translate: Callable[[Draft], None]
    is_task: bool
    """Whether it adds tasks alone. If rows reach it, these run for each, and the rows pass on."""
    carries: bool
    """Whether each row that it gives comes of one main row, and keeps `Stream.carried`."""


TRANSLATORS: dict[str, Translator] = {}
F = TypeVar("F", bound=Callable[[Draft], None])


def component(*types: str, is_task: bool = False, carries: bool = False) -> Callable[[F], F]:
    """Register a function for these components. Its docstring is their line in the manual."""

    def register(function: F) -> F:
        TRANSLATORS.update(dict.fromkeys(types, Translator(function, is_task, carries or is_task)))
        return function

    return register
