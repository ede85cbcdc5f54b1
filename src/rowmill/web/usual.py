"""The options that a form shows at once. The others wait under "More options"."""

from typing import Any

_FEW = 6
"""With no more options than this, all are shown."""

_USUAL = {
    "Auth": "user password token",
    "JobFile": "description params parallel",
    "Paging": "next param",
    "StepEntry": "name enabled max_rejects note",
    "TaskEntry": "name when retries timeout note",
    "aggregate": "by columns time bucket window",
    "call_http": "url method connection params_from body_from into",
    "call_program": "into",
    "Column": "format",
    "copy": "existing",
    "delete": "missing",
    "execute_database": "statements arguments",
    "extract_xml": "loop columns",
    "if_file": "state",
    "javascript": "adds params",
    "list_files": "pattern subfolders columns",
    "lookup": "take match missing",
    "lookup_database": "table key take missing",
    "mail": "to subject body attach",
    "move": "existing",
    "python_keyed": "adds",
    "query_database": "take missing",
    "read_cells": "sheets",
    "read_content": "column binary",
    "read_csv": "delimiter header encoding columns",
    "read_database": "sql table",
    "read_excel": "sheet header columns",
    "read_fixed_width": "header encoding columns",
    "read_http": "url connection params loop paging",
    "read_json": "loop columns",
    "read_kafka": "format columns definition",
    "read_lines": "column encoding",
    "read_xml": "loop paths columns",
    "rule_lookup": "pattern take missing",
    "run": "params",
    "send_mail": "to subject body attach",
    "sequence": "start step by",
    "sql": "statements file tables",
    "trigger": "condition reaches by",
    "unzip": "existing",
    "watch": "format columns definition header",
    "write_csv": "delimiter header encoding append",
    "write_database": "table mode key create",
    "write_dimension": "columns overwrite surrogate valid_from valid_to",
    "write_excel": "sheet header existing",
    "write_fixed_width": "header encoding",
    "write_http": "url method connection batch",
    "write_json": "lines",
    "write_keys": "surrogate",
    "write_lines": "column append",
    "write_xml": "root row attributes",
    "zip": "existing",
}
"""Besides those that are required."""


def with_usual(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The schema of a kind, or of a group of options, with their names as `x-usual`."""
    options = list(schema["properties"])
    listed = _USUAL[name].split() if name in _USUAL else options * (len(options) <= _FEW)
    return schema | {"x-usual": [option for option in options if option in listed]}
