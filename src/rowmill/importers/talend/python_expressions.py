"""An expression that SQL cannot say, as a Python function of the columns that it reads."""

from dataclasses import dataclass, field

from rowmill.importers.java import syntax
from rowmill.importers.java.python import classes, reading
from rowmill.importers.java.python.conversions import from_held, to_held
from rowmill.importers.java.python.expressions import Expressions
from rowmill.importers.java.python.module import Names
from rowmill.importers.java.python.static_class import annotation
from rowmill.importers.java.python.terms import Term, filled
from rowmill.importers.java.values import Kind, Type, Value
from rowmill.importers.talend import routines
from rowmill.importers.talend.python_globals import Globals, parameters
from rowmill.importers.talend.python_scope import PythonScope
from rowmill.importers.talend.scope import NodeScope
from rowmill.importers.translated import Untranslatable


@dataclass
class _Passed(Globals):
    """What the rows have is passed in."""

    names: Names = field(default_factory=Names)
    passed: dict[str, str] = field(default_factory=dict)
    """The parameter for each expression."""

    def term(self, value: Value) -> Term:
        if value.is_constant:
            return super().term(value)
        if not (kind := classes.of(value.type)).in_sql or value.kind is Kind.OBJECT:
            raise Untranslatable(f"a {value.kind} in Python is not supported")
        if value.sql not in self.passed:
            self.passed[value.sql] = self.names.fresh(value.sql.split("::")[0].strip('$"')[:30])
        return from_held(Term(filled(self.passed[value.sql]), kind, not value.may_be_null))


def value(scope: NodeScope, code: str, wanted: Type | None) -> Value:
    """Such a function may be called in any order, so the expression must change nothing."""
    draft, module, node = scope.draft, scope.draft.job.python, syntax.expression(code)
    if reading.acts(node):
        raise syntax.unsupported(node, "an expression that changes something")
    names = module.local_names("variables")
    state = _Passed(draft, scope, scope.rows is not None, changes_objects=False, names=names)
    around = PythonScope(draft, state, module, names)
    typed = classes.of(wanted) if wanted and wanted.kind is not Kind.OBJECT else None
    term = Expressions(around, module, names).term(node, typed)
    if not (kind := term.type.in_sql) or kind.kind in (Kind.OBJECT, Kind.NULL) or state.written:
        raise syntax.unsupported(node, "an expression that gives an object")
    state.settle()
    lines = [f"return {to_held(term)}"]
    listed = parameters([f"{name}: object" for name in state.passed.values()], lines)
    result = annotation(classes.STRING if kind.held_as == "text" else term.type)
    name = module.define(f"{draft.name}_value", listed, lines, result)
    draft.job.functions[name] = draft.job.python_reference(name)
    return routines.called(name, list(state.passed), kind, never_null=not term.may_be_null)
