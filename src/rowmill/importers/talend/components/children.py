"""Jobs that run other jobs."""

import re
from dataclasses import dataclass
from typing import Any

from rowmill.files.entries import marker
from rowmill.importers.java import conversions
from rowmill.importers.java.values import INT, STRING, Kind, Value
from rowmill.importers.marks import parameter
from rowmill.importers.talend import sequences
from rowmill.importers.talend.components import buffers
from rowmill.importers.talend.contexts import CONTEXT_NAME, Variable
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.source_job import SourceJob
from rowmill.importers.talend.variables import PassedOn, When, reference
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_CODE, _TRACE = "CHILD_RETURN_CODE", "CHILD_EXCEPTION_STACKTRACE"


@component("tRunJob", is_task=True)
def run_job(node: Draft) -> None:
    """`run`. The child is imported too, and has its own variables and tables."""
    settings = node.settings
    settings.ignore("PRINT_PARAMETER", "TRANSMIT_ORIGINAL_CONTEXT", "USE_CHILD_JVM_SETTING")
    settings.ignore("USE_CUSTOM_JVM_SETTING", "USE_EXTRA_CLASSPATH", "USE_DYNAMIC_CONTEXT")
    settings.ignore("USE_BASE64")
    is_dynamic = settings.flag("USE_DYNAMIC_JOB")
    is_apart = settings.flag("USE_INDEPENDENT_PROCESS") or is_dynamic
    children = _children(node, is_dynamic=is_dynamic)
    propagates = settings.flag("PROPAGATE_CHILD_RESULT") and not is_apart
    has_rows = bool(node.outputs()) and not is_apart and buffers.width(children[0]) > 0
    if node.has_input and propagates and has_rows:
        raise Untranslatable("rows from a child for each row that comes in are not supported")
    if node.has_input and node.outputs() and (node.wants(_CODE) or node.wants(_TRACE)):
        raise Untranslatable("the return code of a child that rows pass through is not supported")
    if node.outputs() and not node.has_input and is_apart:
        raise Untranslatable("a child in a process of its own cannot give rows")
    if not (is_apart or settings.flag("DIE_ON_CHILD_ERROR", default=True)) and _exits(children[0]):
        raise Untranslatable("a child whose tDie would end its parent too is not supported")
    gives_rows = bool(node.outputs()) and not node.has_input
    outcome = _outcome(node, wants_code=gives_rows and not has_rows)
    taken = {"take_tables": {node.name: buffers.TABLE}} if gives_rows and has_rows else {}
    switches = _switches(node, children) if is_dynamic else [""]
    for child, switch in zip(children, switches, strict=True):
        for context, is_chosen in _contexts(node, child).items():
            options = _Call(node, child, context, is_apart).options() | outcome | taken
            enabled = " and ".join(filter(None, [switch, is_chosen]))
            node.task("run", options, **({"enabled": enabled} if enabled else {}))
        label = f"{node.name} ({child.name})" if is_dynamic else node.name
        node.job.result.children[label] = child.result
    _pass_failure_on(node, outcome)
    if taken:
        buffers.read(node, node.name, buffers.width(children[0]))
    elif gives_rows:
        node.add("generate", {"count": 1, "into": "row number"})
        code = reference(outcome["exit_code_into"], INT)
        buffers.convert(node, [conversions.as_text(code)])
    elif node.outputs():
        _pass_rows_on(node)


def _children(node: Draft, *, is_dynamic: bool) -> list[SourceJob]:
    settings, job = node.settings, node.job
    names = settings.text("PROCESS").split(";")
    ids = settings.text("PROCESS:PROCESS_TYPE_PROCESS").split(";")
    version = "" if is_dynamic else settings.text("PROCESS:PROCESS_TYPE_VERSION")
    if len(ids) != len(names):
        ids, names = (ids, [""] * len(ids)) if any(ids) else ([""] * len(names), names)
    found = []
    for own, name in zip(ids, names, strict=True):
        if not (own or name):
            raise Untranslatable("no job has been chosen for it")
        items = (job.repository.find(each, version, job.item) for each in (own, name))
        if not (item := next(filter(None, items), None)):
            wanted = f"{name or own} {version.removeprefix('Latest')}".strip()
            raise Untranslatable(f"the job {wanted} was not found", "its job was not found")
        found.append(job.library.translate(item.path))
    return found if is_dynamic else found[:1]


def _exits(job: SourceJob) -> bool:
    return any(e.type == "tDie" and e.settings.flag("EXIT_JVM") for e in job.process.nodes)


def _switches(node: Draft, children: list[SourceJob]) -> list[str]:
    """For each child, the condition that it is the one that is named."""
    chosen = node.job.variables.name(node.key("job"))
    node.task("set", {chosen: conversions.as_text(node.value("CONTEXT_JOB")).sql})
    names = [sql.literal(each.name) for each in children]
    message = f"The child job named {marker(chosen)} is not in the job list."
    unlisted = f"{parameter(chosen)} not in ({', '.join(names)})"
    node.task("fail", {"message": message}, enabled=unlisted)
    return [f"{parameter(chosen)} = {name}" for name in names]


