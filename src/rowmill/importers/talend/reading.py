"""The settings of one node, with their Java translated."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from rowmill.files.entries import marker
from rowmill.importers.java import conversions, expressions, syntax
from rowmill.importers.java.values import OBJECT, WHOLE, Type, Value
from rowmill.importers.marks import MARKED, environment_name, marked_names
from rowmill.importers.talend import python_expressions
from rowmill.importers.talend.contexts import EMPTY_LITERAL, NO_PASSWORD
from rowmill.importers.talend.items import Node
from rowmill.importers.talend.scope import NodeScope, Rows
from rowmill.importers.talend.settings import Settings
from rowmill.importers.talend.source_job import SourceJob
from rowmill.importers.talend.variables import Place
from rowmill.importers.translated import Untranslatable
from rowmill.model import templates

_NOT_JAVA = {'"""': r'"\""', '"\\"': r'"\\"'}
"""How Studio stores a quote and a backslash where one character is asked for."""
_JAVA_PIECE = re.compile(r"""(?s)("(?:[^"\\]|\\.)*+")|'(?:[^'\\]|\\.)'|//[^\n]*|/\*.*?\*/""")


def memo(code: str) -> str:
    """Java from a box in which Studio lets a string run over several lines."""
    return _JAVA_PIECE.sub(lambda m: re.sub(r"\r?\n|\r", r"\\n", m[1]) if m[1] else m[0], code)


@dataclass
class Reading(ABC):
    node: Node
    job: SourceJob
    place: Place
    lets: dict[str, str] = field(default_factory=dict)
    """The variables that stand for settings which only a run can tell."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def settings(self) -> Settings:
        return self.node.settings

    @abstractmethod
    def scope(self, rows: Rows | None = None) -> NodeScope: ...

    def java(
        self,
        code: str,
        wanted: Type | None = None,
        rows: Rows | None = None,
        where: Value | None = None,
    ) -> Value:
        """An expression, as if assigned to the type. Without `rows`, it is evaluated once.

        With a type, one that is blank gives what a field of that type starts with.
        If Java gets to it only for some rows, `where` is true for those.
        """
        if wanted and syntax.is_blank(code):
            return wanted.default
        compiler = expressions.Compiler(self.scope(rows))
        compiler = compiler.where(where) if where else compiler
        cast = None if wanted == OBJECT else wanted
        try:
            value = compiler.value(syntax.expression(_NOT_JAVA.get(code.strip(), code)), cast)
        except Untranslatable as refusal:
            try:
                value = python_expressions.value(self.scope(rows), code, wanted)
            except (Untranslatable, RecursionError):
                raise refusal from None
        return conversions.assigned(value, wanted) if wanted else value

    def value(self, setting: str, default: str = '""') -> Value:
        """The default is Java too."""
        return self.java(self.settings.text(setting).strip() or default)

    def constant(self, setting: str, default: str = '""') -> Any:
        """For a setting that the translation itself depends on."""
        if not (value := self.value(setting, default)).is_constant:
            raise Untranslatable(f"a {setting} that only a run can tell is not supported")
        return value.constant

    def option(self, setting: str, default: str = '""') -> str:
        """A setting as the text of an option, with any variables marked."""
        return self.as_option(self.value(setting, default), setting)

    def number(self, setting: str, default: int | None = None) -> int | str | None:
        """As `option`, for a whole number, which may be in quotes."""
        if self.settings.text(setting).strip() in ("", '""'):
            return default
        value = self.value(setting)
        if value.is_constant and re.fullmatch(r"[-+]?\d+", str(value.constant).strip()):
            return int(value.constant)
        if value.is_constant:
            raise Untranslatable(f"{setting} is no whole number")
        return self.as_option(value, setting)

    def as_option(self, value: Value, label: str) -> str:
        """Any value that does not depend on a row, as text for an option."""
        if value.template is not None:
            return value.template
        is_text = value.type.held_as == "text" or value.kind in WHOLE
        return marker(self.let(value if is_text else conversions.as_text(value), label))

    def let(self, value: Value, label: str) -> str:
        """The name of a variable that its tasks and its flow have this value in."""
        key = f"{self.name}.{label.lower()}"
        while self.lets.get(name := self.job.variables.name(key), value.sql) != value.sql:
            key += "_"
        self.lets[name] = value.sql
        return name

    def password(self, setting: str, label: str, *, also: str = "") -> str | None:
        """For an option: the variable that it names, or else one of the environment.

        `also` is one that was found elsewhere, as in a URL.
        """
        stored = self.settings.text(setting).strip()
        is_empty = stored in NO_PASSWORD or EMPTY_LITERAL.fullmatch(stored)
        if is_empty and (not also or MARKED.fullmatch(also)):
            return also or None
        if stored.startswith(("context.", "(")) and marked_names(text := self.option(setting)):
            return text
        return marker(templates.ENVIRONMENT + environment_name(f"{label}_password"))
