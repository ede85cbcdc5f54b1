"""What a project defines once for all its flows, with one environment chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr

from rowmill.model.options import Options

HISTORY_DAYS = 90
FEED_NAME = r"^\w[\w-]*$"
Level = Literal["debug", "info", "warning", "error"]


class Connection(Options):
    """How to reach a database or a service."""

    url: str
    """Its address, with no password in it."""
    user: str | None = None
    """The name to log in with."""
    password: SecretStr | None = None
    """Never the password itself: `${env.NAME}`, or a parameter."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Further settings, which depend on what it reaches."""


class FeedEntry(Options):
    """A feed that can be started by its name."""

    file: str = ""
    """Its YAML or Python file, relative to the project file."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for its parameters, above those of the project."""
    groups: list[str] = Field(default_factory=list)
    """The groups to serve. By default all."""
    log_level: Level = "info"
    """`info` tells of each file, and `debug` of each batch."""
    metrics_port: Annotated[int, Field(ge=0, le=65_535)] | None = None
    """A port of 127.0.0.1 for Prometheus."""


@dataclass(frozen=True)
class Definition:
    """Options as the project file gives them, with `${...}` not yet filled in."""

    options: Mapping[str, Any]
    where: str


@dataclass(frozen=True)
class Project:
    folder: Path = Path()
    params: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, Definition] = field(default_factory=dict)
    connections: Mapping[str, Definition] = field(default_factory=dict)
    file: Path | None = None
    environment: str | None = None
    history_days: int = HISTORY_DAYS
    feeds: Mapping[str, FeedEntry] = field(default_factory=dict)
    params_of: Mapping[Path, Mapping[str, Any]] = field(default_factory=dict)
    """What is laid over `params` for a flow or a job, by the full path of its file."""

    def seen_from(self, file: Path | None) -> "Project":
        own = self.params_of and file and self.params_of.get(file.resolve())
        return replace(self, params={**self.params, **own}) if own else self
