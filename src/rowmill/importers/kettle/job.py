"""A Kettle job as a rowmill job."""

from rowmill.importers.kettle.source_file import SourceFile
from rowmill.model.errors import CheckError


def translate(file: SourceFile) -> None:
    raise CheckError(f"{file.path}: jobs are not imported yet")
