"""Users' routines: a Python file for each, with a function for each of its static methods."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rowmill.importers.java import conversions, methods
from rowmill.importers.java.python import classes, library, through_sql
from rowmill.importers.java.python.classes import UNKNOWN
from rowmill.importers.java.python.module import Module, Names
from rowmill.importers.java.python.static_class import Signature, StaticClass
from rowmill.importers.java.python.terms import Term, quoted
from rowmill.importers.java.values import Kind, Type, Value, constant
from rowmill.importers.talend.repository import current, items_in
from rowmill.importers.translated import Missing, Untranslatable

if TYPE_CHECKING:
    from rowmill.importers.talend.source_job import SourceJob

_TO_SUPPLY = "a routine is yours to supply"
_NO_ROUTINES = re.compile(
    r"(Talend|Local|Zone|Offset|Resume|Parser|Formatter)(Date.*|Time|String.*|Data.*|Id|Utils?)"
    r"|DataOperation|Mathematical|Numeric|Relational|StringHandling|PasswordEncryptUtil"
    r"|Base64|Byte|Charset|Class|DateTimeFormatter|Duration|Files|Float|InetAddress|Instant"
    r"|MessageDigest|Normalizer|Optional|Paths|Period|Runtime|Short|TimeUnit|TimeZone|URL..coder"
)
"""The classes of Java's and Talend's own that no translation knows, but jobs call."""


@dataclass
class Caller:
    """A Python file, and the names within the function that is being written."""

    path: Callable[[], Path]
    module: Module
    names: Names


def call(
    job: "SourceJob", owner: str, method: str, arguments: Sequence[Value], cast: Type | None
) -> Value:
    """`cast` is the type that the result is given, for a routine whose source is missing."""
    if methods.is_class(imported := _imported(job, owner)):
        return methods.call_static(imported, method, arguments)
    shown = f"{owner}.{method}({', '.join(each.kind for each in arguments)})"
    if not (routine := _routine(job, owner)):
        raise Untranslatable(f"the method {shown} is not supported")
    kinds = [classes.of(each.type) for each in arguments]
    signature = routine.chosen(method, kinds, classes.of(cast) if cast else UNKNOWN)
    parameters, result = [each.in_sql for each in signature.parameters], signature.result.in_sql
    if signature.result == UNKNOWN:
        raise Untranslatable(
            f"the type that {shown} gives is not known without its source",
            "it calls a routine whose source is missing",
        )
    if None in parameters or not result or result.kind is Kind.OBJECT:
        raise Untranslatable(
            f"{shown} takes or gives what no column can hold", "a routine takes or gives an object"
        )
    path = _use(job, routine, signature)
    job.functions[signature.function] = job.python_reference(signature.function, path)
    passed = map(conversions.assigned, arguments, filter(None, parameters))
    return called(signature.function, [each.sql for each in passed], result)


def called(name: str, arguments: list[str], result: Type, *, never_null: bool = False) -> Value:
    """Python's floats are doubles."""
    sql = f"{name}({', '.join(arguments)})" + "::float4" * (result.kind is Kind.FLOAT)
    return Value(sql, result, never_null=never_null)


def call_from_python(
    job: "SourceJob", caller: Caller, owner: str, method: str, arguments: Sequence[Term]
) -> Term | None:
    """None if the class is no routine, nor one that the job imports."""
    if (imported := _imported(job, owner)).startswith("org.") and methods.is_class(imported):
        return through_sql.call(imported, method, arguments, caller.module, caller.names)
    if not (routine := _routine(job, owner)):
        return None
    signature = routine.chosen(method, [each.type for each in arguments], UNKNOWN)
    return _loaded(job, caller, _use(job, routine, signature), signature, arguments)


def _loaded(
    job: "SourceJob", caller: Caller, path: Path, signature: Signature, arguments: Sequence[Term]
) -> Term:
    reference = job.library.python.reference(path, signature.function, caller.path())
    code = f"java.load(__file__, {quoted(reference)})"
    return signature.called(
        caller.module.constant(signature.function, code, caller.names), arguments
    )


