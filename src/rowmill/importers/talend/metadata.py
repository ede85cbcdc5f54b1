"""The files that a project's repository describes, as definitions for rowmill.yaml.

They are for new flows, and for `rowmill preview`. As in Talend, a job has its own copy.
"""

import itertools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.connectors.definitions import file_step
from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_dates import strptime_codes
from rowmill.files.yaml_writing import Block
from rowmill.importers.library import read_xml
from rowmill.importers.marks import python_encoding, written
from rowmill.importers.talend.contexts import Variable, unquoted, variables_of
from rowmill.importers.talend.repository import Item, Repository, current
from rowmill.importers.talend.settings import children
from rowmill.importers.translated import Untranslatable
from rowmill.model.errors import CheckError

_Options = dict[str, Any]
_TYPES = {
    **dict.fromkeys(("id_Byte", "id_Short", "id_Integer", "id_Long"), "integer"),
    **dict.fromkeys(("id_Float", "id_Double"), "float"),
    "id_Boolean": "boolean",
}


@dataclass
class _Described:
    """An item of metadata, in one context."""

    root: Any
    element: Any
    variables: Mapping[str, Variable]

    def text(self, name: str, default: str = "") -> str:
        stored = self.element.get(name) or default
        if self.element.get("ContextMode") != "true" or not stored.startswith("context."):
            return unquoted(stored)
        if not (variable := self.variables.get(stored.removeprefix("context."))):
            raise Untranslatable(f"its context group has no {stored}")
        if variable.is_secret:
            raise Untranslatable(f"{stored} holds a password")
        return variable.text

    def path(self, name: str = "FilePath") -> str:
        return self.text(name).replace("\\", "/")

    def count(self, name: str) -> int:
        """Of HeaderValue or FooterValue."""
        text = self.text(f"{name}Value") if self.element.get(f"Use{name}") == "true" else ""
        return int(text) if text.isdigit() else 0

    @property
    def lines(self) -> _Options:
        if self.text("RowSeparatorValue", "\n") not in ("\n", "\r\n", "\r"):
            raise Untranslatable("its row separator is not supported")
        encoding = python_encoding(self.text("Encoding"))
        return {"encoding": encoding, "skip": self.count("Header"), "footer": self.count("Footer")}

    @property
    def columns(self) -> Block:
        """Those of its first schema."""
        features = [each for each in self.root.iter("{*}feature") if each.get("talendType")]
        own = [each for each in features if each.getparent() is features[0].getparent()]
        if not own:
            raise Untranslatable("it has no schema")
        return Block({each.get("label") or each.get("name"): _column(each) for each in own})


def _column(feature: Any) -> Any:
    kind, places = feature.get("talendType"), int(feature.get("precision") or 0)
    if kind == "id_BigDecimal" and 0 < places < 38:
        return f"decimal(38,{places})"
    if kind == "id_Date":
        codes = strptime_codes(date_mask(unquoted(feature.get("pattern") or "dd-MM-yyyy")))
        has_time = codes and re.search("%[HIMS]", codes)
        return {"type": "timestamp" if has_time else "date", "format": codes} if codes else "text"
    return _TYPES.get(kind, "text")


def _delimited(item: _Described) -> _Options:
    is_csv = "true" in (item.element.get("CsvOption"), item.element.get("csvOption"))
    is_csv |= item.element.get("EscapeType") == "CSV"
    return {
        "path": item.path(),
        "format": "csv",
        "delimiter": item.text("FieldSeparatorValue", ";"),
        "quote": item.text("TextEnclosure", '"') if is_csv else "",
        "header": False,
        **item.lines,
        "columns": item.columns,
    }


def _positional(item: _Described) -> _Options:
    columns, widths = item.columns, item.text("FieldSeparatorValue").split(",")
    if len(widths) != len(columns) or not all(each.strip().isdigit() for each in widths):
        raise Untranslatable("it has no width for each column")
    return {
        "path": item.path(),
        "format": "fixed_width",
        "widths": dict(zip(columns, map(int, widths), strict=True)),
        **item.lines,
        "columns": columns,
    }


def _excel(item: _Described) -> _Options:
    from openpyxl.utils import get_column_letter

    listed = [each.partition(":")[0] for each in item.text("sheetList").splitlines()]
    sheets = list(filter(None, listed or [item.text("SheetName")]))
    if item.element.get("selectAllSheets") == "true":
        sheets = ["*"]
    columns, first = item.columns, int(item.text("firstColumn", "1"))
    left, right = (get_column_letter(first + more) for more in (0, len(columns) - 1))
    return {
        "path": item.path(),
        "format": "excel",
        **({"sheet": sheets if sheets[1:] else sheets[0]} if sheets else {}),
        "range": f"{left}{item.count('Header') + 1}:{right}",
        "header": False,
        "footer": item.count("Footer"),
        "columns": columns,
    }


def _xml(item: _Described) -> _Options:
    if not (loops := children(item.element, "schema")):
        raise Untranslatable("it describes a file to write")
    paths = [unquoted(e.get("RelativeXPathQuery", "")) for e in children(loops[0], "schemaTargets")]
    return {
        "path": item.path("XmlFilePath"),
        "format": "xml",
        "loop": _Described(item.root, loops[0], {}).text("AbsoluteXPathQuery"),
        "paths": Block(zip(item.columns, paths, strict=False)),
        "columns": item.columns,
    }


_FILES: dict[str, Callable[[_Described], _Options]] = {
    "DelimitedFileConnection": _delimited,
    "PositionalFileConnection": _positional,
    "FileExcelConnection": _excel,
    "XmlFileConnection": _xml,
}


def _by_context(item: Item, repository: Repository) -> dict[str | None, _Options]:
    """By the contexts of its group, and for None the one it was left in. Empty if it is no file."""
    if item.root_tag not in ("XMI", *_FILES):
        return {}
    root = read_xml(item.path)
    if (element := next(root.iter(*(f"{{*}}{tag}" for tag in _FILES)), None)) is None:
        return {}
    describe = _FILES[element.tag.rpartition("}")[2]]
    groups = [each for each in current(repository.items) if each.id == element.get("ContextId")]
    contexts = read_xml(groups[0].path).iter("{*}ContextType") if groups else ()
    found: dict[str | None, _Options] = {
        each.get("name"): describe(_Described(root, element, variables_of(each)))
        for each in contexts
    }
    own = found.get(element.get("contextName")) or next(iter(found.values()), None)
    found[None] = own or describe(_Described(root, element, {}))
    for options in found.values():
        file_step("read", options)
    return found


@dataclass
class Definitions:
    """For the project file."""

    files: Block = field(default_factory=Block)
    environments: Block = field(default_factory=Block)
    left_out: dict[Path, str] = field(default_factory=dict)
    """The items that have become none, each with the reason."""

    def add(self, item: Item, repository: Repository) -> None:
        try:
            found = written(_by_context(item, repository))
        except (CheckError, ValueError) as error:
            self.left_out[item.path] = str(error)
            return
        if not found:
            return
        names = itertools.chain([item.name], (f"{item.name}_{n}" for n in itertools.count(2)))
        name = next(each for each in names if each not in self.files)
        self.files[name] = own = Block(found.pop(None))
        for context, options in found.items():
            if other := {key: value for key, value in options.items() if own.get(key) != value}:
                self.environments.setdefault(context, {"files": Block()})["files"][name] = other
