"""The context, to and from rows of a key and a value."""

import re

from rowmill.files.entries import marker
from rowmill.importers.java import cells
from rowmill.importers.java.values import STRING, Kind, Value
from rowmill.importers.marks import SECRET, parameter, quoted
from rowmill.importers.talend import fields, file_settings
from rowmill.importers.talend.contexts import Variable
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.implicit_load import FROM_FILE
from rowmill.importers.talend.variables import CONTEXT, Provision, When
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_KEY, _VALUE = "context key", "context value"
_STRAYS = {
    "KEY_NOT_INCONTEXT": ("LOAD_NEW_VARIABLE", "these are new parameters"),
    "KEY_NOT_LOADED": ("NOT_LOAD_OLD_VARIABLE", "these parameters have not been set"),
}


@component("tContextLoad")
def context_load(node: Draft) -> None:
    """`group_by` and `set_variables`, for the variables that the job uses."""
    columns, given = node.node.columns or node.input.columns, node.rows["input_row"]
    if len(columns) < 2 or not all(each.name in given for each in columns[:2]):
        raise Untranslatable("its rows have no key and value")
    key, value = (
        cells.formatted(given[each.name], fields.pattern_of(node, each)) for each in columns[:2]
    )
    rows = node.stream
    _load(node, key, value)
    node.stream = rows


@component(FROM_FILE)
def implicit_context_load(node: Draft) -> None:
    """A job's implicit tContextLoad, from its settings or its project's."""
    mark = node.value("FIELDSEPARATOR")
    if mark.constant == "":
        raise Untranslatable("it has no field separator")
    # It stands within a regex, so some people escape it.
    text = sql.literal(re.sub(r"\\(\W)", r"\1", mark.constant)) if mark.is_constant else mark.sql
    node.add("read_lines", {**file_settings.source(node), "encoding": file_settings.encoding(node)})
    node.add("filter", {"condition": f"contains(text, {text})"})
    value = Value(f"substr(text, strpos(text, {text}) + length({text}))", STRING, never_null=True)
    _load(node, Value(f"split_part(text, {text}, 1)", STRING), value)


def _load(node: Draft, key: Value, value: Value) -> None:
    job, variables = node.job, node.job.variables
    node.settings.ignore("PRINT_OPERATIONS", "DISABLE_WARNINGS", "DISABLE_INFO")
    node.derive({_KEY: Value(f"java_trim({key.sql})", STRING), _VALUE: value})
    node.add("filter", {"condition": f"{quoted(_KEY)}[1] not in ('#', '!')"})
    node.count()
    used = [e for e in job.contexts.variables.values() if CONTEXT + e.name in variables.known.read]
    if typed := {
        f"{e.name} value": _typed(e)
        for e in used
        if e.type.held_as != "text" or e.kind in (Kind.DECIMAL, Kind.CHAR)
    }:
        node.derive(typed)
        node.drop_rejects()
    if passed_on := job.passed_on:
        found = {name: f"last({quoted(_VALUE)}) filter ({_is(name)})" for name in passed_on}
        loaded = node.branch(node.stream, "group_by", {"columns": found})
        secret = list(filter(SECRET.search, passed_on))
        node.branch(loaded, "set_variables", {"skip_nulls": True, "secret": secret})
    columns = {}
    for each in used:
        is_text = f"{each.name} value" not in typed
        variables.provide(
            Provision(
                CONTEXT + each.name, node.name, each.type, When.PERHAPS, not value.may_be_null
            )
        )
        columns[job.contexts.names[each.name]] = _latest(node, each, value if is_text else None)
    if columns := columns | _strays(node):
        node.add("group_by", {"columns": columns})
        secret = [job.contexts.names[each.name] for each in used if each.is_secret]
        node.add("set_variables", {"secret": secret})


def _is(name: str) -> str:
    return f"{quoted(_KEY)} = {sql.literal(name)}"


def _typed(variable: Variable) -> Value:
    text = Value(f"if({_is(variable.name)}, {quoted(_VALUE)}, null)", STRING)
    if variable.kind is Kind.BOOLEAN:
        return Value(f"lower({text.sql}) = 'true'", variable.type)
    return variable.parsed(text)


def _latest(node: Draft, variable: Variable, text: Value | None) -> str:
    """The last value for it that can be read, or else the one that it has."""
    before = node.job.context(variable.name).sql
    if text is None:
        column = quoted(f"{variable.name} value")
        return f"coalesce(last({column}) filter ({column} is not null), {before})"
    if text.may_be_null:
        return f"coalesce(last([{quoted(_VALUE)}]) filter ({_is(variable.name)}), [{before}])[1]"
    return f"coalesce(last({quoted(_VALUE)}) filter ({_is(variable.name)}), {before})"


def _strays(node: Draft) -> dict[str, str]:
    """Lists of the keys that are no variables and the reverse, if they are read or may fail it."""
    settings, keys = node.settings, f"coalesce(list({quoted(_KEY)}), [])"
    known = f"[{', '.join(map(sql.literal, node.job.contexts.variables))}]::text[]"
    dies = settings.flag("DIEONERROR") & (not settings.flag("DISABLE_ERROR"))
    found = {}
    for suffix, (some, others) in zip(_STRAYS, [(keys, known), (known, keys)], strict=True):
        setting, message = _STRAYS[suffix]
        fails = dies and settings.text(setting) == "Error"
        if node.provide(suffix, STRING) or fails:
            name = node.job.variables.name(node.key(suffix))
            rest = f"list_filter({some}, lambda each: not list_contains({others}, each))"
            found[name] = f"coalesce(array_to_string({rest}, ', '), '')"
        if fails:
            options = {"message": f"{message}: {marker(name)}"}
            node.after("fail", options, enabled=f"{parameter(name)} <> ''")
    return found


@component("tContextDump")
def context_dump(node: Draft) -> None:
    """`generate`, with a row for each variable."""
    columns, variables = node.node.columns, list(node.job.contexts.variables.values())
    if len(columns) < 2:
        raise Untranslatable("its schema has no key and value")
    hides = node.settings.flag("HIDE_PASSWORD")
    keys = [sql.literal(each.name) for each in variables]
    texts = [_dumped(node, each, hides=hides) for each in variables]
    node.add("generate", {"count": len(variables), "into": "row number"})
    values = {each.name: each.type.default for each in columns}
    for column, items in zip(columns, (keys, texts), strict=False):
        values[column.name] = Value(f'([{", ".join(items)}]::text[])["row number"]', STRING)
    node.project(values)


def _dumped(node: Draft, variable: Variable, *, hides: bool) -> str:
    if hides and variable.type_name == "id_Password":
        return "'********'" if variable.value else "''"
    text = cells.formatted(node.job.context(variable.name), variable.pattern)
    return f"coalesce({text.sql}, '')" if text.may_be_null else text.sql
