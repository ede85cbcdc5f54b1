"""Components that hold Java. It becomes expressions if it can, and otherwise Python."""

from collections.abc import Callable
from copy import copy, deepcopy

from rowmill.importers.java import syntax
from rowmill.importers.java.effects import NeedsPython
from rowmill.importers.talend import bodies, python_code, shared_locals
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.translated import Untranslatable


def _either(node: Draft, in_sql: Callable[[Draft], None], in_python: Callable[[], None]) -> None:
    attempt = copy(node)
    for name in ("entries", "tasks", "later", "lets", "drawn", "names"):
        setattr(attempt, name, deepcopy(getattr(node, name)))
    learning = node.job.variables.learning
    wanted = {name: set(getattr(learning, name)) for name in ("unset", "carried")}
    try:
        in_sql(attempt)
    except Untranslatable as refusal:
        tried = {name: getattr(learning, name) for name in wanted}
        vars(learning).update(wanted)
        try:
            in_python()
        except Untranslatable:
            vars(learning).update(tried)
            if isinstance(refusal, NeedsPython):
                raise
            raise refusal from None
    else:
        vars(node).update(vars(attempt))


def _wrapped(node: Draft, setting: str) -> str:
    declares = shared_locals.DECLARING.get(node.node.type) == setting
    code = node.settings.text(setting)
    return shared_locals.wrapped(node.job.wiring, node.node, code, declares=declares)


def _fill_rows(node: Draft, code: str) -> None:
    if not node.has_input:
        node.add("generate", {"count": 1, "into": "row number"})
    label = next((each.label for each in node.outputs()), "output_row")
    bodies.for_each_row(node, code, label, node.node.columns)


@component("tJava", carries=True)
def java(node: Draft) -> None:
    """`set`, `print` and the like, or [Python](talend-java.md)."""
    code = _wrapped(node, "CODE")
    if node.outputs() and not node.has_input:
        _either(node, lambda d: _fill_rows(d, code), lambda: python_code.flex(node, "", code, ""))
        return
    _either(node, lambda draft: bodies.once(draft, code), lambda: python_code.once(node, code))
    if node.has_input and node.outputs():
        node.conform()


@component("tJavaRow", carries=True)
def java_row(node: Draft) -> None:
    """`derive`, `print` and the like, or [Python](talend-java.md)."""
    code, _ = _wrapped(node, "CODE"), node.input
    _either(node, lambda d: _fill_rows(d, code), lambda: python_code.for_each_row(node, code))


@component("tJavaFlex", carries=True)
def java_flex(node: Draft) -> None:
    """As a tJava, a tJavaRow and another tJava."""
    parts = ("CODE_START", "CODE_MAIN", "CODE_END")
    node.settings.ignore("DATA_AUTO_PROPAGATE", "Version_V2_0", "Version_V3_2", "Version_V4.0")

    def in_sql(draft: Draft) -> None:
        start, main, end = (_wrapped(draft, each) for each in parts)
        bodies.once(draft, start)
        if draft.has_input or draft.outputs():
            syntax.statements(main)
            _fill_rows(draft, _propagating(draft, main))
        else:
            bodies.once(draft, main)
        before, draft.tasks = draft.tasks, []
        bodies.once(draft, end)
        draft.tasks, draft.later = before, draft.tasks

    def in_python() -> None:
        start, main, end = map(node.settings.text, parts)
        python_code.flex(node, start, _propagating(node, main), end)

    _either(node, in_sql, in_python)


def _propagating(node: Draft, code: str) -> str:
    """With the assignments that Talend adds, which one of its versions puts after the code."""
    if not (node.settings.flag("DATA_AUTO_PROPAGATE") and node.has_input and node.outputs()):
        return code
    names = [each.name for each in node.node.columns if each.name in node.rows["input_row"]]
    copies = "".join(f"output_row.{name} = input_row.{name};\n" for name in names)
    return f"{code}\n{copies}" if node.settings.flag("Version_V3_2") else copies + code


@component("tLibraryLoad", is_task=True)
def library_load(node: Draft) -> None:
    """Nothing. Code that uses the library is a gap."""
