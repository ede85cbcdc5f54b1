"""The settings of one node, with their Java translated."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from rowmill.files.entries import marker
from rowmill.importers.java import conversions, expressions, syntax
from rowmill.importers.java.values import WHOLE, Type, Value
from rowmill.importers.marks import environment_name, marked_names
from rowmill.importers.talend.items import Node
from rowmill.importers.talend.scope import NodeScope, Rows
from rowmill.importers.talend.settings import Settings
from rowmill.importers.talend.source_job import SourceJob
from rowmill.importers.talend.variables import Place
from rowmill.importers.translated import Untranslatable
from rowmill.model import templates

_NOT_JAVA = {'"""': r'"\""', '"\\"': r'"\\"'}
"""How Studio stores a quote and a backslash where one character is asked for."""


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
        value = compiler.value(syntax.expression(_NOT_JAVA.get(code.strip(), code)))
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
        key, text = f"{self.name}.{label.lower()}", value
        if value.type.held_as != "text" and value.kind not in WHOLE:
            text = conversions.as_text(value)
        while self.lets.get(name := self.job.variables.name(key), text.sql) != text.sql:
            key += "_"
        self.lets[name] = text.sql
        return marker(name)

    def password(self, setting: str, label: str) -> str | None:
        """For an option: the variable that it names, or else one of the environment."""
        stored = self.settings.text(setting).strip()
        if stored in ("", '""'):
            return None
        if stored.startswith(("context.", "(")) and marked_names(text := self.option(setting)):
            return text
        return marker(templates.ENVIRONMENT + environment_name(f"{label}_password"))
