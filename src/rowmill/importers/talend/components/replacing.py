"""Components that replace text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from rowmill.importers.java import methods
from rowmill.importers.java.arithmetic import concatenated
from rowmill.importers.java.conversions import as_text, assigned
from rowmill.importers.java.values import STRING, Kind, Value, constant
from rowmill.importers.marks import quoted
from rowmill.importers.talend.components.combining import lookup_of
from rowmill.importers.talend.components.shaping import column_of
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.translated import Untranslatable

_DEEPEST = 8


@dataclass(frozen=True)
class _Substitution:
    column: str
    search: Value
    replacement: Value
    is_regex: bool = True
    is_whole: bool = False
    minds_case: bool = True

    @property
    def is_nested(self) -> bool:
        """Whether its SQL names the text once, and nothing else of the row."""
        given = (self.search, self.replacement)
        return not self.is_whole and all(isinstance(each.constant, str) for each in given)

    def of(self, text: Value) -> Value:
        sure = replace(text, never_null=True)
        if self.search.constant is None:
            return Value(f"coalesce({text.sql}, {self.replacement.sql})", STRING)
        if self.is_whole or self.replacement.constant is None:
            compare = "equals" if self.minds_case else "equalsIgnoreCase"
            test = methods.call(sure, "matches" if self.is_regex else compare, [self.search])
            return Value(f"if({test.sql}, {self.replacement.sql}, {text.sql})", STRING)
        if self.is_regex:
            changed = methods.call(sure, "replaceAll", [self.search, self.replacement])
        elif self.minds_case or _has_no_letters(self.search):
            changed = methods.call(sure, "replace", [self.search, self.replacement])
        else:
            pattern = concatenated([constant("(?i)", STRING), _quoted(self.search, "Pattern")])
            replacement = _quoted(self.replacement, "Matcher")
            changed = methods.call(sure, "replaceAll", [pattern, replacement])
        return Value(changed.sql, STRING)


def _has_no_letters(text: Value) -> bool:
    return text.is_constant and not re.search("[A-Za-z]", text.constant)


def _quoted(text: Value, owner: str) -> Value:
    if text.is_constant:
        special = r"[\\^$.|?*+()\[\]{}]" if owner == "Pattern" else r"[\\$]"
        return constant(re.sub(special, r"\\\g<0>", text.constant), STRING)
    return methods.call_static(owner, "quote" if owner == "Pattern" else "quoteReplacement", [text])


@component("tReplace", carries=True)
def replacing(node: Draft) -> None:
    """`derive`."""
    node.count()
    waiting, depths = dict[str, Value](), dict[str, int]()
    for each in _substitutions(node):
        depth = depths.get(each.column, 0)
        are_fixed = each.search.is_constant and each.replacement.is_constant
        if not are_fixed or depth >= (_DEEPEST if each.is_nested else 1):
            node.derive(waiting)
            waiting, depths = {}, {}
        text = assigned(column_of(node.input, each.column).value, STRING)
        waiting[each.column] = each.of(waiting.get(each.column, text))
        depths[each.column] = depths.get(each.column, 0) + 1
        if not are_fixed:
            node.derive(waiting)
            waiting, depths = {}, {}
    node.derive(waiting)
    node.conform()


def _substitutions(node: Draft) -> Iterator[_Substitution]:
    """A line with no replacement does nothing."""
    settings = node.settings
    is_strict = settings.flag("STRICT_MATCH", default=True)
    for line in settings.table("SUBSTITUTIONS") if settings.flag("SIMPLE_MODE", True) else ():
        if line.get("REPLACE_STRING"):
            yield _simple(node, line, is_strict=is_strict)
    for line in settings.table("ADVANCED_SUBST") if settings.flag("ADVANCED_MODE") else ():
        if code := line.get("REPLACE_COLUMN"):
            search = node.java(line.get("SEARCH_COLUMN") or '""', STRING, node.rows)
            yield _Substitution(line.get("INPUT_COLUMN", ""), search, _text(node, code))


def _simple(node: Draft, line: Mapping[str, str], *, is_strict: bool) -> _Substitution:
    if line.get("USE_GLOB") == "true":
        raise Untranslatable("a glob is not supported")
    search = _text(node, line.get("SEARCH_PATTERN") or '""')
    given = line.get("INPUT_COLUMN", ""), search, _text(node, line["REPLACE_STRING"])
    is_whole, minds_case = line.get("WHOLE_WORD") == "true", line.get("CASE_SENSITIVE") == "true"
    if is_strict:
        return _Substitution(*given, is_regex=False, is_whole=is_whole, minds_case=minds_case)
    start, end = "(?i)" * (not minds_case) + "^" * is_whole, "$" * is_whole
    parts = [constant(start, STRING), search, constant(end, STRING)]
    return replace(_Substitution(*given), search=concatenated(parts) if start else search)


def _text(node: Draft, code: str) -> Value:
    """Only the word null stands for a null."""
    if code.strip() == "null":
        return constant(None, STRING)
    return as_text(node.java(code, rows=node.rows))


@component("tReplaceList", carries=True)
def replace_list(node: Draft) -> None:
    """`replace_from_list`, in the order of Talend's HashMap. A null becomes the word null."""
    link, settings, chosen = lookup_of(node), node.settings, dict[bool, list[str]]()
    search, replacement = (
        column_of(link, settings.text(f"LOOKUP_{each}_COLUMN").rpartition(".")[2])
        for each in ("SEARCH", "REPLACEMENT")
    )
    texts = {}
    for own, line in zip(node.node.columns, settings.table("COLUMN_OPTIONS"), strict=False):
        if line.get("REPLACE") == "true":
            column = column_of(node.input, own.name)
            if {each.type.kind for each in (column, search, replacement)} != {Kind.STRING}:
                raise Untranslatable("a list that replaces anything but text is not supported")
            chosen.setdefault(line.get("CASE_INSENSITIVE") == "true", []).append(own.name)
            texts[own.name] = as_text(column.value)
    node.count()
    node.derive(texts)
    if chosen:
        find, last = quoted(search.name), {"last one": f"last({replacement.value.sql})"}
        listed = node.branch(node.incoming[link], "group_by", {"by": search.name, "columns": last})
        listed = node.branch(listed, "window", {"columns": {"list size": "count(*)"}})
        listed = node.branch(listed, "sort", {"by": f'java_hash_order({find}, "list size")'})
    for ignores_case, names in chosen.items():
        pattern = "'(?i)' || " * ignores_case + f"java_not_null({find})"
        columns = {
            "find": f"java_pattern_for_re2({pattern})",
            "replacement": f'java_replacement_for_re2(java_not_null("last one"), {pattern})',
        }
        table = node.branch(listed, "map", {"outputs": {"rows": {"columns": columns}}})
        node.add("replace_from_list", {"table": table.ref, "columns": names, "regex": True})
    node.conform()
