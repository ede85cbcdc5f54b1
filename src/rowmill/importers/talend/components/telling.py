"""Components that warn, fail, measure time or run a program."""

from rowmill.importers.java import conversions
from rowmill.importers.java.values import INT, LONG, STRING, Value
from rowmill.importers.marks import parameter
from rowmill.importers.talend.draft import Draft, component
from rowmill.importers.talend.scope import Rows
from rowmill.importers.talend.variables import When
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql

_NOW = "epoch_ms(clock_timestamp())"
_SHOWS = {"OUTPUT_TO_CONSOLE": True, "OUTPUT_TO_CONSOLE_AND_RETRIEVE_OUTPUT": True}
_SHOWS |= {"RETRIEVE_OUTPUT": False}


def _message(node: Draft) -> Value:
    rows = node.rows if node.has_input else None
    return conversions.as_text(node.java(node.settings.text("MESSAGE", '""'), rows=rows))


def _note(node: Draft, word: str, message: Value, code: str) -> None:
    """Its variables, which are set before it fails."""
    values = {
        **dict.fromkeys((f"{word}_MESSAGE", f"{word}_MESSAGES"), message),
        f"{word}_CODE": node.value("CODE", code),
        f"{word}_PRIORITY": node.value("PRIORITY", "0"),
    }
    for suffix, value in values.items():
        if name := node.provide(suffix, value.type, when=When.PERHAPS):
            node.task("set", {name: value.sql})


@component("tDie", carries=True)
def die(node: Draft) -> None:
    """`fail`, or `abort` for a row, with its exit code."""
    message, ends_all = _message(node), node.settings.flag("EXIT_JVM")
    code = node.number("CODE", 4) if ends_all or node.place.is_last else None
    code = code % 256 if isinstance(code, int) else code
    if not node.has_input:
        _note(node, "DIE", message, "4")
        options = {"message": node.as_option(message, "message"), "abort": ends_all}
        node.task("fail", {**options, "exit_code": code})
    elif code == 0:
        raise Untranslatable("a row that ends the job with exit code 0 is not supported")
    elif message.template is not None:
        node.add("abort", {"message": message.template, "exit_code": code})
    else:
        node.add("abort", {"message": node.name, "detail": message.sql, "exit_code": code})


@component("tWarn", carries=True)
def warn(node: Draft) -> None:
    """A line in the log."""
    message = _message(node)
    if node.has_input:
        node.add("print", {"text": message.sql, "log": True})
        node.conform()
    else:
        _note(node, "WARN", message, "42")
        node.task("log", {"message": node.as_option(message, "message")})


@component("tChronometerStart", is_task=True)
def chronometer_start(node: Draft) -> None:
    """`set`."""
    node.publish("STARTTIME", Value(_NOW, LONG))


@component("tChronometerStop", is_task=True)
def chronometer_stop(node: Draft) -> None:
    """`set` and `print`."""
    settings = node.settings
    settings.ignore("SINCE_BEGINNING")
    started = f'(Long) globalMap.get("{settings.text("STARTER")}_STARTTIME")'
    start = node.java(started if settings.flag("SINCE_STARTER") else "startTime", LONG)
    node.task("set", {(name := node.job.variables.name(f"{node.name}.ms")): f"{_NOW} - {start}"})
    taken = f"{parameter(name)}::bigint"
    parts = {
        "DISPLAY_COMPONENT_NAME": sql.literal(f"[ {node.name} ]  "),
        "DISPLAY_READABLE_DURATION": f"'   ', {taken} // 1000, 'seconds   '",
    }
    shown = [text for switch, text in parts.items() if settings.flag(switch)]
    if settings.flag("DISPLAY_DURATION", default=True):
        caption = conversions.as_text(node.value("CAPTION"))
        shown += [caption.sql, "'  '", taken, "' milliseconds'"]
        node.task("print", {"text": f"concat({', '.join(shown)})"})
    node.publish("DURATION", Value(taken, LONG))
    node.publish("STOPTIME", Value(f"{start} + {taken}", LONG))


@component("tSystem", carries=True)
def system(node: Draft) -> None:
    """`call_program`. Its output as rows is a gap."""
    settings, rows = node.settings, node.rows if node.has_input else {}
    shows_output, shows_errors = (
        settings.choice(each, _SHOWS, "OUTPUT_TO_CONSOLE") for each in ("OUTPUT", "ERROROUTPUT")
    )
    if not node.has_input:
        node.add("generate", {"count": 1})
    environment = {
        str(node.java(each.get("NAME", "")).constant): node.as_option(
            node.java(each.get("VALUE") or '""'), "environment"
        )
        for each in settings.table("PARAMS")
    }
    options = {
        "command": _words(node, rows),
        "into": "its output",
        "stderr_into": "its errors",
        "exit_code_into": "its code",
        "accept": "any",
        "folder": node.option("DIRECTORY") if settings.flag("ROOTDIR") else None,
        "environment": environment,
    }
    node.add("call_program", options)
    node.entries[-1].name = node.name
    node.add("abort", {"message": "the program cannot be run", "condition": '"its code" is null'})
    if shows_output:
        node.add("print", {"text": "nullif(\"its output\", '')"})
    if shows_errors:
        node.add("print", {"text": "nullif(\"its errors\", '')", "log": True})
    results = {"OUTPUT": ("output", STRING), "ERROROUTPUT": ("errors", STRING)}
    for suffix, (word, kind) in (results | {"EXIT_VALUE": ("code", INT)}).items():
        when = When.EACH_ROW if node.has_input else When.SURELY
        if name := node.provide(suffix, kind, when=when):
            node.keep_last(name, sql.name(f"its {word}"), None)
    if node.has_input:
        node.select(each.name for each in node.input.columns)
        node.conform()
    elif node.outputs():
        raise Untranslatable("rows from a tSystem are not supported")


def _words(node: Draft, rows: Rows) -> list[str]:
    """Java splits a single command at white space, with no regard for quotes."""
    node.settings.ignore("USE_SINGLE_COMMAND")
    if node.settings.flag("USE_ARRAY_COMMAND"):
        codes = [each.get("VALUE", "") for each in node.settings.table("ARRAY_COMMAND")]
        return [node.java(each, STRING, rows).sql for each in codes]
    command = node.java(node.settings.text("COMMAND"), STRING, rows)
    if command.is_constant:
        return [sql.literal(word) for word in str(command.constant).split()]
    return [rf"regexp_extract_all({command.sql}, '\S+')"]
