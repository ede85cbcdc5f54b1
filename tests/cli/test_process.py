"""What shows only in a process of its own: terminals, pipes and signals."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import write

from rowmill.cli import reporting

ROWMILL = [sys.executable, "-m", "rowmill"]


def flow(count, target):
    return write("a.yaml", f"rowmill: 1\nflow:\n  - generate: {count}\n  - write_csv: '{target}'\n")


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "COLUMNS": "80", "LANG": "C.UTF-8"}
    environment["ROWMILL_STATE"] = os.environ["ROWMILL_STATE"]
    shown = b""
    with subprocess.Popen([*ROWMILL, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_bars_that_are_gone_before_data_and_the_summary():
    before, _, after = on_terminal("run", flow(3, "-")).partition("n\r\n1\r\n2\r\n3\r\n")
    assert "━" in before
    assert "3 rows" in before
    assert after.startswith("a ran in")
    assert "\x1b" not in after


def test_a_log_gets_a_plain_line_now_and_then(cli, monkeypatch):
    assert "100%" not in cli(f"run {flow(3, 'a.csv')}").err
    monkeypatch.setattr(reporting, "_SECONDS_BETWEEN_LINES", 0)
    assert cli("run a.yaml").err.startswith("generate: 3 rows, 100%\n")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_leaves_no_output_and_no_temporary_file(number, code):
    earlier = write("out/a.csv", "earlier")
    Path("tmp").mkdir()
    with subprocess.Popen(
        [*ROWMILL, "run", flow(10**8, earlier)],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(Path("tmp").resolve())},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and len(list(Path("out").iterdir())) == 1:
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"stopped\n", code)
    assert [*Path("out").iterdir(), *Path("tmp").iterdir()] == [earlier]
    assert earlier.read_text() == "earlier"


def test_a_signal_interrupts_a_long_query():
    endless = "select max(hash(a.range, b.range)) as h from range(1000000) a, range(100000000) b"
    steps = f"[{{generate: 1}}, {{log: }}, {{sql: '{endless}, rows'}}, {{write_csv: a.csv}}]"
    command = [*ROWMILL, "run", write("a.yaml", f"rowmill: 1\nflow: {steps}")]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        time.sleep(0.5)
        process.terminate()
        try:
            assert process.wait(60) == 143
        finally:
            process.kill()


def test_a_reader_that_leaves_early_is_no_error():
    command = [*ROWMILL, "preview", flow(3, "a.csv")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_what_is_piped_is_utf_8_in_any_locale():
    command = [*ROWMILL, "preview", write("a.csv", "name\nZoë\n")]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "Zoë".encode() in subprocess.check_output(command, env=ascii_only)
