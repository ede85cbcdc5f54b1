"""The functions of a tAggregateRow, whose arithmetic depends on the types of both its columns."""

from dataclasses import dataclass, replace

from rowmill.importers.java import conversions
from rowmill.importers.java.conversions import as_text, dereferenced, to_string
from rowmill.importers.java.values import (
    DECIMAL,
    DOUBLE,
    FLOAT,
    FLOATING,
    INT,
    LONG,
    NUMBERS,
    RANGES,
    STRING,
    WHOLE,
    Kind,
    Type,
    Value,
)
from rowmill.importers.talend.components.converting import converted
from rowmill.importers.talend.components.sorting import in_order
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable

_NUMBERS, _FRACTIONS = (*NUMBERS, Kind.DECIMAL), (*FLOATING, Kind.DECIMAL)
_USUAL_PLACES = 10
_EITHER = {"min": "least", "max": "greatest"}


@dataclass(frozen=True)
class Aggregate:
    node: Draft
    value: Value
    target: Column
    ignores_null: bool

    def of(self, function: str) -> Value | None:
        """None if the types do not suit it. Talend then warns, and leaves the column empty."""
        own, wanted = self.value.kind, self.target.type.kind
        are_numbers = own in _NUMBERS and wanted in _NUMBERS
        match function:
            case "count" | "distinct":
                return self._count(function == "distinct") if wanted in _NUMBERS else None
            case "sum" | "avg" | "std_dev":
                ways = {"sum": self._sum, "avg": self._mean, "std_dev": self._deviation}
                return ways[function]() if are_numbers else None
            case "min" | "max":
                suits = own is wanted and own not in (Kind.BYTES, Kind.BOOLEAN)
                return self._extreme(function) if suits else None
            case "first" | "last":
                return self._end(function) if own is wanted else None
            case "list":
                return self._list() if wanted is Kind.STRING else None
        raise Untranslatable(f"the function {function} is not supported")

    @property
    def _counts_nulls(self) -> bool:
        return self.value.may_be_null and not self.ignores_null

    @property
    def _skips_nulls(self) -> bool:
        return self.value.may_be_null and self.ignores_null

    @property
    def _operand(self) -> Value:
        """Where Java throws on a null that is not ignored."""
        return dereferenced(self.value) if self._counts_nulls else self.value

    @property
    def _rows(self) -> str:
        return f"count({self.value.sql if self._skips_nulls else '*'})"

    @property
    def _places(self) -> int:
        return max(int(self.target.attributes.get("precision") or 0), 0)

    @property
    def _is_financial(self) -> bool:
        has_fractions = {self.value.kind, self.target.type.kind} <= {*_FRACTIONS}
        return has_fractions and self.node.settings.flag("USE_FINANCIAL_PRECISION", default=True)

    def _result(self, sql: str, kind: Type, *, may_be_null: bool = False) -> Value:
        return converted(Value(sql, Type(kind.kind), never_null=not may_be_null), self.target.type)

    def _count(self, is_distinct: bool) -> Value:
        listed = f"[{self.value.sql}]" if self._counts_nulls else self.value.sql
        return self._result(f"count(distinct {listed})" if is_distinct else self._rows, INT)

    def _end(self, function: str) -> Value:
        value = self._operand if self.target.type.is_primitive else self.value
        kept = f" filter ({value} is not null)" * self._skips_nulls
        return self._result(f"{function}({value.sql}){kept}", value.type, may_be_null=bool(kept))

    def _extreme(self, function: str) -> Value:
        value, order = self.value, in_order(self.value)
        if value.kind is Kind.OBJECT:
            raise Untranslatable(f"the {function} of an Object is not supported")
        sql = f"{function}({value.sql})"
        if order != value:
            sql = f"arg_{function}({value.sql}, {order.sql})"
        elif self.target.type.is_primitive and self._skips_nulls:
            # If the first row is left out, Talend compares the others with the field's zero.
            zero = f"if(first({value.sql}) is null, {self.target.type.default.sql}, null)"
            return Value(f"{_EITHER[function]}({sql}, {zero})", self.target.type)
        return self._result(sql, value.type, may_be_null=value.may_be_null)

    def _list(self) -> Value:
        separator = as_text(self.node.value("LIST_DELIMITER", '","'))
        text = to_string(self.value) if self.ignores_null else as_text(self.value)
        joined = f"string_agg({text.sql}, {separator.sql})"
        return Value(f"coalesce({joined}, '')" if self._skips_nulls else joined, STRING)

    def _sum(self) -> Value:
        own, wanted = self.value.kind, self.target.type
        if self._is_financial or wanted.kind is Kind.DECIMAL:
            return self._result(self._exact_sum(), DECIMAL, may_be_null=self._skips_nulls)
        if wanted.kind in WHOLE and own not in WHOLE:
            raise Untranslatable(f"a sum of {own}s in a {wanted.kind} is not supported")
        if wanted.kind in WHOLE:
            total = self._whole_sum()
        elif wanted.kind is Kind.FLOAT:
            total = f"java_float_sum(list({self._floats(FLOAT if own in WHOLE else DOUBLE)}))"
        else:
            total = self._double_sum()
        if self._counts_nulls or (self._skips_nulls and wanted.is_primitive):
            total = f"coalesce({total}, 0)"
        return Value(total, wanted)

    def _whole_sum(self) -> str:
        kind, total = self.target.type.kind, f"sum({self.value.sql})"
        if not self.node.settings.flag("CHECK_TYPE_OVERFLOW"):
            return conversions.wrapped(Value(total, LONG, bounds=(-(2**96), 2**96)), kind).sql
        is_outside = "{} not between {} and {}".format(total, *RANGES[kind])
        return f"if({is_outside}, error('Type overflow'), sum({self._operand.sql}))"

    def _double_sum(self) -> str:
        """Floats are added in turn, since the last digits depend on their order."""
        if self.value.kind in WHOLE:
            return f"sum({self.value.sql})::double"
        return f"list_sum(list({self._floats(DOUBLE)}))"

    def _floats(self, kind: Type) -> str:
        if self.node.settings.flag("CHECK_ULP"):
            raise Untranslatable("the setting CHECK_ULP is not supported")
        value = self._operand if self.value.kind is Kind.DECIMAL else self.value
        return converted(value, replace(kind, is_primitive=False)).sql

    def _exact_sum(self, *, by_text: bool = False) -> str:
        by_text = by_text or self._is_financial
        value = self._operand
        digits = to_string(value) if by_text and value.kind in FLOATING else None
        places = self._places if self.target.type.kind is Kind.DECIMAL else 0
        listed = f"list({(digits or converted(value, DECIMAL)).sql})"
        return f"java_decimal_sum({listed}, {places})" if places else f"java_decimal_sum({listed})"

    def _mean(self) -> Value:
        """That of no rows is zero."""
        wanted = self.target.type.kind
        if self._is_financial or wanted in (Kind.DECIMAL, Kind.LONG):
            total = self._exact_sum(by_text=wanted is Kind.LONG)
            places = self._places or _USUAL_PLACES
            mean = f"java_decimal_divide({total}, {self._rows}::text, {places}, 'half_up')"
            return self._result(f"coalesce({mean}, '0')" if self._skips_nulls else mean, DECIMAL)
        mean = f"{self._double_sum()} / {self._rows}"
        return self._result(f"coalesce({mean}, 0)" if self.value.may_be_null else mean, DOUBLE)

    def _deviation(self) -> Value:
        numbers = converted(self._operand, Type(Kind.DOUBLE))
        sql = f"talend_deviation(list({numbers.sql}))"
        if self.target.type.kind is Kind.DECIMAL:
            sql = f"nullif({sql}, 'nan'::double)"
        return self._result(sql, DOUBLE)
