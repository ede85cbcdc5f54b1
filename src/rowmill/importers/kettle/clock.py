"""Kettle's clock, which shows the time of the machine's zone."""

from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.marks import parameter
from rowmill.model.session import own_zone


def local(file: SourceFile, instant: str) -> str:
    """An expression for an instant in the zone that the parameter user.timezone names."""
    zone = parameter(file.variables.use("user.timezone", own_zone()))
    return f"timezone({zone}, {instant})"
