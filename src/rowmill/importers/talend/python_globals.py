"""The globalMap and the context of a job, as the Python for one component reads and sets them.

A key that is written out is a variable of the job. Any other that the code computes is in one
map, which a variable holds, as one does for each object such as a HashMap.
"""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from rowmill.importers.java.python import classes, operators, through_sql
from rowmill.importers.java.python.classes import NULL, OBJECT, STRING, VOID, Of
from rowmill.importers.java.python.conversions import assigned, from_held, to_held
from rowmill.importers.java.python.terms import Place, Term, filled, literal, made
from rowmill.importers.java.values import Kind, Type, Value
from rowmill.importers.marks import parameter, quoted
from rowmill.importers.talend.items import ROWS, Node, Style
from rowmill.importers.talend.scope import NodeScope, ObjectNote, carried_name
from rowmill.importers.talend.variables import CONTEXT, Provision, When, global_key
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.draft import Draft

OTHERS = "globalMap.others"
SEQUENCES = "globalMap.sequences"
_NONE = literal(None, NULL)


class _Use(NamedTuple):
    """Of an object, by a node."""

    key: str
    node: str
    changes: bool
    is_per_row: bool


@dataclass
class Globals:
    draft: "Draft"
    scope: NodeScope
    is_per_row: bool
    changes_objects: bool
    """Whether the code may change an object that it has not made."""
    read: set[str] = field(default_factory=set)
    written: dict[str, Type] = field(default_factory=dict)
    objects: dict[str, bool] = field(default_factory=dict)
    """The keys of those that it uses, and whether it sets them."""
    counters: list[str] = field(default_factory=list)
    """The variables of the sequences that it draws on."""

    def __post_init__(self) -> None:
        self.variables = self.draft.job.variables
        self.known = self.variables.known

    def name(self, key: str) -> Term:
        return literal(self.variables.name(key), STRING)

    def sets(self) -> list[str]:
        keys = [*self.written, *(key for key, is_set in self.objects.items() if is_set)]
        return list(dict.fromkeys([*map(self.variables.name, keys), *self.counters]))

    def term(self, value: Value) -> Term:
        """Of a constant, a variable or a carried column."""
        if value.is_constant:
            return through_sql.term_of(value)
        plain = value.sql.removesuffix(f"::{value.type.held_as}")
        name = plain.removeprefix("$").strip('"')
        if plain not in (parameter(name), quoted(name)):
            raise Untranslatable(f"{value.sql} in Python is not supported")
        template = "variables[a]" if plain == parameter(name) else "input_row[a]"
        tree = filled(template, a=literal(name, STRING))
        return from_held(Term(tree, classes.of(value.type), not value.may_be_null))

    def _is_own(self, key: str) -> bool:
        """Whether this node sets it for each row, and so has its latest value."""
        return any(
            e.node == self.draft.name and e.when is When.EACH_ROW for e in self.known.of(key)
        )

    def context(self, name: str, is_assigned: bool) -> Place:
        key, value = CONTEXT + name, self.draft.job.context(name)
        target = filled("variables[a]", a=self.name(key))
        if is_assigned:
            self.written[key] = value.type
            self.variables.provide(Provision(key, self.draft.name, value.type, self._when))
        else:
            self.read.add(key)
            is_own = key in self.written or self._is_own(key)
            value = value if is_own else self.scope.name(("context", name)) or value
        return Place(replace(self.term(value), never_null=False), target, is_held=True)

    def call(self, method: str, arguments: Sequence[Term]) -> Term | None:
        match method, arguments:
            case "get", [key]:
                return self._get(key)
            case "containsKey", [key]:
                return operators.binary("!=", self._get(key), _NONE)
            case "getOrDefault", [key, default]:
                found, boxed = self._get(key), assigned(default, OBJECT)
                tree = filled("b if a is None else a", a=found, b=boxed)
                return Term(tree, found.type if found.type == default.type.boxed else OBJECT)
            case "put", [key, value]:
                return self._put(key, value)
            case "remove", [key]:
                return self._put(key, _NONE)
        return None

    def _get(self, key: Term) -> Term:
        if not isinstance(key.constant, str):
            return Term(filled("it.get(a)", it=self._map(key, None), a=key), OBJECT)
        return self.value(global_key(key.constant))

    def value(self, key: str) -> Term:
        self.read.add(key)
        self.variables.learning.read.add(key)
        term = Term(filled("variables.get(a)", a=self.name(key)), OBJECT)
        if ObjectNote(key) in self.known.notes:
            self.objects.setdefault(key, False)
            return term
        kinds = {each.type.kind for each in self.known.of(key)} - {Kind.NULL}
        cast = Type(min(kinds)) if kinds else None
        for kind in map(classes.of, map(Type, kinds)):
            if not kind.in_sql or (kind.name == classes.ARRAY and self.changes_objects):
                raise Untranslatable(
                    f"an expression has put a {kind} in {key}, which Python cannot take over",
                    "Python cannot take over an object from an expression",
                )
        if key not in self.written and not self._is_own(key):
            found = self.scope.global_value(key.removeprefix("globalMap."), cast)
            if carried_name("") in found.sql:
                return self.term(found)
        return from_held(replace(term, type=classes.of(cast))) if cast and len(kinds) == 1 else term

    def _put(self, key: Term, value: Term) -> Term:
        if isinstance(key.constant, str):
            own = global_key(key.constant)
            return made("variables[a] = b", VOID, a=self.name(own), b=self._stored(own, value))
        return made("it[a] = b", VOID, it=self._map(key, value), a=key, b=value)

    def _stored(self, key: str, value: Term) -> Term:
        if kind := _scalar(value.type):
            self.variables.provide(Provision(key, self.draft.name, kind, self._when))
            self.written[key] = kind if kind.kind is not Kind.NULL else self.written.get(key, kind)
            return to_held(value)
        self.variables.learning.notes.add(ObjectNote(key))
        self.objects[key] = True
        return value

    @property
    def _when(self) -> When:
        return When.EACH_ROW if self.is_per_row else When.PERHAPS

    def _map(self, key: Term, value: Term | None) -> Term:
        """For a computed key, which may be one of those that the job writes out elsewhere."""
        parts = [re.escape(p) if isinstance(p, str) else ".*" for p in key.parts or [key.tree]]
        nodes = tuple(f"{each.name}_" for each in self.draft.job.process.nodes)
        is_anything = all(part == ".*" for part in parts)
        named = {*self.known.read, *(each.key for each in self.known.provided)}
        named |= {note.key for note in self.known.notes if isinstance(note, ObjectNote)}
        keys = [
            each
            for each in sorted(named)
            if re.fullmatch("".join(parts), each, re.DOTALL)
            and not each.startswith((CONTEXT, "globalMap."))
            and not (each.startswith(nodes) and (value or is_anything))
        ]
        for each in keys:
            others = {e.type.kind for e in self.known.of(each) if e.node != self.draft.name}
            kind = value and _scalar(value.type)
            if value is None and "variables.get" not in str(self.value(each)):
                raise Untranslatable(f"a computed key that may be {each} is not supported here")
            if value and others <= {Kind.NULL, kind and kind.kind}:
                self._stored(each, value)
        self.objects[OTHERS] = self.objects.get(OTHERS, False) or value is not None
        names = ast.Dict(
            [literal(each, STRING).tree for each in keys], [self.name(each).tree for each in keys]
        )
        template = "java.GlobalMap(variables, a, b)" if keys else "java.GlobalMap(variables, a)"
        return made(template, Of("Map"), a=self.name(OTHERS), b=names)

    def settle(self) -> None:
        """Tell the other nodes what it uses, and refuse what depends on their pace."""
        uses = [
            _Use(key, self.draft.name, is_set or self.changes_objects, self.is_per_row)
            for key, is_set in self.objects.items()
        ]
        self.variables.learning.notes.update(uses)
        if self.is_per_row:
            self._refuse_races(uses)

    def _refuse_races(self, uses: list[_Use]) -> None:
        """Talend takes one row through all its components. Here each takes many at a time."""
        draft = self.draft
        part = {each.name for each in draft.job.wiring.parts[draft.node]} - {draft.name}
        later = {each.name for each in self._after(draft.node)}
        shared = [
            (key, each.node)
            for key in sorted({*self.read, *self.written})
            for each in self.known.of(key)
            if (key in self.read and each.node in later)
            or (key in self.written and each.node in part and each.when is When.EACH_ROW)
        ]
        shared += [
            (other.key, other.node)
            for other in sorted(each for each in self.known.notes if isinstance(each, _Use))
            for own in uses
            if own.key == other.key and (own.changes or other.changes)
            if other.node in later or (other.node in part and other.is_per_row)
        ]
        for key, node in shared:
            raise Untranslatable(
                f"it shares {key.removeprefix('globalMap.')} with {node} from row to row",
                "it shares a variable with another component from row to row",
            )

    def _after(self, node: Node, *, is_looping: bool = False) -> list[Node]:
        """The nodes that run for each of its rows, but only once its flow has ended."""
        from rowmill.importers.talend.components import translators

        found = []
        for link in self.draft.job.process.out_of(node, *ROWS, Style.ITERATE):
            known = translators().get(link.target.type)
            loops = is_looping or link.style is Style.ITERATE or bool(known and known.is_task)
            found += [link.target] * loops + self._after(link.target, is_looping=loops)
        return found

    def carried(self) -> dict[str, Type]:
        """The keys that it sets for each row, and that later nodes read as each row passes."""
        wanted = {column for column, _ in self.known.carried}
        return {key: kind for key, kind in self.written.items() if carried_name(key) in wanted}


def parameters(passed: Sequence[str], lines: Sequence[str]) -> str:
    """Those of a function with these lines."""
    uses_variables = any(re.search(r"\bvariables\b", line) for line in lines)
    return ", ".join([*passed, *["variables: rm.Variables"] * uses_variables])


def _scalar(kind: Of) -> Type | None:
    """The type by which expressions know a variable with such a value, if they can."""
    found = Type(Kind.NULL) if kind == NULL else kind.in_sql
    return None if kind == OBJECT or kind.name == classes.ARRAY else found
