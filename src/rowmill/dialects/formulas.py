"""A formula of Kettle's or of Hop's as an expression."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from rowmill.dialects import formula_functions
from rowmill.dialects.formula_forms import FORMS
from rowmill.dialects.formula_logic import LOGIC
from rowmill.dialects.formula_operators import operation
from rowmill.dialects.formula_syntax import Node, parse
from rowmill.dialects.formula_terms import (
    NUMERIC,
    Engine,
    Null,
    Term,
    Type,
    digits,
    each_case,
    printable,
)
from rowmill.dialects.kettle_values import (
    MOMENTS,
    NUMBERS,
    Kind,
    Style,
    as_its_kind,
    cast,
    converted,
    kind_of,
    print_mask,
    rounded_to,
)
from rowmill.model import schema, sql, syntax
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.errors import CheckError

_TYPES = {
    Kind.STRING: Type.TEXT,
    Kind.INTEGER: Type.WHOLE,
    Kind.NUMBER: Type.REAL,
    Kind.DATE: Type.MOMENT,
    Kind.BOOLEAN: Type.LOGICAL,
}
_KINDS = {each: kind for kind, each in _TYPES.items()}


@dataclass(frozen=True)
class Formula:
    text: str
    is_excel: bool
    blank_is_na: bool = False

    @property
    def fields(self) -> list[str]:
        """Those that it reads. A formula that is not supported raises."""
        tree = parse(self.text, self.is_excel)
        for name in tree.each("function"):
            self._function(name)
        return tree.each("field")

    def sql(self, field: Callable[[str], tuple[str, Kind | None]], target: Style) -> str:
        """`field` gives the SQL and the kind for a name."""
        engine = Engine(self.is_excel)

        def compiled(node: Node) -> Term:
            parts = [compiled(part) for part in node.parts]
            if node.kind == "operator":
                return operation(engine, node.value, *parts)
            if node.kind == "function":
                return replace(self._call(node.value, engine, parts), is_field=False)
            return self._field(*field(node.value)) if node.kind == "field" else self._constant(node)

        result = compiled(parse(self.text, self.is_excel))
        found = each_case(result, lambda each: _as_field(engine, each, target))
        is_loose = result.type is Type.NOTHING or target.kind is Kind.INTEGER
        return (
            cast(found.sql, target.type)
            if is_loose and not found.sql.endswith("::bigint")
            else found.sql
        )

    def _function(self, name: str) -> Callable[..., Term]:
        own = formula_functions.OF_EXCEL if self.is_excel else formula_functions.OF_LIBFORMULA
        known: dict[str, Callable[..., Term]] = {
            **formula_functions.COMMON,
            **LOGIC,
            **FORMS,
            **own,
        }
        if found := known.get(name):
            return found
        raise CheckError(f"the function {name} of a formula is not supported")

    def _call(self, name: str, engine: Engine, parts: list[Term]) -> Term:
        function = self._function(name)
        try:
            inspect.signature(function).bind(engine, *parts)
        except TypeError:
            raise CheckError(f"{name} does not take {len(parts)} arguments: {self.text}") from None
        return function(engine, *parts)

    def _field(self, value: str, kind: Kind | None) -> Term:
        null = Null.NA if self.blank_is_na else Null.BLANK
        if kind is Kind.BIG_NUMBER and not self.is_excel:
            shortest = rf"regexp_replace({cast(value, 'text')}, '(\.\d*[1-9])0+$|\.0+$', '\1')"
            return Term(shortest, Type.DIGITS, null, is_field=True)
        plain = {Kind.BIG_NUMBER: Kind.NUMBER, Kind.TIMESTAMP: Kind.DATE, Kind.BINARY: Kind.STRING}
        wanted = plain.get(kind, kind) if kind else Kind.STRING
        value = converted(value, Style(kind), wanted)
        return Term(value, _TYPES[wanted], null, is_field=True)

    def _constant(self, node: Node) -> Term:
        if node.kind == "text":
            return Term(sql.literal(node.value), Type.TEXT)
        if node.value.isdigit() and len(node.value) < 19:
            return Term(str(int(node.value)), Type.WHOLE)
        plain = f"{Decimal(node.value):f}"
        return Term(f"{plain}e0", Type.REAL) if self.is_excel else Term(f"'{plain}'", Type.DIGITS)


def _as_field(engine: Engine, term: Term, target: Style) -> Term:
    """libformula gives every number as a BigNumber, and POI numbers and dates as floats."""
    kind = Kind.DATE if target.kind in MOMENTS else target.kind
    assert kind
    if term.type is Type.NOTHING:
        return term
    if engine.is_excel and term.type in (*NUMERIC, Type.MOMENT) and kind in NUMBERS:
        term = engine.number(term)
    elif engine.is_excel and term.type in NUMERIC and kind is Kind.DATE:
        term = engine.moment(term)
    if term.type in NUMERIC and kind is Kind.STRING:
        mask = print_mask(Style(Kind.NUMBER if engine.is_excel else Kind.BIG_NUMBER))
        value = f"java_format({printable(term)}, '{mask}')"
    elif term.type in NUMERIC and kind is Kind.BIG_NUMBER:
        value = rounded_to(digits(term).sql, target.type)
    elif term.type in (Type.REAL, Type.DIGITS) and not engine.is_excel:
        real = engine.real(term).sql
        is_cut = kind is Kind.INTEGER
        value = (
            cast(f"trunc({real})", "integer")
            if is_cut
            else converted(real, Style(Kind.NUMBER), kind)
        )
    else:
        value = converted(
            term.sql, replace(target, kind=_KINDS[term.type], mask="", length=-1), kind
        )
    return Term(value, _TYPES.get(kind, Type.DIGITS), Null.NA)


def _expansion(formula: Formula, given: Argument, kind: Argument) -> str:
    def field(name: str) -> tuple[str, Kind | None]:
        column = Argument(syntax.parse(sql.name(schema.require(name, given.types))), given.types)
        return as_its_kind(column), kind_of(column.type)

    wanted = schema.parse_type(str(kind.constant)) if kind.is_constant else kind.type
    target = Style(kind_of(wanted) or Kind.STRING, precision=schema.scale_of(wanted) or -1)
    found = formula.sql(field, target)
    return found if kind.is_constant or target.kind is not Kind.STRING else f"nullif({found}, '')"


@built_in
def kettle_formula(formula: Argument, kind: Argument) -> str:
    """`kind` is the name of the result's type, or a column that has it and holds no empty text."""
    return _expansion(Formula(str(formula.constant), False), formula, kind)


@built_in
def hop_formula(formula: Argument, kind: Argument, null_is_na: Argument | None = None) -> str:
    is_na = bool(null_is_na and null_is_na.constant)
    return _expansion(Formula(str(formula.constant), True, is_na), formula, kind)
