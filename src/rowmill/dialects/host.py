"""Functions that tell of the machine and the process that run a flow."""

import os
import socket
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from rowmill.model import session, sql
from rowmill.model.built_ins import Argument, built_in
from rowmill.model.errors import CheckError
from rowmill.model.functions import in_python

_SIOCGIFADDR = 0x8915


@built_in
def host_name() -> str:
    return sql.literal(socket.gethostname())


@built_in
def host_zone() -> str:
    return sql.literal(session.own_zone())


@built_in
def host_to_utc(moment: Argument) -> str:
    """What a clock in UTC shows when this machine's shows the timestamp."""
    return _moved(moment, session.own_zone(), "UTC")


@built_in
def host_from_utc(moment: Argument) -> str:
    return _moved(moment, "UTC", session.own_zone())


def _moved(moment: Argument, source: str, target: str) -> str:
    value = f"CAST({moment} AS TIMESTAMP)"
    if source.removeprefix("Etc/") == target.removeprefix("Etc/"):
        return value
    return f"timezone({sql.literal(target)}, timezone({sql.literal(source)}, {value}))"


@built_in
def host_address() -> str:
    """The IPv4 address of the last interface that has one, which is where Java looks first."""
    if sys.platform != "linux":
        raise CheckError("host_address() needs Linux")
    import fcntl

    with socket.socket(type=socket.SOCK_DGRAM) as unconnected:
        for _, name in reversed(socket.if_nameindex()):
            with suppress(OSError):
                answer = fcntl.ioctl(unconnected, _SIOCGIFADDR, name.encode().ljust(40, b"\0"))
                return sql.literal(socket.inet_ntoa(answer[20:24]))
    return "'127.0.0.1'"


@built_in
def host_temporary_folder() -> str:
    return sql.literal(tempfile.gettempdir())


@built_in
def host_working_folder() -> str:
    return sql.literal(str(Path.cwd()))


@built_in
def process_id() -> str:
    return f"{os.getpid()}::bigint"


@in_python("timestamptz")
def clock_timestamp() -> datetime:
    """The time at which a row gets here, where `now()` is the start of the run."""
    return datetime.now(UTC)


@built_in
def host_variable(name: Argument) -> str:
    """One of the environment, or null. Unlike `${env.NAME}`, it is not masked as a secret."""
    return f"{sql.literal(os.environ.get(str(name.constant)))}::text"
