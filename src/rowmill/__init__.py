"""Data integration in Python or YAML, compiled to DuckDB."""

import gc

# Importing makes many objects and no garbage. Searching them for some takes a fifth of start-up.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from rowmill import tasks
    from rowmill.api import check, load, run, save, to_arrow, to_pandas, to_polars
    from rowmill.connectors.content_writing import WriteContent
    from rowmill.connectors.csv_writing import WriteCsv
    from rowmill.connectors.cursors import Cursor, NewRows
    from rowmill.connectors.databases.combinations import WriteKeys
    from rowmill.connectors.databases.dimension import WriteDimension
    from rowmill.connectors.databases.executing import ExecuteDatabase
    from rowmill.connectors.databases.existence import ExistsInDatabase
    from rowmill.connectors.databases.lookup import LookupDatabase
    from rowmill.connectors.databases.per_row import QueryDatabase
    from rowmill.connectors.databases.reading import ReadDatabase
    from rowmill.connectors.databases.sequences import NextValue
    from rowmill.connectors.databases.writing import WriteDatabase
    from rowmill.connectors.definitions import Read, Write
    from rowmill.connectors.delimited import ReadCsv
    from rowmill.connectors.excel_grids import ReadCells
    from rowmill.connectors.excel_reading import ReadExcel
    from rowmill.connectors.excel_writing import WriteExcel
    from rowmill.connectors.file_facts import DescribeFile, ListFiles
    from rowmill.connectors.file_moving import ProcessFiles
    from rowmill.connectors.fixed_width import ReadFixedWidth, WriteFixedWidth
    from rowmill.connectors.http.calling import CallHttp, WriteHttp
    from rowmill.connectors.http.source import ReadHttp
    from rowmill.connectors.json_files import ReadJson, WriteJson
    from rowmill.connectors.lines import ReadLines, WriteLines
    from rowmill.connectors.mail import SendMail
    from rowmill.connectors.memory import ReadMemory, SetVariables, WriteMemory
    from rowmill.connectors.parquet import ReadParquet, WriteParquet
    from rowmill.connectors.programs import CallProgram
    from rowmill.connectors.tables import Generate, Rows, Table
    from rowmill.connectors.whole_files import ReadContent, ReadProperties
    from rowmill.connectors.xml_events import ReadXmlEvents
    from rowmill.connectors.xml_files import ReadXml, WriteXml
    from rowmill.connectors.xml_values import BuildXml, ExtractXml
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
    from rowmill.model.variables import Variables
    from rowmill.steps.columns import Cast, Derive, DeriveEach, Drop, Move, Rename, Select
    from rowmill.steps.combine import Compare, Join, Union
    from rowmill.steps.control import Abort, Log
    from rowmill.steps.counters import Count
    from rowmill.steps.deduplicate import Deduplicate
    from rowmill.steps.grouping import GroupBy, Window
    from rowmill.steps.javascript import JavaScript
    from rowmill.steps.json_values import BuildJson, ExtractJson
    from rowmill.steps.lookup import Lookup
    from rowmill.steps.mapping import Map, MapLookup, MapOutput
    from rowmill.steps.merging import MergeJoin
    from rowmill.steps.order import Limit, Sequence, Sort, Unique
    from rowmill.steps.printing import Print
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
    from rowmill.steps.waiting import Delay, WaitFor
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
    "BuildXml",
    "CallHttp",
    "CallProgram",
    "Cast",
    "CheckError",
    "Column",
    "Compare",
    "Connection",
    "ContactPolicy",
    "Count",
    "Cursor",
    "Deduplicate",
    "Delay",
    "Denormalize",
    "Derive",
    "DeriveEach",
    "DescribeFile",
    "Distribute",
    "Drop",
    "ExecuteDatabase",
    "ExistsInDatabase",
    "ExtractJson",
    "ExtractRegex",
    "ExtractXml",
    "Filter",
    "Flow",
    "Gap",
    "Generate",
    "GroupBy",
    "JavaScript",
    "Job",
    "Join",
    "Limit",
    "ListFiles",
    "Log",
    "Lookup",
    "LookupDatabase",
    "LookupProfile",
    "Map",
    "MapLookup",
    "MapOutput",
    "MapValues",
    "MergeJoin",
    "Message",
    "MessageSource",
    "Move",
    "NewRows",
    "NextValue",
    "Normalize",
    "Outputs",
    "ParamError",
    "PassThrough",
    "Pivot",
    "Print",
    "ProcessFiles",
    "PythonBatches",
    "PythonKeyed",
    "PythonRows",
    "Query",
    "QueryDatabase",
    "Read",
    "ReadCells",
    "ReadContent",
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
    "ReadProperties",
    "ReadXml",
    "ReadXmlEvents",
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
    "Variables",
    "WaitFor",
    "Watch",
    "When",
    "Window",
    "Write",
    "WriteContent",
    "WriteCsv",
    "WriteDatabase",
    "WriteDimension",
    "WriteExcel",
    "WriteFixedWidth",
    "WriteHttp",
    "WriteJson",
    "WriteKafka",
    "WriteKeys",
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
