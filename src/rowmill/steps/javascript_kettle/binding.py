"""Which columns the scripts of Kettle's JavaScript step see, and which they make."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rowmill.model import schema
from rowmill.model.errors import CheckError
from rowmill.model.session import Types
from rowmill.steps.javascript_kettle import syntax
from rowmill.steps.javascript_kettle.catalogue import catalogue
from rowmill.steps.javascript_kettle.names import Names, never_null
from rowmill.steps.javascript_source import Binding, Scripts

_WHOLE_ROW = {"row", "rowMeta", "getInputRowMeta", "getOutputRowMeta", "createRowCopy", "putRow"}
_KINDS = "String|Integer|Number|BigNumber|Date|Timestamp|Boolean|Binary"
_FIELD_TYPE = re.compile(rf"({_KINDS})(?:\((\d+)(?:, ?(\d+))?\))?")
_SURE_DIGITS, _LONG_DIGITS = 15, 18


def field_type(text: str) -> dict[str, object]:
    if not (found := _FIELD_TYPE.fullmatch(text)):
        raise CheckError(f"{text!r} is no type of Kettle's, such as Date or Number(9,2)")
    return {"kind": found[1], "length": int(found[2] or -1), "precision": int(found[3] or -1)}


def kind_of(column_type: str) -> str:
    """What Kettle makes of a database's column of this type."""
    if digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", column_type):
        if digits[2] == "0" and int(digits[1]) <= _LONG_DIGITS:
            return "Integer"
        return "Number" if int(digits[1]) <= _SURE_DIGITS else "BigNumber"
    if schema.is_number(column_type):
        return "Integer" if schema.is_integer(column_type) else "Number"
    if schema.family(column_type) in ("local time", "instant"):
        return "Timestamp"
    return {schema.BOOLEAN: "Boolean", "BLOB": "Binary"}.get(column_type, "String")


@dataclass(frozen=True)
class KettleScripts:
    scripts: Scripts
    """As they were written."""
    tabs: Mapping[str, str]
    field_types: Mapping[str, str]
    is_compatible: bool

    def bind(
        self, columns: Types, adds: Types, variables: Mapping[str, str], replaces: Iterable[str]
    ) -> Binding:
        texts = {role: syntax.standard(text) for role, text in self.scripts.texts.items()}
        tabs = {name: syntax.standard(text) for name, text in self.tabs.items()}
        body = syntax.without_declarations(texts["row"])
        scripts = Scripts(texts["start"], body, texts["end"])
        (written := Scripts(**texts)).check_syntax()

        results = _results(columns, adds, variables, replaces)
        trees = [syntax.tree(text) for text in (*tabs.values(), *texts.values())]
        known, filled = _variables(columns, trees, results), never_null(trees)
        uses_row = any(map(self.scripts.names, _WHOLE_ROW))
        seen = [name for name in columns if uses_row or known[name] or name in results]
        details: dict[str, dict[str, Any]] = {}
        for name in seen:
            field = {"name": name, **self._type(name, columns[name]), "variables": known[name]}
            field["isFilled"] = not filled.isdisjoint(known[name])
            details[name] = {"field": field, "kind": field["kind"]}
        for name, (variable, kind) in results.items():
            made = {"variable": variable, "kind": kind_of(kind)}
            details[name] = details.get(name, {}) | made
        plan: dict[str, object] = {"library": "step", "code": self.scripts.code, "tabs": tabs}
        plan |= {"compatible": self.is_compatible, "usesRow": uses_row}
        plan |= {"source": written.placed("row"), "usesEval": self.scripts.names("eval")}
        declared = {name: kind for name, (_, kind) in results.items()}
        return Binding(scripts, {name: columns[name] for name in seen}, declared, details, plan)

    def _type(self, name: str, column_type: str) -> dict[str, object]:
        """A type that is stated counts only where the column can hold it."""
        own, listed = field_type(kind_of(column_type)), schema.find(name, self.field_types)
        stated = field_type(self.field_types[listed]) if listed else own
        kinds = {own["kind"], stated["kind"]}
        fits = len(kinds) == 1 or kinds == {"Date", "Timestamp"} or column_type == schema.NOTHING
        return stated if fits else own


def _results(
    columns: Types, adds: Types, variables: Mapping[str, str], replaces: Iterable[str]
) -> dict[str, tuple[str, str]]:
    """The variable and the type of each column that is made. A taken name gets a number."""
    results: dict[str, tuple[str, str]] = {}
    for name, kind in adds.items():
        variable, column, number = variables.get(name, name), name, 0
        if name in replaces:
            column = schema.find(variable, columns) or schema.require(name, columns)
        while name not in replaces and schema.find(column, [*columns, *results]):
            column = f"{name}_{(number := number + 1)}"
        results[column] = variable, kind
    return results


def _variables(
    columns: Types, trees: list[syntax.Node], results: Mapping[str, tuple[str, str]]
) -> dict[str, list[str]]:
    """The names by which the scripts know each column.

    Databases differ in the case that they give to a name. So a column that no script spells
    exactly is known by any other spelling that they read before they have set it.
    """
    names = Names.of(trees)
    sources = {variable for variable, _ in results.values()}
    has_this = any(node.type == "this" for root in trees for node in syntax.within(root))
    is_computed = has_this or not names.read.isdisjoint({"eval", "globalThis", "Function"})
    loose = (names.read_first | sources - names.own) - catalogue().names
    code = "\n".join(map(syntax.text, trees))
    return {
        name: [name]
        if name in names.all | sources or (is_computed and name in code)
        else sorted(each for each in loose if each.lower() == name.lower())
        for name in columns
    }
