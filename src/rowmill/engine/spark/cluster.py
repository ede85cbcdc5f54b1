"""All that is asked of Spark: to run tasks, try them again, and shuffle bytes between them."""

import os
import re
import shlex
import shutil
import signal
import sys
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from rowmill.engine.spark import shipping
from rowmill.model import extras
from rowmill.model.errors import ParamError, RowmillError, RunError
from rowmill.model.stopping import Stop, heeding_signals

Dealt = tuple[tuple[int, int, int], bytes]
"""Rows, after the task that they are for and what they are sorted by there."""

_TASK_BYTES = 128 << 20
_QUIET = f"-Dlog4j2.configurationFile={(Path(__file__).parent / 'log4j2.properties').as_uri()}"
_LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}


class Cluster:
    """Spark starts when it is first needed. A session that the caller has started is left open."""

    def __init__(self, master: str, name: str) -> None:
        if not re.match(r"(local|local-cluster)(\[.+\])?$|yarn$|(spark|k8s)://", master):
            forms = "local[4], spark://host:7077, yarn or k8s://..."
            raise ParamError(f"a master of Spark is written like {forms}, not {master!r}")
        self._pyspark = extras.library("pyspark", "spark")
        warnings.filterwarnings("ignore", "PySpark .* pandas")  # No pandas passes through it.
        self._master, self._name = master, name
        self._closing, self._starting = ExitStack(), threading.Lock()

    def close(self) -> None:
        self._closing.close()

    @property
    def context(self) -> Any:
        with self._starting:
            return self._started

    @cached_property
    def _started(self) -> Any:
        pyspark = self._pyspark
        if running := pyspark.SparkContext._active_spark_context:
            return running
        if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
            raise RunError("Spark needs Java 17 or later; install it, or set JAVA_HOME")
        settings = pyspark.SparkConf().setMaster(self._master).setAppName(f"rowmill {self._name}")
        with self._launching(), _told():
            context = pyspark.SparkContext(conf=settings)
        self._closing.callback(context.stop)
        return context

    @contextmanager
    def _launching(self) -> Iterator[None]:
        """What Spark's own variables and spark-defaults.conf say comes first."""
        is_local = self._master.startswith("local")
        quiet = ["--conf", "spark.ui.showConsoleProgress=false"]
        quiet += ["--conf", "spark.ui.enabled=false"] * is_local
        defaults = {
            "PYSPARK_PYTHON": sys.executable,
            "PYSPARK_SUBMIT_ARGS": shlex.join([*quiet, "pyspark-shell"]),
            **({} if "SPARK_CONF_DIR" in os.environ else {"SPARK_SUBMIT_OPTS": _QUIET}),
            **(_LOOPBACK if is_local else {}),
        }
        added = {name: value for name, value in defaults.items() if name not in os.environ}
        os.environ.update(added)
        interrupt = signal.getsignal(signal.SIGINT)
        try:
            yield
        finally:
            for name in added:
                del os.environ[name]
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGINT, interrupt)

    @property
    def slots(self) -> int:
        """How many tasks run at once."""
        return max(2, int(self.context.defaultParallelism))

    def tasks_for(self, size: int, most: int) -> int:
        """A multiple of the slots, so that no task has more bytes than fit easily; at `most`."""
        return (
            max(1, min(most, self.slots * -(-size // (_TASK_BYTES * self.slots))))
            if most > 1
            else 1
        )

    def share_of(self, size: int, least: int) -> int:
        return max(least, -(-size // self.tasks_for(size, size // least)))

    def spread(self, stop: Stop, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        work = shipping.dumps(partial(_applied, function, items))
        results = self.run("looking into a source", stop, work, len(items)) if items else []
        for failure in (each for each in results if isinstance(each, RowmillError)):
            raise failure
        return results

    def run(
        self,
        label: str,
        stop: Stop,
        work: bytes,
        tasks: int,
        dealing: tuple[bytes, int] | None = None,
    ) -> list[Any]:
        """The results of `work(number, rows)` for each task, in order.

        The rows are those that `dealing(number, ())`, in so many tasks of its own, has given it.
        """
        context, group = self.context, uuid.uuid4().hex
        with ExitStack() as sent:

            def sending(shipped: bytes) -> Callable[[int, Any], Iterable[Any]]:
                broadcast = context.broadcast(shipped)
                sent.callback(broadcast.destroy)
                return partial(_perform, broadcast, str(Path.cwd()))

            def collect() -> list[Any]:
                context.setJobGroup(group, label)
                rows = context.parallelize([], dealing[1] if dealing else tasks)
                if dealing:
                    rows = rows.mapPartitionsWithIndex(sending(dealing[0]))
                    rows = rows.repartitionAndSortWithinPartitions(tasks, itemgetter(0))
                return list(rows.mapPartitionsWithIndex(sending(work)).collect())

            cancel = partial(context.cancelJobGroup, group)
            with stop.calling(cancel), _told():
                return heeding_signals(collect, cancel)


def _applied(
    function: Callable[[Any], Any], items: Sequence[Any], number: int, _: object
) -> list[Any]:
    try:
        return [function(items[number])]
    except RowmillError as error:  # Another try would end the same.
        return [error]


def _perform(shipped: Any, folder: str, number: int, rows: Iterator[Dealt]) -> Iterator[Any]:
    if not Path(folder).is_dir():
        raise RunError(f"an executor has no folder {folder}; all machines must share it")
    os.chdir(folder)
    yield from shipping.loads(shipped.value)(number, rows)
    deque(rows, 0)  # Spark starts a new Python for the next task unless all of these are read.


@contextmanager
def _told() -> Iterator[None]:
    """Spark's failures come with pages of Java's traceback, and of Python's."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (Py4JError, PySparkException) as error:
        causes = re.findall(r"(?m)^(?:: )?[\w.]+(?:Error|Exception): (.+)", str(error))
        cause = next((each for each in causes if "Traceback" not in each), str(error))
        raise RunError(f"Spark failed: {cause.strip().splitlines()[0]}") from error
