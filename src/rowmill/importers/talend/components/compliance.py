"""tSchemaComplianceCheck."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rowmill.importers.java import methods
from rowmill.importers.java.conversions import to_string
from rowmill.importers.java.values import BOOLEAN, NUMBERS, STRING, Kind, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.converting import converted
from rowmill.importers.talend.components.shaping import send, shape
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.fields import TEXTS
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_FAULTS = "schema faults"
_WRONG_DATE = "wrong DATE pattern or wrong DATE data"


@component("tSchemaComplianceCheck", carries=True)
def schema_compliance_check(node: Draft) -> None:
    """`derive` and `filter`. Its rejects have Talend's codes and messages."""
    settings, given = node.settings, dict(node.rows["input_row"])
    settings.ignore("CUSTOMER", "EMPTY_IS_NULL", "SUB_STRING", "CHECK_STRING_BY_BYTE_LENGTH")
    settings.ignore("FAST_DATE_CHECK", "STRICT_DATE_CHECK", "IGNORE_TIMEZONE")
    checks = list(_checks(node))
    message = _joined(";", [text for each in checks if (text := each.message())])
    cut = {each.column.name: value for each in checks if (value := each.shortened())}
    node.derive({_FAULTS: Value(message or "null::text", STRING), **cut})
    kept = node.add("filter", {"condition": f"{quoted(_FAULTS)} is null"})
    node.entries[-1].name = node.name
    errors = {
        "errorCode": Value(f"talend_fault_code({quoted(_FAULTS)})", STRING),
        "errorMessage": Value(quoted(_FAULTS), STRING),
    }
    send(node, "REJECT", kept.port("otherwise"), given | errors, ())
    shape(node, node.node.columns, given, ())


def _checks(node: Draft) -> Iterator["_Check"]:
    """Each column is held to the one in its position."""
    settings, rules = node.settings, node.node.columns
    lines = settings.table("EMPTY_NULL_TABLE")
    empties = {each.get("SCHEMA_COLUMN") for each in lines if each.get("EMPTY_NULL") == "true"}
    are_all_empty = settings.flag("ALL_EMPTY_ARE_NULL", default=True)
    is_own = settings.flag("CHECK_ALL", default=True)
    if is_other := settings.flag("CHECK_ANOTHER"):
        rules = next((e.columns for e in node.node.schemas if e.connector == "OTHER"), rules)
    elif not is_own:
        rules = [_custom(*pair) for pair in zip(rules, settings.table("CHECKCOLS"), strict=False)]
    for column, rule in zip(node.input.columns, rules, strict=False):
        yield _Check(node, column, rule, are_all_empty or column.name in empties, is_other)


def _custom(column: Column, line: dict[str, str]) -> Column:
    attributes = {
        "type": f"id_{line.get('SELECTED_TYPE') or 'String'}",
        "pattern": line.get("DATEPATTERN", ""),
        "nullable": line.get("NULLABLE", ""),
        "length": column.attributes.get("length", "") if line.get("MAX_LENGTH") == "true" else "",
    }
    return Column(column.name, attributes)


def _joined(separator: str, texts: list[str]) -> str | None:
    """Those that are not null, or null if all are."""
    if len(texts) < 2:
        return next(iter(texts), None)
    return f"nullif(concat_ws('{separator}', {', '.join(texts)}), '')"


