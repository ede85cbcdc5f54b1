import asyncio
import signal
import subprocess
import sys
import threading

import pytest
from connectors.http.http_support import failure, numbered
from servers.web import Response
from support import rows, write

import rowmill as rm


def test_a_flow_runs_within_an_event_loop_as_in_a_notebook(web):
    async def cell():
        return rows(rm.ReadHttp(web(lambda _: numbered(1, 2)).url))

    assert asyncio.run(cell()) == numbered(1, 2)


def test_no_thread_outlives_a_run_or_a_check(web):
    api = web(lambda call: Response(400) if call.method == "POST" else numbered(1, 2))
    rm.check(flow := rm.ReadHttp(api.url) >> rm.WriteHttp(api.url, concurrency=2))
    failure(flow)
    assert [each for each in threading.enumerate() if each.name == "rowmill-http"] == []


@pytest.mark.parametrize(
    "steps",
    ["read_http: {url: URL, timeout: 1h}", "generate: 9\n  - write_http: {url: URL, timeout: 1h}"],
    ids=["source", "sink"],
)
@pytest.mark.parametrize("blocked", [True, False], ids=["in a call", "before a retry"])
def test_a_signal_ends_the_waiting(web, steps, blocked):
    arrived = threading.Event()

    def answer(_):
        arrived.set()
        return api.ending.wait() if blocked else Response(503, headers={"Retry-After": "250"})

    api = web(answer)
    write("flow.yaml", f"rowmill: 1\nflow:\n  - {steps.replace('URL', api.url)}\n")
    command = [sys.executable, "-m", "rowmill", "run", "flow.yaml"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not arrived.wait(0.05):
                assert process.poll() is None, process.stderr.read()
            process.send_signal(signal.SIGTERM)
            _, printed = process.communicate(timeout=30)
        finally:
            process.kill()
    assert (process.returncode > 0, len(api.requests)) == (True, 1)
    assert "Traceback" not in printed
