"""Parsing XML, and finding records in it by XPath."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from rowmill.connectors.blocks import undecodable
from rowmill.model import schema, values
from rowmill.model.errors import CheckError, RunError
from rowmill.model.schema import REASON

_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_XML = "{http://www.w3.org/XML/1998/namespace}"
_CAUSES = {
    r"Excessive depth in document: (\d+)": r"elements nest deeper than the limit of \1 levels",
    "Maximum entity amplification": "entities expand past the limit of 5 times the document's size",
    "Maximum entity nesting": "entities nest deeper than the limit of 39 levels",
    "Resource limit exceeded": "a value is longer than the limit of 1 GB",
    "(Entity .* not defined)": r"\1 in the file itself, and no external entity or DTD is loaded",
}
_WRONG_ENCODING = "Invalid bytes in character encoding|Unsupported encoding|not proper UTF-8"

Record = dict[str, str | None]
Several = Literal["reject", "first"]
Namespaces = dict[str, str] | Literal["document"]


class _XPath:
    def __init__(self, path: str, namespaces: Mapping[str, str], known: Record) -> None:
        from lxml import etree

        self.path, self.failure = path, etree.XPathError
        self.variables = [name for name in known if re.search(rf"\${re.escape(name)}\b", path)]
        try:
            self.find = etree.XPath(path, namespaces=namespaces, smart_strings=False)
        except self.failure as error:
            raise self._wrong(error) from None
        self(etree.Element("trial"), known)

    def __call__(self, element: Any, known: Record) -> Any:
        try:
            return self.find(element, **{name: known.get(name) or "" for name in self.variables})
        except self.failure as error:  # Some faults show only when an element gets that far.
            raise self._wrong(error) from None

    def _wrong(self, error: Exception) -> CheckError:
        hint = "; list its prefixes in `namespaces`" if "prefix" in str(error) else ""
        return CheckError(f"the XPath {self.path!r} is wrong: {error}{hint}")


class Finder:
    """A loop, and a path for each column from what the loop finds."""

    def __init__(
        self,
        loop: str,
        paths: Mapping[str, str],
        namespaces: Namespaces,
        markup: list[str],
        several: Several,
    ) -> None:
        self.several = several
        self.loop, self.paths, self.namespaces = loop, paths, namespaces
        self.markup = {schema.require(name, paths) for name in markup}
        self._prefixes = set(
            re.findall(r"([^\W\d][\w.-]*):(?!:)", " ".join([loop, *paths.values()]))
        )
        self._compiled = cache(self._compile)
        self._compiled(self._declared({}))

    def _declared(self, in_document: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
        if isinstance(self.namespaces, dict):
            return tuple(self.namespaces.items())
        return tuple((p, in_document.get(p, "urn:undeclared")) for p in self._prefixes - {"xml"})

    def _compile(self, declared: tuple[tuple[str, str], ...]) -> tuple[_XPath, dict[str, _XPath]]:
        paths: dict[str, _XPath] = {}
        for name, path in self.paths.items():
            paths[name] = _XPath(path, dict(declared), dict.fromkeys(paths))
        return _XPath(self.loop, dict(declared), {}), paths

    def find(self, root: Any) -> tuple[list[Any], Iterator[Record]]:
        """The elements that the loop finds, and their records. The document is changed."""
        in_document = _drop_default_namespace(root) if self.namespaces == "document" else {}
        if not self.namespaces:
            _drop_namespaces(root)
        loop, paths = self._compiled(self._declared(in_document))
        found = loop(root, {})
        if not isinstance(found, list) or not all(hasattr(each, "tag") for each in found):
            raise CheckError(f"the loop {self.loop!r} must find elements")
        return found, (self._record(element, paths) for element in found)

    def _record(self, element: Any, paths: Mapping[str, _XPath]) -> Record:
        found = [] if paths else list(_flattened(element))
        record = dict(found)
        for name, path in paths.items():
            nodes = path(element, record)
            nodes = nodes[:1] if self.several == "first" and isinstance(nodes, list) else nodes
            for text in _texts(nodes, _markup if name in self.markup else _text):
                found.append((name, text))
                record[name] = text
        if len(record) < len(found):
            names = [name for name, _ in found]
            name = next(name for name in names if names.count(name) > 1)
            several = [value for other, value in found if other == name]
            advice = "loop over them, or pick one in `paths`"
            record[REASON] = f"column {name} has several values, {several[:5]}; {advice}"
        return record


def check_namespaces(namespaces: Namespaces) -> None:
    if isinstance(namespaces, dict) and not (all(namespaces) and all(namespaces.values())):
        raise CheckError("each namespace needs a URI and a prefix, even the default one")


def parsed(data: bytes, source: Path | str, encoding: str | None) -> Any:
    """The root element, or None if there is nothing but space."""
    from lxml import etree

    options: dict[str, Any] = {"resolve_entities": "internal", "no_network": True}
    if encoding:
        try:
            data, options["encoding"] = data.decode(encoding).encode(), "utf-8"
        except UnicodeError:
            raise undecodable(source, encoding) from None
    # huge_tree allows a text of over 10 MB. The limit on the expansion of entities still holds.
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, huge_tree=True, **options)
    try:
        return etree.fromstring(data, parser) if data.strip(codecs.BOM_UTF8 + b" \t\r\n") else None
    except etree.XMLSyntaxError as error:
        place = f"{source}, line {error.lineno}"
        cause = re.sub(r"\s*, line \d+, column \d+$", "", error.msg)
        if re.search(_WRONG_ENCODING, cause) or _is_mislabelled(data, encoding):
            raise undecodable(place, encoding or _declared(data)) from None
        plain = (found.expand(to) for at, to in _CAUSES.items() if (found := re.match(at, cause)))
        raise RunError(f"{place}: {next(plain, cause)}") from None


def _declared(data: bytes) -> str:
    found = re.match(rb"""[^>]*<\?xml[^>]*encoding=["']([\w.-]+)""", data[:200])
    return found[1].decode() if found else "utf-8"


