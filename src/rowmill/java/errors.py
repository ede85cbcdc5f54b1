"""Java's exceptions. Where Python has one of the same meaning, that stands for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from rowmill.model.errors import CheckError

T = TypeVar("T")


class NumberFormatException(ValueError): ...


class IllegalStateException(RuntimeError): ...


class UnsupportedOperationException(RuntimeError): ...


class ConcurrentModificationException(RuntimeError): ...


class NoSuchElementException(RuntimeError): ...


class ClassCastException(RuntimeError): ...


class ParseException(Exception): ...


class FileNotFoundException(OSError): ...


class UnsupportedEncodingException(OSError): ...


class NoSuchAlgorithmException(Exception): ...


NullPointerException = (TypeError, AttributeError)
RuntimeException = (RuntimeError, ValueError, LookupError, ArithmeticError, *NullPointerException)
_IN_JAVA: dict[type, str] = {
    RuntimeError: "java.lang.RuntimeException",
    ValueError: "java.lang.IllegalArgumentException",
    IndexError: "java.lang.IndexOutOfBoundsException",
    ArithmeticError: "java.lang.ArithmeticException",
    OSError: "java.io.IOException",
    FileNotFoundException: "java.io.FileNotFoundException",
    ParseException: "java.text.ParseException",
    ConcurrentModificationException: "java.util.ConcurrentModificationException",
    NoSuchElementException: "java.util.NoSuchElementException",
    **dict.fromkeys(NullPointerException, "java.lang.NullPointerException"),
}
_BY_NAME = {
    "NumberFormatException": NumberFormatException,
    "ParseException": ParseException,
    "ArithmeticException": ArithmeticError,
    "NullPointerException": TypeError,
    "IndexOutOfBoundsException": IndexError,
    "IllegalArgumentException": ValueError,
}


def not_null(value: T | None) -> T:
    if value is None:
        raise TypeError("NullPointerException")
    return value


def message(error: BaseException) -> str | None:
    return None if error.args in ((), (None,)) else str(error)


def error_text(error: BaseException) -> str:
    name = _IN_JAVA.get(type(error), f"java.lang.{type(error).__name__}")
    return name if message(error) is None else f"{name}: {error}"


def named_in(reason: str) -> Exception:
    """The exception that a function of the dialects tells of."""
    for name, kind in _BY_NAME.items():
        if name in reason:
            return kind(reason.partition(name)[2].removeprefix(": ") or reason)
    return ValueError(reason)


@contextmanager
def as_in_java() -> Iterator[None]:
    try:
        yield
    except (CheckError, ValueError) as error:
        raise named_in(error.cause if isinstance(error, CheckError) else str(error)) from None
