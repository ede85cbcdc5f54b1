"""Kettle's clock, which shows the time of the machine's zone."""

from functools import cache

import duckdb

from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import parameter


def local(file: SourceFile, instant: str) -> str:
    """An expression for an instant in the zone that the parameter user.timezone names."""
    zone = parameter(file.variables.use("user.timezone", _own_zone()))
    return f"timezone({zone}, {instant})"


@cache
def _own_zone() -> str:
    with duckdb.connect() as unconfigured:
        return str(unconfigured.sql("SELECT current_setting('TimeZone')").fetchall()[0][0])
