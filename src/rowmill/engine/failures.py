"""Turn what libraries and the operating system raise into errors that name the step."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from rowmill.model import session
from rowmill.model.errors import RowmillError
from rowmill.model.functions import describe
from rowmill.model.operations import Owner
from rowmill.model.resolve import blamed

_FOREIGN = (duckdb.Error, pa.ArrowException, OSError, MemoryError)


@contextmanager
def failing_as(kind: type[RowmillError], owner: Owner) -> Iterator[None]:
    with blamed(owner.name, owner.where):
        try:
            yield
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except RuntimeError as error:
            if str(error) != "Query interrupted":
                raise
            signalled = error.__cause__ or error.__context__
            raise (
                signalled if isinstance(signalled, KeyboardInterrupt) else KeyboardInterrupt
            ) from None
        except _FOREIGN as error:
            raise kind(_cause(error)) from error


def cause_of(error: BaseException) -> str:
    """As a user should hear of an error that is not rowmill's own."""
    if isinstance(error, _FOREIGN):
        return _cause(error)
    return f"unexpected {describe(error)}"


def _cause(error: Exception) -> str:
    # What DuckDB raises while it streams rows arrives as an OSError from Arrow.
    if "max_temp_directory_size" in str(error):
        return "there is no room to spill to disk; set TMPDIR to a larger folder"
    if isinstance(error, MemoryError) or str(error).startswith("Out of Memory Error"):
        return "it needs more memory than the run may use; raise --memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return session.reason(error)
