"""The JSON that Talend makes of such a document as `talend_xml` gives, by json-lib's rules.

The attributes `class` and `type` are hints, and so are `{name:number}` and `{name:boolean}`.
"""

import re
from dataclasses import dataclass
from typing import Any

from rowmill.dialects.talend_json import shallow
from rowmill.dialects.talend_trees import Element, document
from rowmill.model import jsonpath, sql
from rowmill.model.built_ins import Argument, built_in, constants
from rowmill.model.functions import pure

_HINTS = ("class", "type")
_SCALARS = ("number", "boolean")
_NUMBERS = ("number", "integer", "float")


@built_in
def talend_json(rows: Argument, template: Argument, **options: Argument) -> str:
    """Without `root`, the outer element has no name. Without `empty`, null and '' are `[]`.

    In a document that is not `compact`, an element with one child is an array.
    """
    given = {"root": True, "empty": False, "compact": True}
    given |= constants(options, given)
    settings = ", ".join(map(sql.literal, given.values()))
    return f"_talend_json(to_json({rows})::text, {template}, {settings})"


@pure("text")
def _talend_json(rows: str, template: str, has_root: bool, empty: bool, is_compact: bool) -> str:
    with shallow():
        root, rules = document(rows, template), _Rules(empty, is_compact)
        if _is_null(root):
            return "null"
        kind = _hint(root, "type") or "string"
        is_array = rules.is_array(root, is_root=True)
        value = rules.array(root, kind) if is_array else rules.members(root, kind)
        return jsonpath.encoder()({root.name: value} if has_root else value).decode()


@dataclass
class _Rules:
    keeps_empty: bool
    is_compact: bool

    def is_array(self, element: Element, *, is_root: bool = False) -> bool:
        children = element.children
        if _hint(element, "class") == "array":
            return True
        if _attributes(element).keys() - _HINTS:
            return False
        if not children:
            return is_root or not element.text
        if any(isinstance(each, str) and each.strip() for each in element.content):
            return False
        return len({e.name for e in children}) == 1 and (len(children) > 1 or not self.is_compact)

    def array(self, element: Element, kind: str) -> list[Any]:
        return [
            _text(each) if isinstance(each, str) else self._item(each, kind)
            for each in element.content
            if isinstance(each, Element) or each.strip()
        ]

    def members(self, element: Element, kind: str) -> dict[str, Any] | None:
        if _is_null(element):
            return None
        pairs = [(f"@{k}", _text(v)) for k, v in _attributes(element).items() if k not in _HINTS]
        for each in element.content:
            if isinstance(each, Element):
                pairs.append((each.name, self._value(each, kind)))
            elif each.strip():
                pairs.append(("#text", _text(each)))
        members: dict[str, Any] = {}
        for name, value in pairs:
            if name in members:
                earlier = members[name]
                value = [*earlier, value] if isinstance(earlier, list) else [earlier, value]
            members[name] = value
        return members

    def _item(self, element: Element, inherited: str) -> Any:
        """In an array, an element's own hints do not make it a number, a boolean or an object."""
        if not _attributes(element) or element.hint in _SCALARS:
            return self._value(element, inherited)
        if _is_null(element):
            return None
        return self._by_content(element, _hint(element, "type") or inherited)

    def _by_content(self, element: Element, kind: str) -> Any:
        if self.is_array(element):
            return self.array(element, kind)
        return _text(element.text) if _is_plain(element) else self._simplest(element, kind)

    def _simplest(self, element: Element, kind: str) -> Any:
        members = self.members(element, kind)
        return members["#text"] if members and list(members) == ["#text"] else members

    def _value(self, element: Element, inherited: str) -> Any:
        shape, text, is_plain = _hint(element, "class"), element.text, _is_plain(element)
        if self.keeps_empty and element.hint is not None and is_plain and not text:
            return "" if element.content else None
        own = element.hint if element.hint in _SCALARS and is_plain and text else None
        kind = _hint(element, "type") or own or inherited
        if shape in ("array", "object"):
            return self.array(element, kind) if shape == "array" else self._simplest(element, kind)
        if kind == "boolean":
            return text.lower() == "true"
        return _number(text) if kind in _NUMBERS else self._by_content(element, inherited)


def _is_plain(element: Element) -> bool:
    return not (element.children or _attributes(element).keys() - _HINTS)


def _attributes(element: Element) -> dict[str, str]:
    return {name: text for name, text in element.attributes.items() if not name.startswith("xmlns")}


def _hint(element: Element, name: str) -> str:
    return element.attributes.get(name, "").strip().lower()


def _is_null(element: Element) -> bool:
    names = _attributes(element).keys()
    return not (element.children or element.text) and ("null" in names or not names - _HINTS)


def _number(text: str) -> jsonpath.Number:
    if not (
        found := re.fullmatch(r"(-?)0*(\d+)(?:(\.\d*[1-9])0*|\.0*)?([eE]-?\d+)?", text.strip())
    ):
        raise ValueError(f'NumberFormatException: For input string: "{text}"')
    return jsonpath.Number("".join(found.groups("")))


def _text(text: str) -> Any:
    """Text that is a JSON array, an object or null is nested."""
    if text == "null" or text[:1] + text[-1:] in ("[]", "{}"):
        try:
            return jsonpath.decoder()(text)
        except ValueError:
            return text
    return text