def _contexts(node: Draft, child: SourceJob) -> dict[str, str]:
    """Those that it may run in, each with the condition for that."""
    settings, known = node.settings, child.contexts.all
    if settings.flag("USE_DYNAMIC_JOB"):  # Talend puts this one between quotes.
        given = settings.text("CONTEXT_NAME", "Default")
        name = node.java(given if re.fullmatch(r'"\w*"', given) else f'"{given}"')
    elif settings.flag("USE_DYNAMIC_CONTEXT"):
        name = node.value("DYNAMIC_CONTEXT")
    else:
        return {settings.text("PROCESS:PROCESS_TYPE_CONTEXT", child.contexts.chosen): ""}
    if name.is_constant or not child.contexts.wanted():
        return {str(name.constant): ""}
    text = conversions.as_text(name)
    other = {
        node.as_option(text, "context"): f"{text} not in ({', '.join(map(sql.literal, known))})"
    }
    return {each: f"{text} = {sql.literal(each)}" for each in known} | other


def _outcome(node: Draft, *, wants_code: bool) -> dict[str, str]:
    """The options by which a failure of the child sets variables."""
    dies, variables = node.settings.flag("DIE_ON_CHILD_ERROR", default=True), node.job.variables
    code = node.provide(_CODE, INT)
    trace = node.provide(_TRACE, STRING, never_null=False, when=When.PERHAPS)
    if dies and not (code or trace or wants_code):
        return {}
    error = {"error_into": variables.name(node.key(_TRACE))} if dies or trace else {}
    return {"exit_code_into": variables.name(node.key(_CODE)), **error}


def _pass_failure_on(node: Draft, outcome: dict[str, str]) -> None:
    if outcome and node.settings.flag("DIE_ON_CHILD_ERROR", default=True):
        error, code = outcome["error_into"], outcome["exit_code_into"]
        message = f"Child job running failed: {marker(error)}"
        options = {"message": message, "exit_code": marker(code)}
        node.task("fail", options, enabled=f"{parameter(error)} is not null")


def _pass_rows_on(node: Draft) -> None:
    """Talend copies the row only if the schemas are alike."""
    own, given = node.node.columns, node.input.columns
    if [(e.name, e.type.kind) for e in own] == [(e.name, e.type.kind) for e in given]:
        node.conform()
    elif own:
        node.project({each.name: each.type.default for each in own})


@dataclass
class _Call:
    node: Draft
    child: SourceJob
    context: str
    """Its name. In one that the child lacks, no variable has a value."""
    is_apart: bool
    """Whether Talend gives the child a process of its own."""

    def options(self) -> dict[str, Any]:
        node, child = self.node, self.child
        is_whole = node.settings.flag("TRANSMIT_WHOLE_CONTEXT")
        passed, renamed, hidden = self._whole_context() if is_whole else (set(), {}, [])
        counters = sequences.passed(node.job, child, is_apart=self.is_apart)
        given = renamed | self._listed() | {name: marker(name) for name in counters}
        own = {n: v for n, v in self._own_values().items() if n not in {*passed, *given}}
        named = {CONTEXT_NAME: own.pop(CONTEXT_NAME)} if CONTEXT_NAME in own else {}
        hidden += [name for name in sequences.of(child) if is_whole and name not in counters]
        return {
            "file": node.job.library.link(node.job.path, child.path),
            "params": given | named if is_whole else given | named | own,
            "defaults": own if is_whole else None,
            "share": ["variables"] if is_whole else [],
            "hide": hidden or None,
        }

    def _own_values(self) -> dict[str, Any]:
        """Those of the context that is named for it, where an environment could give others."""
        contexts = self.child.contexts
        others, own = [contexts.values(e) for e in contexts.all], contexts.values(self.context)
        return {n: v for n, v in own.items() if n == CONTEXT_NAME or any(e[n] != v for e in others)}

    def _whole_context(self) -> tuple[set[str], dict[str, Any], list[str]]:
        """The parameters that get a variable by name, those that must be told, and what to hide.

        A variable that this job lacks may come to it from a parent or from a tContextLoad.
        """
        job, child = self.node.job, self.child
        wanted = child.contexts.wanted()
        names = {n: p for n, p in child.contexts.names.items() if p in wanted}
        names |= {name: name for name in child.passed_on}
        passed, renamed, hidden = set(), {}, []
        for name, param in names.items():
            if name in job.contexts.variables:
                job.context(name)
                passed.add(param)
                if (own := job.contexts.names[name]) != param:
                    renamed[param] = marker(own)
            elif job.variables.is_taken(param):
                hidden.append(param)
            else:
                job.variables.learning.notes.add(PassedOn(name))
        return passed, renamed, hidden

    def _listed(self) -> dict[str, Any]:
        node, contexts, given = self.node, self.child.contexts, {}
        wanted = contexts.wanted()
        for each in node.settings.table("CONTEXTPARAMS"):
            name, code = each.get("PARAM_NAME_COLUMN", ""), each.get("PARAM_VALUE_COLUMN", "")
            variable = wanted.get(param := contexts.names.get(name, name))
            if not variable and name in self.child.passed_on:
                variable = Variable(name, "id_String", "")
            if variable:
                given[param] = self._option(variable, node.java(code))
        return given

    def _option(self, variable: Variable, value: Value) -> Any:
        node, wanted = self.node, variable.type
        if variable.is_secret and value.is_constant and value.constant:
            return Variable(variable.name, "id_Password", "?").value
        if value.kind is Kind.OBJECT or conversions.distance(value.type, wanted) is not None:
            value = conversions.cast(value, wanted)
        else:
            value = variable.parsed(conversions.to_string(value))
        if value.is_constant:
            return value.constant
        # In an option a null fails the task, where Java would join it as a word.
        if value.template is not None and "'null'" not in value.sql:
            return value.template
        node.lets[held := node.job.variables.name(f"{node.name}.{variable.name}")] = value.sql
        return marker(held)
