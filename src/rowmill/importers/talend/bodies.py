"""Java statements with no loops, as tasks that run once or as steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rowmill.importers.java import conversions, effects
from rowmill.importers.java.effects import Effect, NeedsPython
from rowmill.importers.java.statements import Assigned, translate_body
from rowmill.importers.java.values import STRING, Type, Value
from rowmill.importers.marks import parameter, quoted
from rowmill.importers.talend import sequences
from rowmill.importers.talend.draft import Draft
from rowmill.importers.talend.items import Column
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql


def _context_types(draft: Draft, code: str) -> dict[str, Type]:
    variables = draft.job.contexts.variables
    return {name: draft.job.context(name).type for name in variables if f"context.{name}" in code}


def _where(guard: str | None, value: str) -> str:
    return f"if({guard}, {value}, null)" if guard else value


def _cause(effect: effects.Throw) -> Value:
    text = f"concat_ws(': ', {sql.literal(effect.exception)}, {effect.message.sql})"
    said = effect.message.template
    return Value(text, STRING, template=said and f"{effect.exception}: {said}")


def once(draft: Draft, code: str) -> None:
    body, fields = _Once(draft), {"context": _context_types(draft, code)}
    translate_body(code, draft.scope(), body.hold, body.perform, fields=fields)


@dataclass
class _Once:
    draft: Draft

    def hold(self, name: str, value: Value) -> str:
        variable = self.draft.job.variables.name(f"{self.draft.name}.{self.draft.fresh(name)}")
        self.draft.task("set", {variable: value.sql})
        return f"{parameter(variable)}::{value.type.held_as}"

    def perform(self, effect: Effect) -> None:
        draft, guard = self.draft, effect.guard
        only_if: dict[str, Any] = {"enabled": guard} if guard else {}
        match effect:
            case effects.Print(text, ends_line, is_error):
                options = {"text": text.sql, "end": "\n" * ends_line, "log": is_error}
                draft.task("print", options, **only_if)
            case effects.Put(key, value):
                draft.put(key, value, guard)
            case effects.SetContext(name, value):
                draft.assign(name, value, guard)
            case effects.ResetSequence(name, last):
                sequences.reset(draft, name, last.sql, guard)
            case effects.Sleep(milliseconds):
                seconds = draft.as_option(Value(f"{milliseconds} / 1000", STRING), "seconds")
                draft.task("wait", {"duration": seconds}, **only_if)
            case effects.Throw():
                draft.task("fail", {"message": draft.as_option(_cause(effect), "cause")}, **only_if)
            case effects.Exit(code):
                number = code.constant % 256 if code.is_constant else draft.as_option(code, "code")
                options = {"message": "it called System.exit", "abort": True, "exit_code": number}
                draft.task("fail", options, **only_if)
            case _:
                raise Untranslatable("`continue` outside a loop is not supported")


def for_each_row(draft: Draft, code: str, label: str, columns: list[Column]) -> None:
    """`label` is what the code calls the row that it fills, beside `output_row`."""
    rows = {draft.input.label: draft.rows["input_row"]} if draft.has_input else {}
    fields = {name: {n: v.type for n, v in row.items()} for name, row in rows.items()}
    fields |= {label: {e.name: e.type for e in columns}, "context": _context_types(draft, code)}
    aliases = {"output_row": label} | ({"input_row": draft.input.label} if rows else {})
    body = _EachRow(draft)
    assigned = translate_body(
        code,
        draft.scope(rows),
        body.hold,
        body.perform,
        fields=fields,
        output=label,
        aliases=aliases,
    )
    body.flush()
    if draft.outputs():
        draft.project(body.filled(columns, assigned))
    elif failing := {n: _where(e.guard, e.value.sql) for n, e in assigned.items()}:
        draft.add("derive", {"columns": {body.column(n): text for n, text in failing.items()}})


@dataclass
class _EachRow:
    draft: Draft
    printed: dict[bool, list[str]] = field(default_factory=dict)
    """For the log, and for standard output. One step prints all that a row has for each."""

    def column(self, name: str) -> str:
        return f"{self.draft.fresh(name)} (Java)"

    def hold(self, name: str, value: Value) -> str:
        self.draft.derive({(column := self.column(name)): value})
        return quoted(column)

    def flush(self) -> None:
        for is_error, parts in self.printed.items():
            text = f"nullif(concat({', '.join(parts)}), '')"
            self.draft.add("print", {"text": text, "end": "", "log": is_error})
        self.printed.clear()

    def perform(self, effect: Effect) -> None:
        draft, guard = self.draft, effect.guard
        if isinstance(effect, effects.Stop):
            self.flush()
        match effect:
            case effects.Print(text, ends_line, is_error):
                line = f"{text} || chr(10)" if ends_line else text.sql
                self.printed.setdefault(is_error, []).append(_where(guard, line))
            case effects.Put(key, value):
                draft.put(key, value, guard, each_row=True)
            case effects.SetContext(name, value):
                draft.assign(name, value, guard, each_row=True)
            case effects.Sleep(milliseconds):
                draft.add("delay", {"seconds": _where(guard, f"{milliseconds} / 1000")})
            case effects.Throw(exception, message):
                draft.add(
                    "abort", {"message": exception, "condition": guard, "detail": message.sql}
                )
            case effects.Exit(code) if code.is_constant and code.constant % 256:
                options = {"message": "it called System.exit", "exit_code": code.constant % 256}
                draft.add("abort", {**options, "condition": guard})
            case effects.Skip():
                draft.add("filter", {"condition": f"not ({guard})" if guard else "false"})
            case _:
                raise NeedsPython("ending the job or a sequence from a row is not supported")

    def filled(self, columns: list[Column], assigned: Mapping[str, Assigned]) -> dict[str, Value]:
        """Talend has one object for all the rows, so a field keeps its value until assigned."""
        values = {each.name: each.type.default for each in columns}
        for name, each in assigned.items():
            value = conversions.assigned(each.value, values[name].type)
            if each.guard:
                value = self.draft.latest(self.column(name), value, each.guard, values[name])
            values[name] = value
        return values
