"""What a project defines once for all its flows, with one environment chosen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr

from rowmill.model.options import Options

HISTORY_DAYS = 90


class Connection(Options):
    """How to reach a database or a service."""

    url: str
    """Its address, with no password in it."""
    user: str | None = None
    """The name to log in with."""
    password: SecretStr | None = None
    """Always `${env.NAME}`: an environment variable."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Further settings, which depend on what it reaches."""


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
