"""Turn what libraries and the operating system raise into errors that name the step."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import pyarrow as pa

from rowmill.model import session
from rowmill.model.errors import RowmillError
from rowmill.model.operations import Owner
from rowmill.model.resolve import blamed


@contextmanager
def failing_as(kind: type[RowmillError], owner: Owner) -> Iterator[None]:
    with blamed(owner.name, owner.where):
        try:
            yield
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except duckdb.OutOfMemoryException as error:
            raise kind("it needs more memory than the run may use; raise --memory") from error
        except duckdb.Error as error:
            raise kind(session.reason(error)) from error
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise kind(f"{place}{error.strerror or error}") from error
        except pa.ArrowException as error:
            raise kind(str(error)) from error
