"""The outlet that stands for each kind of sink in a feed."""

from collections.abc import Collection
from dataclasses import replace

from rowmill.connectors.definitions import Write
from rowmill.connectors.file_sink import FileSink
from rowmill.connectors.memory import SetVariables, WriteMemory
from rowmill.connectors.text_writer import TextSink
from rowmill.feeds.file_outlet import FileOutlet
from rowmill.feeds.flow_outlet import FlowOutlet
from rowmill.feeds.outlets import FeedSink, Outlet
from rowmill.feeds.source import FeedSource
from rowmill.model.errors import CheckError
from rowmill.model.query import Query
from rowmill.model.resolve import Placed

_ONLY_LINES = "a feed adds to its files, so it writes CSV, JSON Lines, fixed width or plain lines"


def outlet_of(placed: Placed, rows: Query, source: FeedSource, read: Collection[str]) -> Outlet:
    sink = placed.step.sink(rows.context) if isinstance(placed.step, Write) else placed.step
    if isinstance(sink, FeedSink):
        return sink.outlet(rows)
    if isinstance(sink, TextSink):
        return FileOutlet(sink, rows, source)
    if isinstance(sink, FileSink):
        raise CheckError(_ONLY_LINES)
    if isinstance(sink, WriteMemory | SetVariables):
        raise CheckError("a feed has no end at which to hand anything on")
    return FlowOutlet(replace(placed, step=sink), rows, read)
