"""Kettle's variables, as the parameters of a flow or a job."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.files.entries import marker
from rowmill.files.yaml_writing import Block
from rowmill.importers.marks import (
    MARKED,
    SECRET,
    environment_name,
    marked_names,
    parameter,
    written,
)
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql, templates
from rowmill.model.params import NAME

_VARIABLE = re.compile(r"\$\{([^${}]+)\}|%%([^%\s]+)%%")
_BYTES = re.compile(r"\$\[([0-9a-fA-F]{1,2}(?:, ?[0-9a-fA-F]{1,2})*)\]")
_ENCRYPTED, _DEEPEST = "Encrypted ", 5
_ARGUMENT = re.compile(r"argument_(\d+)")
OF_JOB = (
    *("Internal.Job.Name", "Internal.Job.Filename.Name"),
    *("Internal.Workflow.Name", "Internal.Workflow.Filename.Name"),
)
"""The internal variables that a transformation gets from its job."""
_OF_JAVA = {"file.separator": "/", "line.separator": "\n", "path.separator": ":", "user.dir": "."}


def has_variables(text: str) -> bool:
    return bool(_VARIABLE.search(text))


def names_in(text: str) -> list[str]:
    return [(first or second).strip() for first, second in _VARIABLE.findall(text)]


def placeholder(name: str) -> str:
    """What a variable that nothing has set stands for."""
    return f"${{{name}}}"


@dataclass
class Variables:
    """Those that one file uses."""

    known: Mapping[str, str]
    """Values that come from outside the file, as from kettle.properties."""
    aliases: Mapping[str, str]
    """The parameters that stand for Kettle's internal variables."""
    fixed: Mapping[str, str]
    """The internal variables that never change, such as the file's name."""
    declared: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The file's own parameters, each with its default and its description."""
    used: dict[str, str | None] = field(default_factory=dict)
    """Each with the value that it has if nothing sets it. By default that is its own `${name}`."""
    passed_on: dict[str, str] = field(default_factory=dict)
    """The defaults of parameters that only the files which it runs declare."""
    is_open: bool = False
    """Whether it may set variables that only a run can tell."""
    passwords: set[str] = field(default_factory=set)
    """Those that it, or a file that it runs, logs in with, whatever they are called."""

    def is_secret(self, name: str) -> bool:
        return name in self.passwords or bool(SECRET.search(name))

    def is_stored_secret(self, name: str, text: str) -> bool:
        is_plain = bool(text) and not has_variables(text)
        return text.startswith(_ENCRYPTED) or (is_plain and self.is_secret(name))

    def use(self, name: str, unset: str | None = None) -> str:
        """The name of the parameter for a variable."""
        name = self.aliases.get(name, name)
        if (name.startswith("Internal.") and name not in OF_JOB) or not re.fullmatch(NAME, name):
            raise Untranslatable(f"the variable {name} is not supported")
        if self.used.get(name) is None:
            self.used[name] = unset
        return name

    def expose(self, name: str) -> None:
        """Have a variable under its own name, for a value that names it and is expanded later."""
        if name in self.aliases or name in self.fixed:
            self.known = {**self.known, name: placeholder(name)}
        if name in self.known or _system(name):
            self.used.setdefault(name, None)

    def secret(self, name: str) -> str:
        """A parameter that comes from the environment, in place of a value that the file stores."""
        self.known = {**self.known, name: _ENCRYPTED}
        return self.use(name)

    def initial(self, name: str) -> str:
        """A parameter that keeps the value with which another starts."""
        self.known = {**self.known, f"{name}.initial": placeholder(name)}
        return self.use(f"{name}.initial")

    @property
    def arguments(self) -> list[str]:
        return list(filter(_ARGUMENT.fullmatch, self.used))

    def argument(self, number: int) -> str:
        """The parameter for an argument of the command line, counting from 1."""
        return [self.use(f"argument_{n}", "") for n in range(1, number + 1)][-1]

    def option(self, text: str) -> str:
        """Text for an option, with its variables marked. It may be joined to other text."""

        def marked(found: re.Match[str]) -> str:
            name = (found[1] or found[2]).strip()
            return self.fixed[name] if name in self.fixed else marker(self.use(name))

        option = _BYTES.sub(_characters, _VARIABLE.sub(marked, text))
        if re.search(r"\$\{[^}]*\0", option):
            raise Untranslatable("the name of a variable is made from another")
        return option

    def settled(self, text: str) -> str:
        """The text with those variables filled in that no run changes, such as its folder."""

        def value(found: re.Match[str]) -> str:
            name = (found[1] or found[2]).strip()
            if name in self.aliases or name == "PROJECT_HOME":
                return self.known.get(self.aliases.get(name, name), found[0])
            return self.fixed.get(name, found[0])

        return _VARIABLE.sub(value, text)

    def presumed(self, text: str) -> str:
        """As `settled`, and with the other variables at their defaults, if they have any."""
        values = {**self.known, **{name: own for name, (own, _) in self.declared.items()}}
        for _ in range(_DEEPEST):
            text = self.settled(text)
            text = _VARIABLE.sub(lambda found: values.get(found[1] or found[2], found[0]), text)
        return text

    def sql(self, text: str) -> str:
        """The same text as an expression."""
        parts = MARKED.split(self.option(text))
        terms = [parameter(p) if n % 2 else sql.literal(p) for n, p in enumerate(parts) if p]
        return f"concat({', '.join(terms)})" if len(terms) > 1 else "".join(terms) or "''"

    def default(self, name: str) -> str:
        """The value of a variable that nothing sets, with the variables in it marked."""
        own = self.declared.get(name, ("", ""))[0] or self.known.get(name) or _system(name)
        is_secret = (own or "").startswith(_ENCRYPTED) or self.is_secret(name)
        if is_secret and (own or (name in self.used and self.used[name] is None)):
            return marker(templates.ENVIRONMENT + environment_name(name))
        if own or name in self.declared or name in self.known:
            return self.option(own or "")
        given = self.used.get(name)
        return placeholder(name) if given is None else given

    def params(self) -> Block:
        """For the head of the file. Arguments come first, and each after those that it uses."""
        params = Block()

        def put(name: str, within: tuple[str, ...]) -> None:
            default = self.default(name)
            for other in marked_names(default):
                if other in (*within, name):
                    default = default.replace(marker(other), placeholder(other))
                elif other not in params and not other.startswith(templates.ENVIRONMENT):
                    put(other, (*within, name))
            description = self.declared.get(name, ("", ""))[1]
            described = {"description": description} if description else {}
            params[name] = {"default": written(default), **described}

        for name in (*self.arguments, *self.declared, *self.used):
            put(name, ())
        return params


def _characters(found: re.Match[str]) -> str:
    return bytes(int(each, 16) for each in found[1].split(",")).decode("latin-1")


def _system(name: str) -> str | None:
    folders = {"java.io.tmpdir": tempfile.gettempdir(), "user.home": str(Path.home())}
    return (_OF_JAVA | folders).get(name)
