"""The body of a response as the Document that tRESTClient makes of it."""

import json
from typing import Any

from rowmill.dialects.java_floats import printed_double
from rowmill.model.functions import pure

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


@pure("text")
def talend_response(body: str, wraps: bool) -> str:
    """JSON is mapped as Jettison does it. Unless that `wraps` it, its first member is the root."""
    from lxml import etree

    text, root = body.lstrip("\ufeff \t\r\n"), etree.Element("root")
    try:
        if text.startswith("<"):
            parser = etree.XMLParser(resolve_entities="internal", encoding="utf-8")
            root = etree.fromstring(text.encode(), parser)
        elif text:
            value = json.loads(text)
            if not (wraps or (isinstance(value, dict) and value)):
                raise ValueError("it has no member to be the root")
            name, value = ("root", value) if wraps else next(iter(value.items()))
            _fill(root := etree.Element(name), {name: value} if isinstance(value, list) else value)
    except (ValueError, etree.XMLSyntaxError) as error:
        raise ValueError(f"the response makes no XML document: {error}") from None
    return _DECLARATION + str(etree.tostring(root, encoding="unicode"))


def _fill(element: Any, value: Any) -> None:
    if not isinstance(value, dict):
        element.text = _text(value)
        return
    for name, member in value.items():
        if name == "$":
            element.text = _text(member)
        elif name.startswith("@"):
            element.set(name[1:], _text(member) or "")
        else:
            _add(element, name, member)


def _add(parent: Any, name: str, value: Any) -> None:
    if isinstance(value, list):
        for item in value:
            _add(parent, name, item)
    else:
        parent.append(child := parent.makeelement(name))
        _fill(child, value)


def _text(value: Any) -> str | None:
    if isinstance(value, float) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        return printed_double(float(value))
    return value if isinstance(value, str | None) else json.dumps(value)
