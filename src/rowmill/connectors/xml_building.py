"""SQL that writes an element for each row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from rowmill.model import conversion, schema, sql
from rowmill.model.errors import CheckError
from rowmill.model.query import Query

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_ATTRIBUTE_ESCAPES = {**_ESCAPES, '"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_UNFIT = "column {} holds a character that XML does not allow"


@dataclass
class _Element:
    """Attributes and text are SQL. Text has the key `.` among the children."""

    attributes: dict[str, str] = field(default_factory=dict)
    children: dict[str, "_Element | str"] = field(default_factory=dict)

    def put(self, path: list[str], text: str) -> None:
        first, *rest = path
        if first.startswith("@") and not rest:
            self.attributes[check_name(first[1:], prefixed=True)] = text
        elif first == "." and not rest:
            self.children[first] = text
        else:
            child = self.children.setdefault(first, _Element())
            assert isinstance(child, _Element)
            child.put(rest or ["."], text)


def texts_of(rows: Query, members: Mapping[str, str]) -> tuple[Query, dict[str, str]]:
    """For each path, SQL for its column or its expression as text."""
    texts = {}
    for path, given in members.items():
        column = schema.find(given, rows.columns)
        if column is None:
            rows, column = rows.hold(given)
        texts[path] = conversion.to_text(sql.name(column), rows.types[column])
    return rows, texts


def element(rows: Query, name: str, texts: Mapping[str, str]) -> tuple[Query, str]:
    """The rows that XML can hold, and SQL for an element with these texts at these paths."""
    root = _Element()
    for path, text in texts.items():
        root.put(path.split("/"), text)
    complaints = [
        f"CASE WHEN regexp_matches({text}, {sql.literal(_NOT_IN_XML)}) "
        f"THEN {sql.literal(_UNFIT.format(path.lstrip('@')))} END"
        for path, text in texts.items()
    ]
    rows, written = _written(
        rows.reject(f"coalesce({', '.join([*complaints, 'NULL'])})"), name, root
    )
    return rows, f"coalesce({written}, {sql.literal(f'<{name}/>')})"


def _written(rows: Query, step: str, node: _Element) -> tuple[Query, str]:
    """An element in which all is null is null."""
    name = check_name(re.sub(r"\[\d+\]$", "", step), prefixed=True)
    contents = []
    for key, child in node.children.items():
        rows, text = (
            (rows, _escaped(child, _ESCAPES))
            if isinstance(child, str)
            else _written(rows, key, child)
        )
        contents.append(text)
    attributes = [
        " || ".join(
            [sql.literal(f' {key}="'), _escaped(text, _ATTRIBUTE_ESCAPES), sql.literal('"')]
        )
        for key, text in node.attributes.items()
    ]
    head, content = (rows.context.hidden(purpose) for purpose in ("attributes", "content"))
    rows = rows.compute({head: _joined(attributes), content: _joined(contents)})
    rest = f"coalesce('>' || nullif({content}, '') || {sql.literal(f'</{name}>')}, '/>')"
    whole = f"concat({sql.literal(f'<{name}')}, {head}, {rest})"
    return rows, f"CASE WHEN coalesce({head}, {content}) IS NOT NULL THEN {whole} END"


def _joined(texts: list[str]) -> str:
    """Null only if all of them are."""
    if len(texts) < 2:
        return f"CAST({texts[0] if texts else 'NULL'} AS VARCHAR)"
    return f"CASE WHEN coalesce({', '.join(texts)}) IS NOT NULL THEN concat({', '.join(texts)}) END"


def _escaped(text: str, escapes: dict[str, str]) -> str:
    for character, escape in escapes.items():
        text = f"replace({text}, {sql.literal(character)}, {sql.literal(escape)})"
    return text


def check_name(name: str, *, prefixed: bool = False) -> str:
    from lxml import etree

    try:
        for part in name.split(":", 1) if prefixed else [name]:
            etree.QName("urn:any", part)
    except ValueError:
        raise CheckError(f"{name!r} cannot be a name in XML; rename it") from None
    return name
