"""The command line of Kitchen and Pan, read as they read it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rowmill.importers.kettle import properties
from rowmill.importers.library import read_xml
from rowmill.model.errors import CheckError, ParamError
from rowmill.model.locations import without_file_scheme

_WITH_VALUES = {
    *("file", "param", "level", "logfile", "log", "rep", "dir", "job", "trans", "user", "pass"),
    *("maxloglines", "maxlogtimeout", "initialDir", "trustuser"),
}
_SWITCHES = {"norep", "listparam", "version", "safemode", "metrics"}
_REFUSED = {"listdir", "listjobs", "listtrans", "listrep", "exprep", "export", "custom"}
_OPTION = re.compile(r"[-/](\w+)(?:[=:](.*))?", re.DOTALL)


@dataclass
class CommandLine:
    options: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)
    """All that is no option, as Kettle passes on even a misspelt one."""

    @classmethod
    def of(cls, words: Sequence[str]) -> "CommandLine":
        line, rest = cls(), iter(filter(None, words))
        for word in rest:
            name, value = found.groups() if (found := _OPTION.fullmatch(word.strip())) else ("", "")
            if name in _REFUSED:
                raise ParamError(f"-{name} is not supported")
            if name in _SWITCHES:
                line.options[name] = value or "Y"
            elif name in _WITH_VALUES:
                line._take(name, next(rest, None) if value is None else value)
            else:
                line.arguments.append(word)
        return line

    def _take(self, name: str, value: str | None) -> None:
        if value is None:
            raise ParamError(f"-{name} needs a value")
        if name != "param":
            self.options[name] = value
            return
        key, equals, given = value.partition("=")
        if not (key and equals):
            raise ParamError("write -param:NAME=VALUE")
        self.params.setdefault(key.strip(), given)

    def is_on(self, switch: str) -> bool:
        return self.options.get(switch, "").upper() == "Y"

    def file(self, noun: str, suffix: str) -> Path:
        """`noun` is the option that names it in a repository."""
        if given := self.options.get("file"):
            return Path(without_file_scheme(given))
        if not (self.options.get("rep") and self.options.get(noun)) or self.is_on("norep"):
            raise CheckError(f"name a file with -file, or with -rep and -{noun}")
        folder = self.options.get("dir", "").strip("/")
        return _repository(self.options["rep"]) / folder / (self.options[noun] + suffix)


def _repository(name: str) -> Path:
    listed = read_xml(properties.kettle_folder() / "repositories.xml")
    if folder := listed.xpath("string(repository[name=$name]/base_directory)", name=name):
        return Path(without_file_scheme(folder))
    raise CheckError(f"{name} is no repository of files; export it, and use -file")
