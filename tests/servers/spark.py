"""Spark with two executors, each a JVM of its own with its own Python."""

import os
import pickle
import signal
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from servers.processes import program

MASTER = "local-cluster[2,1,1024]"
_QUICK_TO_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xshare:auto"


class Spark:
    master = MASTER

    def __init__(self, context):
        self.context = context

    def executors(self):
        """The ids of the processes, among the children of the JVM that this one started."""
        threads = Path(f"/proc/{self.context._gateway.proc.pid}/task").glob("*/children")
        children = [int(each) for file in threads for each in _read(file).split()]
        return [each for each in children if "ExecutorBackend" in _read(f"/proc/{each}/cmdline")]

    def wait_for_both(self):
        while (
            self.context._jsc.sc().getExecutorMemoryStatus().size() < 3 or len(self.executors()) < 2
        ):
            time.sleep(0.1)

    @contextmanager
    def losing_an_executor(self, when):
        """One is killed in the first round of tasks for which `when(label, is_shuffled)` holds."""
        from rowmill.engine.spark.cluster import Cluster

        self.wait_for_both()
        before, run, note = self.executors(), Cluster.run, Path("killed").absolute()

        def running(cluster, label, stop, work, tasks, dealing=None):
            if tasks > 1 and when(label, bool(dealing)) and not note.exists():
                work = pickle.dumps(partial(_dying, work, note, before))
            return run(cluster, label, stop, work, tasks, dealing)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Cluster, "run", running)
            yield
        assert int(note.read_text()) in set(before) - set(self.executors())


def _dying(work, note, executors, number, rows):
    """Does a task, and so writes its files, but kills its executor before that can report."""
    done = list(pickle.loads(work)(number, rows))
    if number == 0 and not note.exists():
        own = int(_read(f"/proc/{os.getppid()}/stat").rpartition(")")[2].split()[1])
        assert own in executors
        note.write_text(str(own))
        os.kill(own, signal.SIGKILL)
        os._exit(1)
    return done


def _read(path):
    try:
        return Path(path).read_text()
    except OSError:
        return ""


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    program("java")
    import pyspark

    folder, source = tmp_path_factory.mktemp("spark"), Path(__file__).parents[2]
    home = folder / "home"  # Workers write under it.
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    (home / "RELEASE").touch()
    quiet = f"-Dlog4j2.configurationFile=file:{source}/src/rowmill/engine/spark/log4j2.properties"
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.locality.wait": "0",
        "spark.shuffle.io.maxRetries": "0",
        "spark.driver.extraJavaOptions": f"{_QUICK_TO_START} {quiet}",
        "spark.executor.extraJavaOptions": _QUICK_TO_START,
        "spark.executorEnv.PYTHONPATH": f"{source}/src{os.pathsep}{source}/tests",
    }
    interrupt = signal.getsignal(signal.SIGINT)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        conf = pyspark.SparkConf().setMaster(MASTER).setAll(list(settings.items()))
        context = pyspark.SparkContext(conf=conf)
    signal.signal(signal.SIGINT, interrupt)
    started = Spark(context)
    started.wait_for_both()
    yield started
    gateway = context._gateway
    context.stop()
    gateway.shutdown()
    gateway.proc.stdin.close()
    gateway.proc.wait()
    pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None
