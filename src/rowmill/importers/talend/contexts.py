"""The contexts of a job, as its parameters."""

from dataclasses import dataclass
from typing import Any

from rowmill.files.entries import marker
from rowmill.files.yaml_writing import Block
from rowmill.importers.java.values import WHOLE, Kind, Type
from rowmill.importers.marks import SECRET, environment_name, written
from rowmill.importers.talend.items import java_type
from rowmill.importers.talend.settings import children
from rowmill.jobs.task import FAILURE_VARIABLES
from rowmill.model import templates

_PARAMETER_TYPES = {
    **dict.fromkeys(WHOLE, "integer"),
    **dict.fromkeys((Kind.FLOAT, Kind.DOUBLE), "float"),
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "timestamp",
}


@dataclass(frozen=True)
class Variable:
    name: str
    type_name: str
    text: str
    comment: str

    @property
    def type(self) -> Type:
        return java_type(self.type_name)

    @property
    def is_secret(self) -> bool:
        is_text = self.type_name == "id_String"
        return self.type_name == "id_Password" or (is_text and bool(SECRET.search(self.name)))


class Contexts:
    def __init__(self, root: Any) -> None:
        self.all = {each.get("name"): _variables(each) for each in children(root, "context")}
        self.chosen = root.get("defaultContext", "Default")
        self.variables = self.all.get(self.chosen) or next(iter(self.all.values()), {})
        self.used: set[str] = set()
        self.names: dict[str, str] = {}
        """The parameter for each variable."""
        for name in self.variables:
            found = name.replace("$", "_")
            while found.lower() in map(str.lower, (*self.names.values(), *FAILURE_VARIABLES)):
                found += "_"
            self.names[name] = found

    def params(self) -> Block:
        """A secret that nothing uses need not be set."""
        wanted = [e for e in self.variables.values() if e.name in self.used or not e.is_secret]
        return Block({self.names[each.name]: _param(each) for each in wanted})


def _variables(context: Any) -> dict[str, Variable]:
    return {
        each.get("name"): Variable(
            each.get("name"),
            each.get("type") or "id_String",
            each.get("value", ""),
            each.get("comment", ""),
        )
        for each in children(context, "contextParameter")
    }


def _param(variable: Variable) -> dict[str, Any]:
    kind = next((t for k, t in _PARAMETER_TYPES.items() if variable.type_name == f"id_{k}"), "text")
    text = variable.text
    if variable.is_secret:
        text = marker(templates.ENVIRONMENT + environment_name(variable.name))
    elif len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1]
    default = None if kind != "text" and text in ("", "null") else written(text)
    return {"type": kind, "default": default} | (
        {"description": variable.comment} if variable.comment else {}
    )