@dataclass(frozen=True)
class _Check:
    node: Draft
    column: Column
    rule: Column
    empty_is_null: bool
    is_by_another: bool
    """Whether it is the rule's type, and not the column's, that says what has a length."""

    def message(self) -> str | None:
        """SQL for what is wrong with the column, or null."""
        tests = {"empty or null": self._is_missing(), **self._of_type()}
        tests["exceed max length"] = None if self._cuts else self._is_long()
        faults = [f"if({test}, {sql.literal(text)}, null)" for text, test in tests.items() if test]
        joined = _joined("|", [*faults, *self._of_precision()])
        return joined and f"{sql.literal(f'{self.column.name}:')} || {joined}"

    def shortened(self) -> Value | None:
        if not (self._cuts and self._has_length):
            return None
        if self.column.type.kind is not Kind.STRING:
            raise Untranslatable(f"Talend cannot shorten a {self.column.type.kind}")
        return Value(f"java_left({self.column.value.sql}, {self._length})", STRING)

    @property
    def _sure(self) -> Value:
        """SQL that reads it gives null for a null."""
        return replace(self.column.value, never_null=True)

    @property
    def _cuts(self) -> bool:
        return self.node.settings.flag("SUB_STRING")

    @property
    def _length(self) -> int:
        return max(int(self.rule.attributes.get("length") or 0), 0)

    @property
    def _kind(self) -> Kind:
        return (self.rule if self.is_by_another else self.column).type.kind

    @property
    def _has_length(self) -> bool:
        return self._length > 0 and self._kind in (Kind.STRING, Kind.INT)

    def _is_missing(self) -> str | None:
        value = self.column.value
        if self.rule.is_nullable or not value.may_be_null:
            return None
        if self.empty_is_null and value.kind in TEXTS:
            return f"coalesce({to_string(value).sql}, '') = ''"
        return f"{value} is null"

    def _of_type(self) -> dict[str, str | None]:
        own, wanted = self.column.type.kind, self.rule.type.kind
        if wanted is Kind.DATE and not self.rule.pattern:
            return {"Date format not defined": "true"}
        if wanted is Kind.DATE and own is Kind.DATE:
            return {} if self.column.pattern == self.rule.pattern else {_WRONG_DATE: "true"}
        if wanted is Kind.DATE and own not in TEXTS:
            return {"The TYPE of inputting data is error. (one of OBJECT, STRING, DATE)": "true"}
        if own not in TEXTS or wanted in TEXTS:
            return {}
        text = to_string(self._sure)
        skips_empty = self.rule.is_nullable and self.empty_is_null
        is_tested = f"{text} <> ''" if skips_empty else f"{text} is not null"
        fault = _WRONG_DATE if wanted is Kind.DATE else "wrong type"
        return {fault: f"{is_tested} and {self._is_unreadable(text)}"}

    def _is_unreadable(self, text: Value) -> str:
        wanted, settings = self.rule.type, self.node.settings
        if wanted.kind is Kind.BOOLEAN:
            return f"{text} not in ('true', 'false')"
        if wanted.kind in (*NUMBERS, Kind.DECIMAL, Kind.CHAR):
            return f"try({converted(text, wanted).sql}) is null"
        if wanted.kind is not Kind.DATE:
            raise Untranslatable(f"checking text as a {wanted.kind} is not supported")
        mask = replace(self.node.java(self.rule.pattern, STRING), never_null=True)
        if settings.flag("FAST_DATE_CHECK"):
            given = [mask, text, constant(False, BOOLEAN)]
            return f"try({methods.call_static('TalendDate', 'parseDate', given).sql}) is null"
        if settings.flag("STRICT_DATE_CHECK"):
            return f"not {methods.call_static('TalendDate', 'isDateStrict', [text, mask])}"
        given = [text, mask, constant(settings.flag("IGNORE_TIMEZONE"), BOOLEAN)]
        return f"not {methods.call_static('TalendDate', 'isDate', given)}"

    def _is_long(self) -> str | None:
        if not self._has_length:
            return None
        text, settings = to_string(self._sure), self.node.settings
        if self._kind is Kind.STRING and settings.flag("CHECK_STRING_BY_BYTE_LENGTH"):
            charset = self.node.value("CHARSET")
            encoded = methods.call(text, "getBytes", [charset] * (charset.constant != ""))
            return f"octet_length({encoded.sql}) > {self._length}"
        return f"java_length({text.sql}) > {self._length}"

    def _of_precision(self) -> list[str]:
        places, value = int(self.rule.attributes.get("precision") or -1), self._sure
        if places < 0 or self._kind is not Kind.DECIMAL:
            return []
        digits = value if value.kind is Kind.DECIMAL else to_string(value)
        return [f"talend_precision_fault({digits.sql}, {self._length}, {places})"]
