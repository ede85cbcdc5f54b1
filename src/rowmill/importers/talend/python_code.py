"""The Java of tJava, tJavaRow and tJavaFlex as Python, where no expression can say it."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from rowmill.importers.java import syntax
from rowmill.importers.java.python import reading
from rowmill.importers.java.python.conversions import default
from rowmill.importers.java.python.expressions import Expressions
from rowmill.importers.java.python.module import Names
from rowmill.importers.java.python.statements import Body
from rowmill.importers.java.python.terms import Place, quoted
from rowmill.importers.java.values import Type, Value
from rowmill.importers.marks import parameter
from rowmill.importers.marks import quoted as column_name
from rowmill.importers.talend import shared_locals
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.items import ROWS, Column, Style
from rowmill.importers.talend.python_globals import Globals, parameters
from rowmill.importers.talend.python_scope import INPUT, OUTPUT, PythonScope, type_of
from rowmill.importers.talend.scope import carried_name
from rowmill.importers.translated import Untranslatable

_MAIN = "rowmill$main"


def once(draft: Draft, code: str) -> None:
    """Add the task for a tJava."""
    function = _Function(draft, block := syntax.block(code), is_per_row=False)
    lines = function.body.lines(block.named_children)
    draft.task("call", function.options(function.define(draft.name, [], lines)))


def for_each_row(draft: Draft, code: str) -> None:
    """Add the step for a tJavaRow."""
    block = syntax.block(code)
    _add_step(_Function(draft, block, is_per_row=True), block, [])


def flex(draft: Draft, start: str, main: str, end: str) -> None:
    """Add the steps and the tasks for a tJavaFlex."""
    shared = shared_locals.of_others(draft.job.wiring, draft.node)
    for key in (each.key for each in shared):
        if any(each.node != draft.name for each in draft.job.variables.known.of(key)):
            raise Untranslatable("a local of Python's that another component sets is not supported")
    puts = "".join(f'\nglobalMap.put("{each.key}", {each.name});' for each in shared)
    start, main, end = (each + puts for each in (start, main, end))
    if draft.has_input:
        _around_rows(draft, syntax.block(f"{start}\n{_MAIN}: {{{main}\n}}{end}"))
    elif draft.job.process.out_of(draft.node, *ROWS, Style.ITERATE):
        _as_source(draft, syntax.block(f"{start}\n{main}\n{_MAIN}: ;\n{end}"))
    else:
        once(draft, f"{start}\n{main}\n{end}")


@dataclass
class _Function:
    draft: Draft
    code: Node
    is_per_row: bool
    names: Names | None = None

    def __post_init__(self) -> None:
        draft, self.module = self.draft, self.draft.job.python
        names = self.names or self.module.local_names(INPUT, OUTPUT, "variables", "state")
        has_rows = self.is_per_row and draft.has_input
        scope = draft.scope(draft.rows if has_rows else None)
        self.globals = Globals(draft, scope, self.is_per_row, reading.changes_others(self.code))
        self.scope = PythonScope(draft, self.globals, self.module, names)
        if has_rows:
            given = INPUT, draft.input.columns
            self.scope.rows |= dict.fromkeys([INPUT, draft.input.label], given)
        if self.is_per_row:
            labels = [OUTPUT, *(each.label for each in draft.outputs())]
            self.scope.rows |= dict.fromkeys(labels, (OUTPUT, draft.node.columns))
        self.body = Body(Expressions(self.scope, self.module, names))

    def define(self, name: str, passed: Sequence[str], lines: Sequence[str]) -> str:
        """Gives the reference to it."""
        listed = parameters(passed, lines)
        return self.draft.job.python_reference(self.module.define(name, listed, lines))

    def options(self, function: str) -> dict[str, object]:
        self.globals.settle()
        if counters := {name: parameter(name) for name in self.globals.counters}:
            self.draft.after("set", counters, export="all")
        return {"function": function, "variables": self.globals.sets()}

    def new_output(self, columns: Sequence[Column]) -> str:
        items = (f"{quoted(each.name)}: {default(type_of(each))}" for each in columns)
        return f"{{{', '.join(items)}}}"

    def giving(self, word: str, keys: dict[str, Type]) -> list[str]:
        """The row, with the values that variables have as it passes."""
        more = (
            f"{quoted(carried_name(key))}: variables.get({self.globals.name(key)})" for key in keys
        )
        return [f"{word} {OUTPUT}" + f" | {{{', '.join(more)}}}" * bool(keys)]


def _around_rows(draft: Draft, whole: Node) -> None:
    """The start and the end are tasks, and a variable holds what the start declares."""
    nodes = whole.named_children
    middle = next((n for n, e in enumerate(nodes) if syntax.text(e).startswith(_MAIN)), None)
    if middle is None:
        raise Untranslatable("start code that opens a block around its rows is not supported")
    main, rest = syntax.children(nodes[middle])[1], nodes[middle:]
    mentioned = {syntax.text(e) for node in rest for e in reading.descendants(node)}
    first = _Function(draft, whole, is_per_row=False)
    first.body.holder = lambda declaration, name: (
        "state." * (declaration in nodes[:middle] and name in mentioned)
    )
    lines = first.body.lines(nodes[:middle])
    places = {n: p for n, p in first.body.code.places.items() if n in mentioned}
    key = f"globalMap.{draft.name}"
    fetch = [f"state = variables[{first.globals.name(key)}]"] if places else []
    if places:
        first.globals.objects[key] = True
        lines = [f"state = variables[{first.globals.name(key)}] = SimpleNamespace()", *lines]

    def later(code: Node, *, is_per_row: bool) -> _Function:
        function = _Function(draft, code, is_per_row, first.scope.names)
        function.body.code.places = ChainMap[str, Place](dict(places))
        return function

    last = later(whole, is_per_row=False)
    last_lines = last.body.lines(rest[1:])
    _add_step(later(main, is_per_row=True), main, fetch)
    if _has_code(lines):
        draft.task("call", first.options(first.define(f"{draft.name}_start", [], lines)))
    if _has_code(last_lines):
        draft.after("call", last.options(last.define(f"{draft.name}_end", [], fetch + last_lines)))


def _has_code(lines: Sequence[str]) -> bool:
    return any(line and not line.startswith("#") for line in lines)


def _add_step(function: _Function, block: Node, before: list[str]) -> None:
    draft, scope = function.draft, function.scope
    function.body.jumps.skip = _skipping(draft)
    lines, columns = function.body.lines(block.named_children), draft.node.columns
    rows = [name for name, (own, _) in scope.rows.items() if own == OUTPUT]
    sure = {name for row, name in reading.surely_assigned(block) if row in rows}
    # Talend has one object for all the rows, so a column that a row leaves alone keeps its value.
    lasts = bool(scope.assigned - sure or scope.read & scope.assigned)
    new = function.new_output([each for each in columns if lasts or each.name not in sure])
    keys = function.globals.carried()
    lines = [
        *before,
        *[f"{OUTPUT} = {new}"] * (not lasts),
        *lines,
        *function.giving("return", keys),
    ]
    setup = function.define(f"{draft.name}_{OUTPUT}", [], [f"return {new}"]) if lasts else None
    options = function.options(function.define(draft.name, [INPUT, *[OUTPUT] * lasts], lines))
    _add_rows(draft, options | {"setup": setup}, keys)


def _skipping(draft: Draft) -> list[str] | None:
    """A `continue` skips all that Talend would do later with the row, in other branches too."""
    process = draft.job.process
    sources = [each.source for each in draft.job.wiring.upstream(draft.node)]
    is_alone = all(len(process.out_of(each, *ROWS, Style.ITERATE)) == 1 for each in sources)
    return ["return None"] if is_alone else None


def _as_source(draft: Draft, whole: Node) -> None:
    function, iterates = (
        _Function(draft, whole, is_per_row=True),
        draft.job.process.out_of(draft.node, Style.ITERATE),
    )
    function.body.labelled[_MAIN] = [marker := f"yield {_MAIN}"]
    lines, state = function.body.lines(whole.named_children), function.globals
    keys = state.written if iterates else state.carried()
    [giving] = function.giving("yield", keys)
    lines = [line.replace(marker, giving) if line.strip() == marker else line for line in lines]
    lines.insert(0, f"{OUTPUT} = {function.new_output(draft.node.columns)}")
    draft.add("generate", {"count": 1})
    _add_rows(draft, function.options(function.define(draft.name, ["_"], lines)), keys)
    if iterates:
        turns = {key: Value(column_name(carried_name(key)), kind) for key, kind in keys.items()}
        draft.loop = draft.stream, turns


def _add_rows(draft: Draft, options: dict[str, object], keys: dict[str, Type]) -> None:
    types = {each.name: each.type.held_as for each in draft.node.columns}
    types |= {carried_name(key): kind.held_as for key, kind in keys.items()}
    is_alone = types and not draft.arriving
    draft.add("python_rows", options | {"columns" if is_alone else "adds": types})
    carried = dict.fromkeys([*draft.arriving, *map(carried_name, keys)])
    draft.stream = replace(draft.stream, carried=tuple(carried))
    if not is_alone:
        draft.select(types)
