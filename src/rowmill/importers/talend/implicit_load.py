"""The tContextLoad that a job's settings, or its project's, put before all else."""

from collections.abc import Mapping
from typing import Any

from rowmill.importers.talend.items import Column, Link, Node, Process, Schema, Style
from rowmill.importers.talend.settings import Settings, children

NAME = "Implicit_Context"
FROM_FILE = "implicit tContextLoad"
_OWN = "_IMPLICIT_CONTEXT"
_OF_THE_LOAD = ("LOAD_NEW_VARIABLE", "NOT_LOAD_OLD_VARIABLE", "DISABLE_ERROR")
_COLUMNS = [Column(name, {"nullable": "true"}) for name in ("key", "value")]


def add_to(process: Process, project: Any) -> None:
    settings = _chosen(process.settings, project)
    if not settings.flag("IMPLICIT_TCONTEXTLOAD"):
        return
    load = {name: settings.text(name) for name in _OF_THE_LOAD}
    is_database = settings.flag(f"FROM_DATABASE_FLAG{_OWN}")
    if settings.flag(f"FROM_FILE_FLAG{_OWN}", default=not is_database):
        process.nodes.append(_node(process, NAME, FROM_FILE, load | _of_file(settings)))
    elif is_database:
        kind = settings.text(f"DB_TYPE{_OWN}")
        source = _node(process, f"{NAME}_Database", kind, _of_database(settings, kind))
        target = _node(process, NAME, "tContextLoad", load)
        process.nodes += [source, target]
        link = Link(source, target, Style.MAIN, f"row_{NAME}", "FLOW", "", 0, Settings(None))
        process.links.append(link)


def _chosen(own: Settings, project: Any) -> Settings:
    """Without its project, a job has only the copy that Studio last gave it."""
    if project is None or not own.flag("IMPLICITCONTEXT_USE_PROJECT_SETTINGS"):
        return own
    found = [p for e in children(project, "implicitContextSettings") for p in children(e, "*")]
    return Settings(found[0]) if found else own


def _of_file(settings: Settings) -> dict[str, str]:
    own = settings.text("OVERRIDE_ENCODING_IN_EXTRA") * settings.flag("OVERRIDE_ENCODING_FLAG")
    is_java = '"' in own or own.startswith("context.")
    return {
        "FILENAME": settings.text("IMPLICIT_TCONTEXTLOAD_FILE"),
        "DIE_ON_ERROR": "true",  # Without its file, it fails.
        "FIELDSEPARATOR": settings.text("FIELDSEPARATOR"),
        "ENCODING": own if is_java else f'"{own or "ISO-8859-15"}"',
    }


def _of_database(settings: Settings, kind: str) -> dict[str, str]:
    names = ("HOST", "PORT", "DBNAME", "USER", "PASS", "PROPERTIES", "SCHEMA_DB", "URL")
    given = {name: settings.text(name + _OWN) for name in (*names, "DRIVER_CLASS", "DBFILE")}
    given["DBNAME"] = given["DBFILE"] if "SQLite" in kind else given["DBNAME"]
    table, schema = settings.text(f"DBTABLE{_OWN}", '""'), given["SCHEMA_DB"]
    table = table if schema in ("", '""') else f'{schema} + "." + {table}'
    key = "`key`" if "Mysql" in kind else "[key]" if "MSSql" in kind else "key"
    condition = settings.text(f"QUERY_CONDITION{_OWN}", '""')
    where = "" if condition == '""' else f' + " WHERE " + {condition}'
    return given | {"QUERY": f'"SELECT {key}, value FROM " + {table}{where}'}


def _node(process: Process, name: str, kind: str, values: Mapping[str, str]) -> Node:
    element = process.root.makeelement("node")
    element.sourceline = process.root.sourceline
    for key, value in values.items():
        element.append(element.makeelement("elementParameter", name=key, value=value))
    return Node(name, kind, Settings(element), [Schema("FLOW", name, _COLUMNS)], element)