def _is_mislabelled(data: bytes, encoding: str | None) -> bool:
    """Whether it is UTF-16 with nothing to say so, or says so and is not."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"<\0?", b"\0<\0?")):
        return False
    return b"\0" in data[:4] or (not encoding and _declared(data).lower().startswith("utf-16"))


def _drop_namespaces(root: Any) -> None:
    for element in root.iter("{*}*"):  # An XPath can visit only ten million nodes.
        if element.tag[0] == "{":
            element.tag = _local(element.tag)
        for name in element.keys():  # noqa: SIM118
            attributes = element.attrib
            if not name.startswith((_INSTANCE, _XML)) and _local(name) not in attributes:
                attributes[_local(name)] = attributes.pop(name)


def _drop_default_namespace(root: Any) -> dict[str, str]:
    """Gives the URI of each prefix that the document declares."""
    declared = {}
    for element in root.iter("{*}*"):
        declared.update(element.nsmap)
        if element.tag[0] == "{" and not element.prefix:
            element.tag = _local(element.tag)
    return declared


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _text(element: Any) -> str | None:
    return None if element.get(_INSTANCE + "nil") in ("true", "1") else "".join(element.itertext())


def _markup(element: Any) -> str:
    from lxml import etree

    return str(etree.tostring(element, encoding="unicode", with_tail=False))


def _texts(found: Any, of_element: Callable[[Any], str | None]) -> list[str | None]:
    if not isinstance(found, list):
        return [values.text_of(found)]
    return [of_element(each) if hasattr(each, "tag") else values.text_of(each) for each in found]


def _flattened(record: Any) -> Iterator[tuple[str, str | None]]:
    """The values in and under an element, named by the tags that lead to them."""
    waiting = [(record, "")]
    while waiting:
        element, name = waiting.pop()
        prefix = f"{name}_" if name else ""
        attributes = {k: v for k, v in element.attrib.items() if not k.startswith(_INSTANCE)}
        for key, value in attributes.items():
            yield prefix + _local(key), value
        children = list(element.iterchildren("{*}*", reversed=True))
        own = "".join(filter(None, [element.text, *(child.tail for child in element)]))
        if own.strip() or (name and not children and not attributes):
            yield name or _local(element.tag), _text(element)
        waiting += [(child, prefix + _local(child.tag)) for child in children]