def constant_of(job: "SourceJob", parts: tuple[str, ...]) -> Value | None:
    """Such as `Limits.MOST`."""
    routine = _routine(job, ".".join(parts[:-1]))
    term = routine.constant(parts[-1]) if routine else None
    kind = term.type.in_sql if term else None
    return constant(term.constant, kind) if term and kind else None


def _path(job: "SourceJob", name: str) -> Path:
    files = job.library.python
    return files.path((job.repository, name), files.folder / "routines" / f"{name}.py")


def _use(job: "SourceJob", routine: StaticClass, signature: Signature) -> Path:
    files, path = job.library.python, _path(job, routine.name)
    files.modules[path] = routine.module
    if not signature.lack:
        return path
    reason = f"{signature.function} is yours to supply, as {signature.lack}"
    where = f"write it in {path.relative_to(files.folder).as_posix()}"
    if not files.out:
        raise Untranslatable(f"{reason}; import the job, and {where}", _TO_SUPPLY)
    gap = Missing(f"{routine.name}.{signature.name}", "routine", f"{reason}; {where}", _TO_SUPPLY)
    job.result.gaps += [gap] * (gap not in job.result.gaps)
    return path


def _routine(job: "SourceJob", owner: str) -> StaticClass | None:
    name = methods.class_name(owner)
    is_known = name in library.CLASSES or methods.is_class(name) or _NO_ROUTINES.fullmatch(name)
    if not re.fullmatch(r"\w+", name) or is_known or _is_javas(_imported(job, owner)):
        return None
    known, key = job.library.routines, (job.repository, name)
    if key not in known:
        source = _source(job, name)
        if source is None and not (name[0].isupper() or name in _listed(job)):
            return None
        known[key] = routine = StaticClass(name, source, _Others(job, name))
        routine.translate()
    return known[key]


@dataclass
class _Others:
    """What one routine sees of the others."""

    job: "SourceJob"
    name: str

    def constant(self, parts: tuple[str, ...]) -> Term | None:
        routine = _routine(self.job, ".".join(parts[:-1]))
        return routine.constant(parts[-1]) if routine else None

    def call(
        self, module: Module, names: Names, owner: str, method: str, arguments: Sequence[Term]
    ) -> Term | None:
        if not (routine := _routine(self.job, owner)):
            return None
        if not (routine.source and routine.is_done):
            raise Untranslatable(f"the method {owner}.{method} is not supported")
        signature = routine.chosen(method, [each.type for each in arguments], UNKNOWN)
        if signature.lack:
            raise Untranslatable(f"it calls {signature.function}")
        path = _use(self.job, routine, signature)
        return _loaded(
            self.job,
            Caller(partial(_path, self.job, self.name), module, names),
            path,
            signature,
            arguments,
        )


def _imported(job: "SourceJob", name: str) -> str:
    """The full name of a class. What one component imports, all of its job see."""
    for each in job.process.root.iter("{*}elementParameter"):
        if each.get("name") == "IMPORT":
            code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", each.get("value", ""))
            if found := re.search(rf"\bimport\s+([\w.]+\.{re.escape(name)})\s*;", code):
                return found[1]
    return name


def _is_javas(name: str) -> bool:
    return name.startswith(("java.", "javax."))


def _listed(job: "SourceJob") -> set[str]:
    return {each.get("name") for each in job.process.root.iter("{*}routinesParameter")}


def _source(job: "SourceJob", name: str) -> str | None:
    folders = [each / "code" / "routines" for each in list(job.path.resolve().parents)[:8]]
    near = [item for folder in folders if folder.is_dir() for item in items_in(folder)]
    for item in current(near) + current(job.repository.items):
        if item.name == name and not item.is_job:
            data = item.path.read_bytes()
            try:
                return data.decode("utf-8-sig")
            except UnicodeDecodeError:
                return data.decode("cp1252", "replace")
    return None
