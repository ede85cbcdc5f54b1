"""The files and databases that a project's repository describes, for rowmill.yaml.

They are for new flows, and for `rowmill preview`. As in Talend, a job has its own copy.
"""

import itertools
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rowmill.connectors.definitions import file_step
from rowmill.dialects.java_date_masks import date_mask
from rowmill.dialects.java_dates import strptime_codes
from rowmill.files.entries import marker
from rowmill.files.yaml_writing import Block
from rowmill.importers import jdbc
from rowmill.importers.library import read_xml
from rowmill.importers.marks import environment_name, python_encoding, written
from rowmill.importers.talend.contexts import NO_PASSWORD, Variable, unquoted, variables_of
from rowmill.importers.talend.repository import Item, Repository, current
from rowmill.importers.talend.settings import children
from rowmill.importers.translated import Untranslatable
from rowmill.model import templates
from rowmill.model.errors import CheckError

_Options = dict[str, Any]
_TYPES = {
    **dict.fromkeys(("id_Byte", "id_Short", "id_Integer", "id_Long"), "integer"),
    **dict.fromkeys(("id_Float", "id_Double"), "float"),
    "id_Boolean": "boolean",
}

_SCHEMES = {"mysql": "mysql", "postgres": "postgresql", "sql server": "mssql", "oracle": "oracle"}


@dataclass
class _Described:
    """An item of metadata, in one context."""

    name: str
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
    from xlsxwriter.utility import xl_col_to_name

    listed = [each.partition(":")[0] for each in item.text("sheetList").splitlines()]
    sheets = list(filter(None, listed or [item.text("SheetName")]))
    if item.element.get("selectAllSheets") == "true":
        sheets = ["*"]
    columns, first = item.columns, int(item.text("firstColumn", "1"))
    left, right = (xl_col_to_name(first - 1 + more) for more in (0, len(columns) - 1))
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
        "loop": _Described(item.name, item.root, loops[0], {}).text("AbsoluteXPathQuery"),
        "paths": Block(zip(item.columns, paths, strict=False)),
        "columns": item.columns,
    }


def _database(item: _Described) -> _Options:
    product, name = item.text("DatabaseType").lower(), item.text("SID")
    scheme = next((each for word, each in _SCHEMES.items() if word in product), None)
    if "sqlite" in product:
        address: jdbc.Address | None = jdbc.Address("sqlite", name=item.path("FileFieldName"))
    elif scheme and item.text("ServerName"):
        name = f"{'/' * ('service' in product)}{name}?{item.text('AdditionalParams')}"
        address = jdbc.address(scheme, item.text("ServerName"), item.text("Port"), name)
    else:
        address = jdbc.parsed(item.text("URL"))
    if not address:
        raise Untranslatable(f"there is no driver for {item.text('DatabaseType')}")
    has_password = item.element.get("Password", "") not in NO_PASSWORD or address.password
    secret = marker(templates.ENVIRONMENT + environment_name(f"{item.name}_password"))
    given = {"user": item.text("Username"), "password": has_password and secret}
    login = {} if address.is_file else {**given, "options": address.options}
    return {"url": address.url, **{key: value for key, value in login.items() if value}}


_KINDS: dict[str, Callable[[_Described], _Options]] = {
    "DatabaseConnection": _database,
    "DelimitedFileConnection": _delimited,
    "PositionalFileConnection": _positional,
    "FileExcelConnection": _excel,
    "XmlFileConnection": _xml,
}


def _element(item: Item) -> Any:
    """The one that describes a file or a database, if it has one."""
    if item.root_tag not in ("XMI", *_KINDS):
        return None
    return next(read_xml(item.path).iter(*(f"{{*}}{tag}" for tag in _KINDS)), None)


def _by_context(element: Any, item: Item, repository: Repository) -> dict[str | None, _Options]:
    """By the contexts of its group, and for None the one that it was left in."""
    root, describe = element.getroottree().getroot(), _KINDS[element.tag.rpartition("}")[2]]
    groups = [each for each in current(repository.items) if each.id == element.get("ContextId")]
    contexts = read_xml(groups[0].path).iter("{*}ContextType") if groups else ()
    found: dict[str | None, _Options] = {
        each.get("name"): describe(_Described(item.name, root, element, variables_of(each)))
        for each in contexts
    }
    own = found.get(element.get("contextName")) or next(iter(found.values()), None)
    found[None] = own or describe(_Described(item.name, root, element, {}))
    return found


@dataclass
class Definitions:
    """For the project file."""

    connected: Collection[str]
    """The connections that jobs have named, and defined as they have them."""
    sections: dict[str, Block] = field(default_factory=dict)
    left_out: dict[Path, str] = field(default_factory=dict)
    """The items that have become none, each with the reason."""

    def add(self, item: Item, repository: Repository) -> None:
        try:
            if (element := _element(item)) is None:
                return
            if not element.tag.endswith("DatabaseConnection"):
                found = _by_context(element, item, repository)
                file_step("read", found[None])
                self._add("files", item.name, found)
            elif item.name not in self.connected:
                self._add("connections", item.name, _by_context(element, item, repository))
        except (CheckError, ValueError) as error:
            self.left_out[item.path] = str(error)

    def _add(self, section: str, label: str, found: dict[str | None, _Options]) -> None:
        entries = self.sections.setdefault(section, Block())
        names = itertools.chain([label], (f"{label}_{n}" for n in itertools.count(2)))
        name, own = next(each for each in names if each not in entries), found.pop(None)
        entries[name] = Block(written(own))
        for context, options in found.items():
            if other := {key: value for key, value in options.items() if own.get(key) != value}:
                layers = self.sections.setdefault("environments", Block())
                layer = layers.setdefault(str(context), {})
                layer.setdefault(section, Block())[name] = written(other)
