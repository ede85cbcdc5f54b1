"""Python code and files that a flow refers to by name."""

import importlib
import importlib.util
import os
import re
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from rowmill.model.configured import place
from rowmill.model.errors import CheckError, RowmillError, unknown
from rowmill.model.functions import Function, describe
from rowmill.model.options import Means, named_in_text

_folder: ContextVar[Path] = ContextVar("folder", default=Path())
_is_unread = ContextVar("is_unread", default=False)
_modules: dict[tuple[Path, bytes], ModuleType] = {}
_forgotten = [time.time()]
_OWN = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[1]))
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
_importing = threading.RLock()


@contextmanager
def beside(file: Path | None) -> Iterator[None]:
    """Within this, names of code and of other flows are relative to the file."""
    token = _folder.set(file.parent if file else Path())
    try:
        yield
    finally:
        _folder.reset(token)


@contextmanager
def unread() -> Iterator[None]:
    """Within this, no Python file is run, and each name in one stands for a function."""
    token = _is_unread.set(True)
    try:
        yield
    finally:
        _is_unread.reset(token)


def _stand_in(*_: object) -> str:
    raise AssertionError("a function that was not read has been called")


@dataclass(frozen=True)
class Unwritten:
    """In the place of a function that its user has yet to write."""

    cause: str
    where: str

    def __call__(self, *_: object) -> None:
        raise CheckError(self.cause, where=self.where)


def locate(path: str | Path) -> Path:
    return (_folder.get() / path).resolve()


def import_file(path: Path) -> ModuleType:
    """Run a Python file once. As with a script, it can import the modules beside it."""
    path = path.resolve()
    if not path.is_file():
        raise CheckError(f"no file {relative(path, Path())!r}")
    with _importing:
        return _imported(path)


def forget_edited(folder: Path) -> None:
    """For a process that lasts: once a module in the folder is edited, all there is run anew."""
    with _importing:
        own = {
            name: Path(str(module.__file__))
            for name, module in list(sys.modules.items())
            if is_users(module, folder)
        }
        if any(not e.exists() or e.stat().st_mtime >= _forgotten[0] for e in own.values()):
            for name in own:
                del sys.modules[name]
            _modules.clear()
            _forgotten[0] = time.time()


def is_users(module: object, folder: Path) -> bool:
    """Whether it is in the folder or beside a flow's file, and is no installed package."""
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    homes = tuple(f"{each}{os.sep}" for each in (folder, *(path.parent for path, _ in _modules)))
    return file.startswith(homes) and not (file.startswith(_OWN) or _INSTALLED.search(file))


def _imported(path: Path) -> ModuleType:
    key = (path, path.read_bytes())
    if key not in _modules:
        name = f"rowmill_file_{len(_modules)}_{path.stem}"
        spec: Any = importlib.util.spec_from_file_location(name, path)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        if str(path.parent) not in sys.path:
            # After Python's own modules, which a flow called xml.py must not hide from a step.
            own = sysconfig.get_path("stdlib")
            sys.path.insert(sys.path.index(own) + 1 if own in sys.path else 0, str(path.parent))
        with users_code(path):
            # Cached bytecode would miss an edit made within a second of the last.
            exec(compile(key[1], str(path), "exec"), vars(module))
        _modules[key] = module
    return _modules[key]


@contextmanager
def users_code(file: Path) -> Iterator[None]:
    """Report an exception as a failed check, at the last line of the file that it passed."""
    try:
        yield
    except RowmillError as error:
        error.where = error.where or _last_line(error, file)
        raise
    except SyntaxError as error:
        where = place(error.filename or file, error.lineno or 1)
        raise CheckError(f"SyntaxError: {error.msg}", where=where) from error
    except Exception as error:
        raise CheckError(describe(error), where=_last_line(error, file)) from error


def _last_line(error: Exception, file: Path) -> str:
    passed = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in passed if frame.f_code.co_filename == str(file)]
    return place(file, lines[-1] if lines else 1)


def find(reference: str) -> Any:
    """The object that `file.py:name` or `package.module:name` stands for."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise CheckError(f"write {reference!r} as file.py:name or package.module:name")
    if _is_unread.get():
        return _stand_in
    try:
        is_file = source.endswith(".py")
        module = import_file(locate(source)) if is_file else importlib.import_module(source)
    except ImportError as error:
        raise CheckError(str(error)) from None
    if not hasattr(module, name):
        defined = (each for each in vars(module) if not each.startswith("_"))
        raise CheckError(f"{source} has {unknown('function', name, defined)}")
    if isinstance(found := getattr(module, name), Unwritten):
        found()
    return found


def reference_to(function: Callable[..., Any], folder: Path) -> str:
    """How a file in the folder would name the function."""
    body = function.body if isinstance(function, Function) else function
    name = getattr(body, "__name__", repr(body))
    if not (is_importable(function, name) or is_importable(body, name)):
        raise CheckError(f"YAML can name only a function at the top of a module, not {name}")
    module = sys.modules[body.__module__]
    file = getattr(module, "__file__", None)
    installed = file and any(
        Path(file).is_relative_to(sysconfig.get_path(each)) for each in ("stdlib", "purelib")
    )
    if not file or module.__package__ or installed:
        return f"{module.__name__}:{name}"
    return f"{relative(Path(file), folder)}:{name}"


def is_importable(thing: Any, name: str) -> bool:
    """Whether the module that defined it has it under that name."""
    body = thing.body if isinstance(thing, Function) else thing
    return getattr(sys.modules.get(getattr(body, "__module__", "")), name, None) is thing


def relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _callable(value: object) -> object:
    found = find(value) if isinstance(value, str) else value
    if not callable(found):
        raise ValueError("it should be a function, or its name as file.py:name")
    return found


Code = Annotated[Callable[..., Any], named_in_text(_callable), Means("function")]
"""An option that is a Python function."""
