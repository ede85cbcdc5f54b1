"""Java's readers and writers of text files."""

import codecs
import io
import os
from typing import IO, Self

from rowmill.dialects.java_encodings import ENCODINGS
from rowmill.java.errors import FileNotFoundException, not_null
from rowmill.java.objects import whole
from rowmill.model.errors import RunError


def opened(file: object, mode: str) -> IO[bytes]:
    """`file` is a File or a path."""
    try:
        return open(str(not_null(file)), f"{mode}b")  # noqa: PTH123
    except OSError as error:
        raise FileNotFoundException(f"{file} ({os.strerror(error.errno or 0)})") from None


class _Text:
    newline: str | None

    def __init__(self, stream: IO[bytes], encoding: str = "utf-8") -> None:
        if codecs.lookup(encoding).name not in ENCODINGS:
            raise RunError(f"the encoding {encoding} is not supported")
        self._file = io.TextIOWrapper(stream, encoding, "replace", self.newline)

    @property
    def _open(self) -> IO[str]:
        if self._file.closed:
            raise OSError("Stream closed")
        return self._file

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Reader(_Text):
    newline = None

    def read_line(self) -> str | None:
        line = self._open.readline()
        return line.removesuffix("\n") if line else None


class Writer(_Text):
    newline = ""

    def write(self, text: str, end: str = "") -> Self:
        self._open.write(whole(text) + end)
        return self

    def flush(self) -> None:
        self._open.flush()
