"""Steps that give a field a value: another field's, a constant, or one from a list."""

import math
import sys
from itertools import pairwise

from rowmill.dialects.kettle_values import Kind, Style
from rowmill.importers.kettle import operands
from rowmill.importers.kettle.draft import Draft, translates
from rowmill.importers.kettle.fields import KINDS, TEXT, Value
from rowmill.importers.kettle.operands import bare, call
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.variables import has_variables
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql


@translates("SetValueField", row_by_row=True)
def set_to_field(step: Draft) -> None:
    """`derive`"""
    values = {}
    for each in step.settings.each("fields/field"):
        name, other = (operands.field_name(step, each.text(tag)) for tag in ("name", "replaceby"))
        old, new = step.fields[name], step.fields[other]
        if old.kind and new.kind and old.kind is not new.kind:
            raise Untranslatable(
                f"{name} and {other} differ in type", "a field is not of the right type"
            )
        values[step.fields.name(name)] = Value(new.sql, old.style if old.kind else Style(new.kind))
    step.derive(values)


@translates("SetValueConstant", row_by_row=True)
def set_to_constant(step: Draft) -> None:
    """`derive`"""
    values, filled = {}, step.settings.flag("usevar")
    for each in step.settings.each("fields/field"):
        name, is_empty = step.fields.name(each.text("name")), each.flag("set_empty_string")
        field, text = step.fields[name], each.text("value") * (not is_empty)
        values[name] = operands.like_field(step, text, field, each.text("mask"), filled=filled)
        if is_empty and step.file.keeps_empty_text and field.kind in (Kind.STRING, None):
            values[name] = Value("''" if field.kind else f"kettle_as('', {field})", field.style)
    step.derive(values, error_code="SVC001")


@translates("ValueMapper", row_by_row=True)
def value_mapper(step: Draft) -> None:
    """`map_values`, or `derive` for other types than text"""
    mapping = _Mapping(step)
    if mapping.is_of_texts:
        mapping.add_list()
    else:
        step.derive({mapping.target: Value(mapping.cases(), mapping.style)})


class _Mapping:
    """Kettle compares a field as text, and keeps its type. Hop converts the list to the types."""

    def __init__(self, step: Draft) -> None:
        settings, self.step, self.is_hop = step.settings, step, step.file.is_hop
        self.source = step.fields.name(settings.text("field_to_use"))
        self.field, new = step.fields[self.source], settings.text("target_field")
        self.target = step.fields.unused(new) if new else self.source
        self.default = settings.text("non_match_default")
        self.keeps = settings.flag("keep_original_value_on_non_match", not (new or self.default))
        self.pairs = dict(map(self._pair, settings.each("fields/field")))
        if step.file.keeps_empty_text and None in self.pairs and not self.is_hop:
            self.pairs[""] = self.pairs[None]
        self.style = self.field.style
        kind = settings.choice("target_type", KINDS) or Kind.STRING
        if new or (self.is_hop and kind is not self.field.kind):
            longest = max(len(text or "") for text in (*self.pairs.values(), self.default))
            self.style = Style(kind, longest if longest and kind is Kind.STRING else -1)

    @staticmethod
    def _pair(entry: Settings) -> tuple[str | None, str | None]:
        entry.ignore("empty_string_equals_null")
        return entry.text("source_value") or None, entry.text("target_value") or None

    @property
    def is_of_texts(self) -> bool:
        texts = filter(None, (*self.pairs.values(), self.default))
        if self.is_hop and (self.field.kind is not Kind.STRING or any(map(has_variables, texts))):
            return False
        return self.style.kind is Kind.STRING and any(self.pairs.values())

    def add_list(self) -> None:
        step, column = self.step, self.source
        if self.field.kind is not Kind.STRING:
            column = self.target
            step.derive({column: Value(self._key(), TEXT)})
        options = {
            "column": column,
            "values": self.pairs,
            "into": self.target if column != self.target else None,
            "missing": None if self.keeps or self.default else "default",
            "default": None if self.keeps else self.default or None,
        }
        step.add("map_values", options, step.fields.plus({self.target: self.style}))

    def cases(self) -> str:
        key = self._key()
        tests = ["is null" if old is None else f"= {self._old(old)}" for old in self.pairs]
        results = map(self._new, self.pairs.values())
        branches = [f"when {key} {old} then {new}" for old, new in zip(tests, results, strict=True)]
        unlisted = self.field.to(self.style.kind) if self.keeps else self._new(self.default)
        return "\n".join(
            ["case", *branches, f"when {self.field} is not null then {unlisted}", "end"]
        )

    def _key(self) -> str:
        field = self.field
        if self.is_hop:
            return field.sql
        if field.kind in (Kind.INTEGER, Kind.NUMBER):
            return f"java_text({field})"
        return field.to(Kind.STRING).sql if field.kind else f"kettle_plain_text({field})"

    def _old(self, text: str) -> str:
        if not self.is_hop:
            return sql.literal(text)
        return bare(
            operands.like_field(
                self.step, text, Value(self.field.sql, Style(self.field.kind)), filled=False
            )
        )

    def _new(self, text: str | None) -> Value:
        like = Value(self.field.sql, Style(self.style.kind))
        return operands.like_field(self.step, text or "", like, filled=self.is_hop)


@translates("NumberRange", row_by_row=True)
def number_range(step: Draft) -> None:
    """`derive`"""
    settings = step.settings
    field = step.fields[settings.text("inputField")]
    number = field if field.kind is Kind.INTEGER else field.to(Kind.NUMBER)
    rules = [
        (
            _bound(rule, "lower_bound", -math.inf),
            _bound(rule, "upper_bound", math.inf),
            rule.text("value"),
        )
        for rule in settings.each("rules/rule")
    ]
    cases = [
        f"when {_within(number, *bounds)} then {sql.literal(text)}"
        for *bounds, text in rules
        if text
    ]
    fallback = operands.text_value(step, settings.text("fallBackValue"), filled=False)
    if any(first[1] > second[0] for first, second in pairwise(sorted(rules))):
        every = call("concat_ws", "','", "null", *(f"case {each} end" for each in cases))
        label = f"coalesce(nullif({every}, ''), {fallback})"
    else:
        label = "\n".join(["case", *cases, f"else {fallback}", "end"]) if cases else fallback.sql
    name = step.fields.unused(settings.text("outputField"))
    step.derive({name: Value(label, Style(Kind.STRING, 255))}, error_code="NumberRange001")


def _bound(rule: Settings, tag: str, unlimited: float) -> float:
    try:
        bound = float(rule.text(tag) or unlimited)
    except ValueError:
        raise Untranslatable(f"{tag} is not a number") from None
    return math.copysign(math.inf, bound) if abs(bound) == sys.float_info.max else bound


def _within(number: Value, lower: float, upper: float) -> str:
    tests = [
        f"{number} {operator} {repr(bound).removesuffix('.0')}"
        for operator, bound in ((">=", lower), ("<", upper))
        if math.isfinite(bound)
    ]
    return " and ".join(tests) or f"{number} is not null"
