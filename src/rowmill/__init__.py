"""Data integration in Python or YAML, compiled to DuckDB."""

import gc

# Importing makes many objects and no garbage. Searching them for some takes a fifth of start-up.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from rowmill import dialects, tasks  # noqa: F401
    from rowmill.api import check, load, run, save, to_arrow, to_pandas, to_polars
    from rowmill.connectors.csv_writing import WriteCsv
    from rowmill.connectors.cursors import Cursor, NewRows
    from rowmill.connectors.databases.dimension import WriteDimension
    from rowmill.connectors.databases.lookup import LookupDatabase
    from rowmill.connectors.databases.per_row import QueryDatabase
    from rowmill.connectors.databases.reading import ReadDatabase
    from rowmill.connectors.databases.writing import WriteDatabase
    from rowmill.connectors.definitions import Read, Write
    from rowmill.connectors.delimited import ReadCsv
    from rowmill.connectors.excel_reading import ReadExcel
    from rowmill.connectors.excel_writing import WriteExcel
    from rowmill.connectors.fixed_width import ReadFixedWidth, WriteFixedWidth
    from rowmill.connectors.http.calling import CallHttp, WriteHttp
    from rowmill.connectors.http.source import ReadHttp
    from rowmill.connectors.json_files import ReadJson, WriteJson
    from rowmill.connectors.lines import ReadLines, WriteLines
    from rowmill.connectors.mail import SendMail
    from rowmill.connectors.memory import ReadMemory, SetVariables, WriteMemory
    from rowmill.connectors.parquet import ReadParquet, WriteParquet
    from rowmill.connectors.tables import Generate, Rows, Table
    from rowmill.connectors.xml_files import ReadXml, WriteXml
    from rowmill.engine.execution import Summary
    from rowmill.feeds.kafka_sink import WriteKafka
    from rowmill.feeds.kafka_source import ReadKafka
    from rowmill.feeds.messages import Message, MessageSource
    from rowmill.feeds.profile_lookup import LookupProfile
    from rowmill.feeds.watching import Watch
    from rowmill.jobs.job import Job, job
    from rowmill.jobs.links import Tasks
    from rowmill.jobs.task import Template
    from rowmill.model.conversion import Column
    from rowmill.model.errors import CheckError, ParamError, RowmillError, RunError
    from rowmill.model.flow import Flow, Outputs, flow
    from rowmill.model.functions import function
    from rowmill.model.gaps import Gap
    from rowmill.model.params import Secret
    from rowmill.model.project import Connection
    from rowmill.model.query import Query
    from rowmill.model.step import Stream, Transform, step
    from rowmill.model.structure import PassThrough, Subflow, When
    from rowmill.steps.columns import Cast, Derive, Drop, Rename, Select
    from rowmill.steps.combine import Compare, Join, Union
    from rowmill.steps.control import Abort, Log
    from rowmill.steps.counters import Count
    from rowmill.steps.deduplicate import Deduplicate
    from rowmill.steps.grouping import GroupBy, Window
    from rowmill.steps.javascript import JavaScript
    from rowmill.steps.json_values import BuildJson, ExtractJson
    from rowmill.steps.lookup import Lookup
    from rowmill.steps.mapping import Map, MapLookup, MapOutput
    from rowmill.steps.order import Limit, Sequence, Sort, Unique
    from rowmill.steps.python import PythonBatches, PythonRows
    from rowmill.steps.python_keyed import PythonKeyed
    from rowmill.steps.raw_sql import Sql
    from rowmill.steps.replacing import MapValues, Replace, ReplaceFromList
    from rowmill.steps.reshape import Denormalize, Normalize, Pivot, Unpivot
    from rowmill.steps.routing import Distribute, Filter, Switch, Validate
    from rowmill.steps.rules import RuleLookup
    from rowmill.steps.running import Aggregate
    from rowmill.steps.splitting import ExtractRegex, Split
    from rowmill.steps.triggers import ContactPolicy, Trigger

    for _file in __import__("pathlib").Path(__file__).parent.rglob("*.py"):
        if "importers" not in _file.parts and any(
            m in _file.read_text() for m in ("\n@step\n", "\n@task\n")
        ):
            __import__(
                "rowmill." + ".".join(_file.relative_to(__file__[:-12]).with_suffix("").parts)
            )
finally:
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()  # Now they count as old, and the next collection passes over them too.
    if _was_collecting:
        gc.enable()

__all__ = [
    "Abort",
    "Aggregate",
    "BuildJson",
    "CallHttp",
    "Cast",
    "CheckError",
    "Column",
    "Compare",
    "Connection",
    "ContactPolicy",
    "Count",
    "Cursor",
    "Deduplicate",
    "Denormalize",
    "Derive",
    "Distribute",
    "Drop",
    "ExtractJson",
    "ExtractRegex",
    "Filter",
    "Flow",
    "Gap",
    "Generate",
    "GroupBy",
    "JavaScript",
    "Job",
    "Join",
    "Limit",
    "Log",
    "Lookup",
    "LookupDatabase",
    "LookupProfile",
    "Map",
    "MapLookup",
    "MapOutput",
    "MapValues",
    "Message",
    "MessageSource",
    "NewRows",
    "Normalize",
    "Outputs",
    "ParamError",
    "PassThrough",
    "Pivot",
    "PythonBatches",
    "PythonKeyed",
    "PythonRows",
    "Query",
    "QueryDatabase",
    "Read",
    "ReadCsv",
    "ReadDatabase",
    "ReadExcel",
    "ReadFixedWidth",
    "ReadHttp",
    "ReadJson",
    "ReadKafka",
    "ReadLines",
    "ReadMemory",
    "ReadParquet",
    "ReadXml",
    "Rename",
    "Replace",
    "ReplaceFromList",
    "RowmillError",
    "Rows",
    "RuleLookup",
    "RunError",
    "Secret",
    "Select",
    "SendMail",
    "Sequence",
    "SetVariables",
    "Sort",
    "Split",
    "Sql",
    "Stream",
    "Subflow",
    "Summary",
    "Switch",
    "Table",
    "Tasks",
    "Template",
    "Transform",
    "Trigger",
    "Union",
    "Unique",
    "Unpivot",
    "Validate",
    "Watch",
    "When",
    "Window",
    "Write",
    "WriteCsv",
    "WriteDatabase",
    "WriteDimension",
    "WriteExcel",
    "WriteFixedWidth",
    "WriteHttp",
    "WriteJson",
    "WriteKafka",
    "WriteLines",
    "WriteMemory",
    "WriteParquet",
    "WriteXml",
    "check",
    "flow",
    "function",
    "job",
    "load",
    "run",
    "save",
    "step",
    "tasks",
    "to_arrow",
    "to_pandas",
    "to_polars",
]
