"""What the Python for a component's Java can name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rowmill.importers.java.python import classes
from rowmill.importers.java.python.classes import INT, STRING, VOID, Of
from rowmill.importers.java.python.conversions import assigned, cast, from_held
from rowmill.importers.java.python.module import Module, Names
from rowmill.importers.java.python.terms import Place, Term, filled, literal, made
from rowmill.importers.java.values import OBJECT, Kind, Type
from rowmill.importers.talend import routines, sequences, shared_locals
from rowmill.importers.talend.items import Column
from rowmill.importers.talend.python_globals import SEQUENCES, Globals
from rowmill.importers.translated import Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.draft import Draft

INPUT, OUTPUT = "input_row", "output_row"


def type_of(column: Column) -> Of:
    """A column of objects holds text."""
    return classes.of(Type(Kind.STRING) if column.type.kind is Kind.OBJECT else column.type)


@dataclass
class PythonScope:
    draft: "Draft"
    globals: Globals
    module: Module
    names: Names
    rows: dict[str, tuple[str, list[Column]]] = field(default_factory=dict)
    """By what Java calls it: what Python does, and its columns."""
    read: set[str] = field(default_factory=set)
    """The columns of the output whose values it reads."""
    assigned: set[str] = field(default_factory=set)

    def place(self, parts: tuple[str, ...], is_assigned: bool) -> Place | None:
        if len(parts) == 2 and parts[0] in self.rows:
            return self._column(*parts, is_assigned)
        if len(parts) == 2 and parts[0] == "context":
            return self.globals.context(parts[1], is_assigned)
        locals_ = shared_locals.visible(self.draft.job.wiring, self.draft.node)
        if (local := locals_.get(".".join(parts))) and local.type == OBJECT:
            return Place(cast(self.globals.value(local.key), classes.named(local.type_name)))
        value = self.globals.scope.name(parts)
        return Place(self.globals.term(value)) if value else None

    def _column(self, row: str, name: str, is_assigned: bool) -> Place:
        own, columns = self.rows[row]
        if not (column := next((each for each in columns if each.name == name), None)):
            raise Untranslatable(f"{row} has no column {name}", "its Java names a missing column")
        if own == OUTPUT:
            (self.assigned if is_assigned else self.read).add(name)
        elif is_assigned and self._is_read_elsewhere(name):
            raise Untranslatable("a change to a row that others read is not supported")
        tree = filled(f"{own}[a]", a=literal(name, STRING))
        return Place(from_held(Term(tree, type_of(column))), tree, is_held=True)

    def _is_read_elsewhere(self, name: str) -> bool:
        carried = {column for column, _ in self.draft.job.variables.known.carried}
        return f"{self.draft.input.label}.{name}" in carried

    def call(self, owner: str, name: str, arguments: Sequence[Term]) -> Term | None:
        match owner, name, arguments:
            case "globalMap", _, _:
                return self.globals.call(name, arguments)
            case "context", "getProperty", [Term(constant=str(key))]:
                value = self.globals.context(key, is_assigned=False).value
                return value if value.type == STRING else None
            case "context", "synchronizeContext", []:
                return made("pass", VOID)
            case "Numeric", "sequence", [key, start, step]:
                return self._next_value(key, assigned(start, INT), assigned(step, INT))
        caller = routines.Caller(self.draft.job.python_path, self.module, self.names)
        return routines.call_from_python(self.draft.job, caller, owner, name, arguments)

    def _next_value(self, key: Term, start: Term, step: Term) -> Term:
        if variable := sequences.for_python(self.draft, key.constant):
            self.globals.counters.append(variable)
            store, key = filled("variables"), literal(variable, STRING)
        else:
            self.globals.objects[SEQUENCES] = True
            store = filled("java.GlobalMap(variables, a)", a=self.globals.name(SEQUENCES))
        return made("java.sequence(it, key, a, b)", INT, it=store, key=key, a=start, b=step)
