"""`rowmill run` as a child of the web server.

The first line of standard input has its arguments, as JSON. When standard input ends, the run is
asked to stop, so it cannot outlast the server. Standard output carries events, a JSON object a
line; what the run itself prints arrives among them.
"""

import _thread
import faulthandler
import json
import os
import signal
import threading
from contextlib import suppress
from typing import BinaryIO

from rowmill.cli import as_process, flows
from rowmill.cli.reporting import Told
from rowmill.cli.watcher import Watcher


def run_as_ordered() -> int:
    orders, events = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb")
    faulthandler.enable(os.dup(2))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(Told, KeyboardInterrupt):
        arguments = json.loads(orders.readline())
        watcher = Watcher(events)
        threading.Thread(target=_stop_at_end, args=[orders], daemon=True).start()
        flows.run(arguments.pop("file"), **arguments, watcher=watcher)
        return 0
    return 1


def _stop_at_end(orders: BinaryIO) -> None:
    orders.read()
    if hasattr(signal, "pthread_kill"):  # This also wakes it from a wait.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    else:
        _thread.interrupt_main(signal.SIGTERM)


if __name__ == "__main__":
    as_process(run_as_ordered)
