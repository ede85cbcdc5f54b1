"""Paths that may be on a server: `s3://bucket/key` and `sftp://host/path`."""

import os
import re
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, NoReturn, Self
from urllib.parse import unquote

from rowmill.model.errors import CheckError

# One slash will do, because a plain Path has dropped the other.
_REMOTE = re.compile(r"(?i)(s3|sftp):[/\\]")
_OTHER_URL = re.compile(r"(?i)([a-z][a-z0-9+]+):/")
_FILE_URL = re.compile(r"(?is)file:(?://(?:localhost(?=/))?)?(?:/(?=[a-z]:))?(.+)")
_PASSWORD = re.compile(r"^(\w+://[^/:\[]*):(?:[^/]*|(?!\d*/).*?)@(?=[^@/]*(?:/|$))")

if TYPE_CHECKING:
    _Concrete = Path
else:
    _Concrete = type(Path())  # Before Python 3.12, Path itself cannot have subclasses.


class RemotePath(_Concrete):
    """A URL that is joined and taken apart like any path, and is always absolute.

    >>> print(Path("project") / location("s3://lake/in") / "a.csv")
    s3://lake/in/a.csv
    """

    def __str__(self) -> str:
        scheme, *rest = self.parts or ("",)
        return f"{scheme.lower()}//{'/'.join(rest)}"

    def __rtruediv__(self, folder: Any) -> Self:
        return self

    def absolute(self) -> Self:
        return self

    def is_absolute(self) -> bool:
        return True

    def resolve(self, strict: bool = False) -> Self:
        return self

    def expanduser(self) -> Self:
        return self

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise CheckError(f"{shown(self)} is not on this machine; only steps and tasks can reach it")

    # Otherwise Python would look in a local folder called "s3:", and quietly find nothing.
    __fspath__ = glob = rglob = iterdir = _refuse


def is_remote(path: PurePath | str) -> bool:
    return _REMOTE.match(str(path)) is not None


def location(path: PurePath | str) -> Path:
    """A path as a user gives it: a URL, or a local path that may start with `~`."""
    if is_remote(path):
        return RemotePath(str(path))
    if url := _OTHER_URL.match(str(path)):  # It would quietly become a local folder called "ftp:".
        raise CheckError(f"a path may start with s3:// or sftp://, but not with {url[1]}://")
    # Path.expanduser would refuse a name such as `~draft.csv`.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def without_file_scheme(text: str) -> str:
    """The path in a `file:` URL, and any other text as it is.

    >>> without_file_scheme("file:///C:/two%20words.csv"), without_file_scheme("file:/in/%%day%%")
    ('C:/two words.csv', '/in/%%day%%')
    """
    if not (url := _FILE_URL.fullmatch(text)):
        return text
    # No escape has two percent signs, so what stands between such pairs is a variable.
    parts = enumerate(re.split(r"(%%[^%\s]+%%)", url[1]))
    return "".join(part if n % 2 else unquote(part) for n, part in parts)


def shown(path: PurePath | str) -> str:
    """A path as messages and rows may hold it.

    >>> shown(Path("sftp://ann:secret@files:2222/in/a@b.csv"))
    'sftp://ann@files:2222/in/a@b.csv'
    """
    return _PASSWORD.sub(r"\1@", str(location(path))) if is_remote(path) else str(path)
