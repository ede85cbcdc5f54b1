"""The methods that have no Python of their own, as a query for each call."""

from collections.abc import Sequence
from dataclasses import replace

from rowmill.importers.java import methods
from rowmill.importers.java.python import classes
from rowmill.importers.java.python.conversions import as_text, from_held, to_held
from rowmill.importers.java.python.module import Module, Names
from rowmill.importers.java.python.terms import Term, filled, literal, made, quoted
from rowmill.importers.java.values import Kind, Value, constant
from rowmill.importers.translated import Untranslatable

_NOW = "java_now()"


def call(
    owner: str | Term, name: str, arguments: Sequence[Term], module: Module, names: Names
) -> Term:
    given = [*([] if isinstance(owner, str) else [owner]), *arguments]
    given = [as_text(each) if "StringBuilder" in each.type.lineage() else each for each in given]
    shown = f"{owner if isinstance(owner, str) else owner.type.boxed}.{name}"
    values, varying = [], {}
    for number, term in enumerate(given, 1):
        kind = term.type.in_sql
        if kind is None or kind.kind in (Kind.OBJECT, Kind.DOCUMENT):
            kinds = ", ".join(str(each.type) for each in arguments)
            raise Untranslatable(f"the method {shown}({kinds}) is not supported")
        if term.constant is not None or kind.kind is Kind.NULL:
            values.append(constant(term.constant, kind))
        else:
            values.append(Value(f"x{number}", kind, never_null=not term.may_be_null))
            varying[f"x{number}"] = term
    if isinstance(owner, str):
        result = methods.call_static(owner, name, values)
    else:
        result = methods.call(values[0], name, values[1:])
    if (
        result.kind.startswith("new ") or not classes.of(result.type).in_sql
    ) and result.kind is not Kind.NULL:
        raise Untranslatable(f"the method {shown} is not supported here")
    if not varying and result.is_constant:
        return term_of(result)
    sql = result.sql
    listed = [f"{v.sql}={quoted(v.type.held_as)}" for v in values if v.sql in varying]
    if _NOW in sql:  # An expression has one time for all its rows.
        sql, listed = sql.replace(_NOW, "x0"), [*listed, 'x0="timestamp"']
        varying["x0"] = made("java.now()", classes.Of("Date"))
    code = f"java.Query({', '.join([quoted(sql), *listed])})"
    function = module.constant(shown.replace(".", "_"), code, names)
    tree = filled(f"{function}(rest)", rest=list(map(to_held, varying.values())))
    return from_held(Term(tree, classes.of(result.type), not result.may_be_null))


def term_of(value: Value) -> Term:
    """Of a value that is constant."""
    term = literal(value.constant, classes.of(value.type))
    return (
        replace(from_held(term), constant=None, parts=None) if value.kind is Kind.DECIMAL else term
    )
