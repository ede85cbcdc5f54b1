"""What the Java of a node can name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rowmill.importers.java.values import LONG, STRING, Type, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend import routines, sequences, shared_locals
from rowmill.importers.talend.contexts import CONTEXT_NAME
from rowmill.importers.talend.items import ROWS, Link, Node
from rowmill.importers.talend.variables import CONTEXT, When, global_key, reference
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.draft import Draft

Rows = Mapping[str, Mapping[str, Value]]
"""The fields of each row, by what Java calls it."""
_PID = "left(uuid()::text, 6)"
_AT_START = {
    **dict.fromkeys(("pid", "rootPid", "fatherPid"), ("pid", _PID, STRING)),
    "startTime": ("startTime", "epoch_ms(now())", LONG),
}


@dataclass(frozen=True)
class ObjectNote:
    """Python puts an object such as a HashMap under this key of the globalMap."""

    key: str


def carried_name(key: str) -> str:
    """The column in which rows carry the value that a variable had as they passed."""
    return f"{key} now"


@dataclass
class NodeScope:
    draft: "Draft"
    rows: Rows | None = None
    """None for Java that runs once, and not for each row."""
    own: dict[str, Value] = field(default_factory=dict)
    """What the node's own Java has put in a variable so far, by key."""

    def name(self, parts: tuple[str, ...]) -> Value | None:
        if len(parts) == 1:
            return self._of_job(parts[0])
        owner, name = parts[0], parts[1]
        if len(parts) > 2:
            return routines.constant_of(self.draft.job, parts) if owner == "routines" else None
        if owner in (self.rows or {}):
            return _field((self.rows or {})[owner], owner, name)
        if owner == "context":
            return self._changing(CONTEXT + name, None) or self.draft.job.context(name)
        links = self.draft.job.process.links
        link = next((each for each in links if each.label == owner and each.style in ROWS), None)
        if link is None:
            return routines.constant_of(self.draft.job, parts)
        return self._of_earlier_row(link, name)

    def global_value(self, key: str, cast: Type | None) -> Value:
        key, job = global_key(key), self.draft.job
        if ObjectNote(key) in job.variables.known.notes:
            raise Untranslatable(
                f"{key} holds an object, and what this does with it is not supported",
                "an expression reads an object from the globalMap",
            )
        if changing := self._changing(key, cast):
            return changing
        value = job.variables.value(key, cast, self.draft.place)
        if not job.variables.known.of(key) and not job.variables.is_first_pass:
            self._refuse_if_of_component(key)
        return value

    def sequence(self, name: Value, start: Value, step: Value, guard: str | None) -> Value:
        return sequences.next_value(self, name, start, step, guard)

    def routine(
        self, owner: str, method: str, arguments: Sequence[Value], cast: Type | None
    ) -> Value:
        return routines.call(self.draft.job, owner, method, arguments, cast)

    def _of_job(self, name: str) -> Value | None:
        job = self.draft.job
        if name == CONTEXT_NAME:
            return job.context_name()
        if name in job.constants:
            return constant(job.constants[name], STRING)
        if local := shared_locals.visible(job.wiring, self.draft.node).get(name):
            return self._local(local)
        if name not in _AT_START:
            return None
        key, expression, kind = _AT_START[name]
        job.variables.initial[variable := job.variables.name(f"job.{key}")] = expression
        return reference(variable, kind, never_null=True)

    def _local(self, local: shared_locals.Local) -> Value:
        known, value = self.draft.job.variables.known, self.global_value(local.key, local.type)
        is_missing = not (known.of(local.key) or local.node.name in known.gaps)
        if is_missing and not self.draft.job.variables.is_first_pass:
            raise Untranslatable(f"a local of a {local.node.type} that is Python is not supported")
        return local.type.default if value.is_constant else replace(value, type=local.type)

    def _refuse_if_of_component(self, key: str) -> None:
        """Java would get null for any other key that nothing puts."""
        job = self.draft.job
        for node in job.process.nodes:
            suffix = key.removeprefix(f"{node.name}_")
            if suffix != key and node.name not in job.variables.known.gaps:
                raise Untranslatable(f"the variable {suffix} of {node.type} is not supported")

    def _changing(self, key: str, cast: Type | None) -> Value | None:
        """A variable that this node has set, or that the flow sets for each row."""
        draft, variables = self.draft, self.draft.job.variables
        if key in self.own:
            return self.own[key]
        flow = {each.name for each in draft.job.wiring.parts[draft.node]}
        setters = {e.node for e in variables.known.of(key) if e.when is When.EACH_ROW} & flow
        if self.rows is None or not setters:
            return self._of_turn(key, cast)
        if not setters <= {each.source.name for each in draft.job.wiring.upstream(draft.node)}:
            variables.learning.provided.update(variables.known.of(key))  # Or passes would differ.
            raise Untranslatable(
                f"it reads {key} as an earlier row has left it",
                "it reads a variable as an earlier row has left it",
            )
        return self._carried(carried_name(key), variables.type_of(key, cast) or STRING, draft.node)

    def _of_turn(self, key: str, cast: Type | None) -> Value | None:
        """One that the rows which a loop goes over have set on their way."""
        job = self.draft.job
        setters = {each.node for each in job.variables.known.of(key) if each.when is When.EACH_ROW}
        for loop in reversed(self.draft.place.loops):
            if setters & {each.source.name for each in job.wiring.upstream(loop)}:
                return self._carried(carried_name(key), job.variables.type_of(key, cast), loop)
        return None

    def _of_earlier_row(self, link: Link, name: str) -> Value:
        draft, wiring = self.draft, self.draft.job.wiring
        value = _field({each.name: each.value for each in link.columns}, link.label, name)
        readers = [draft.node] * (self.rows is not None) + list(reversed(draft.place.loops))
        for reader in readers:
            if link in wiring.upstream(reader) or (link.source is reader is not draft.node):
                return self._carried(f"{link.label}.{name}", value.type, reader)
        raise Untranslatable(
            f"it reads {link.label}.{name}, of a row that is not on its way",
            "it reads a row that is not on its way",
        )

    def _carried(self, column: str, kind: Type | None, reader: Node) -> Value:
        draft, variables = self.draft, self.draft.job.variables
        variables.learning.carried.add((column, reader.name))
        if reader in draft.place.loops:
            return reference(variables.name(column), kind or STRING)
        if (column, reader.name) in variables.known.carried and column not in draft.arriving:
            raise lost(column)
        return Value(quoted(column), kind or STRING)


def lost(column: str) -> Untranslatable:
    return Untranslatable(
        f"it reads {column.removesuffix(carried_name(''))} after a component that regroups rows",
        "it reads an earlier row after a component that regroups rows",
    )


def _field(fields: Mapping[str, Value], row: str, name: str) -> Value:
    if name not in fields:
        raise Untranslatable(f"{row} has no column {name}", "its Java names a missing column")
    return fields[name]
