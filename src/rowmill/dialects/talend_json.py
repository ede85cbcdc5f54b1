"""JSON as Talend reads it: by Jayway's JSONPath, or as XML by XPath."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rowmill.dialects import jayway_paths
from rowmill.dialects.jayway_paths import Path, Search
from rowmill.dialects.kettle_json import java_document
from rowmill.model import jsonpath, sql
from rowmill.model.built_ins import Argument, built_in, constants
from rowmill.model.functions import pure


@contextmanager
def shallow() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ValueError("the document nests too deep") from None


@built_in
def jayway_rows(document: Argument, loop: Argument, paths: Argument, **options: Argument) -> str:
    """For each value but null that the loop finds, an object of the texts at the paths.

    `paths` is a struct. With `from_root`, one that starts with `$` starts at the document.
    """
    from_root = sql.literal(bool(constants(options, ("from_root",)).get("from_root")))
    return f"_jayway_rows({document}::text, {loop}, to_json({paths})::text, {from_root})::json"


@pure("text")
def _jayway_rows(text: str, loop: str, paths: str, from_root: bool) -> str:
    if not text:
        raise ValueError("the JSON text is empty")
    with shallow():
        root, given = java_document(text), json.loads(paths)
        if not (found := _read(loop, root)):
            raise ValueError(f"No results for path: {loop}")
        return _written(
            {
                name: _read(path, root if from_root and path.startswith("$") else item)
                for name, path in given.items()
            }
            for item in (found[0] if isinstance(found[0], list) else found)
            if item is not None
        )


@built_in
def jayway_columns(document: Argument, paths: Argument) -> str:
    """As `jayway_rows` with no loop: the first value of each path, then the second, and so on."""
    return f"_jayway_columns({document}::text, to_json({paths})::text)::json"


@pure("text")
def _jayway_columns(text: str, paths: str) -> str:
    with shallow():
        search, given = Search(java_document(text), False), json.loads(paths)
        columns = [jayway_paths.compiled(path).find(search.root, search) for path in given.values()]
        return _written(
            {name: [value] for name, value in zip(given, row, strict=True)}
            for row in itertools.zip_longest(*columns)
        )


def _read(written: str, value: Any) -> list[Any]:
    """The one result, if there is any. That of a path that may find several values is a list."""
    path, search = jayway_paths.compiled(written), Search(value, False)
    if path.is_definite:
        return path.find(value, search)
    has_start = any(e is not None for e in Path(path.moves[: path.definite]).find(value, search))
    return [path.find(value, search)] if has_start else []


def _written(records: Iterator[dict[str, list[Any]]]) -> str:
    rows = [{name: _text(found[0]) for name, found in each.items() if found} for each in records]
    return jsonpath.encoder()(rows).decode()


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else jsonpath.encoder()(value).decode()


@pure("text")
def talend_json_as_xml(text: str) -> str:
    """Within `root`, an `object` for the document or for each of its items."""
    from lxml import etree

    def put(parent: Any, name: str, value: Any) -> None:
        if name.startswith("@"):
            parent.set(name[1:], _text(value) or "")
        elif name == "$":
            parent.text = _text(value)
        elif isinstance(value, list):
            for item in value:
                put(parent, name, item)
        else:
            element = etree.SubElement(parent, name)
            for member in value.items() if isinstance(value, dict) else [("$", value)]:
                put(element, *member)

    with shallow():
        put(root := etree.Element("root"), "object", jsonpath.decoder()(text))
    return str(etree.tostring(root, encoding="unicode"))


@pure("text")
def talend_xml_as_json(markup: str, is_named: bool) -> str:
    """An element of such XML as JSON again, with each value as text."""
    from lxml import etree

    def value_of(element: Any) -> Any:
        if not (len(element) or element.attrib):
            return element.text
        members = {f"@{name}": [text] for name, text in element.items()}
        for child in element:
            members.setdefault(child.tag, []).append(value_of(child))
        members |= {"$": [element.text]} if element.text else {}
        return {name: each if each[1:] else each[0] for name, each in members.items()}

    try:
        root = etree.fromstring(markup, etree.XMLParser(resolve_entities=False, huge_tree=True))
    except etree.XMLSyntaxError as error:
        raise ValueError(str(error)) from None
    with shallow():
        value = value_of(root)
    return jsonpath.encoder()({root.tag: value} if is_named else value).decode()
