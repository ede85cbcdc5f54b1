"""rowmill's own web server on the test's folder, and Chromium to look at its page."""

import socket
import subprocess
import sys
import threading

import pytest
from servers.processes import program

TOKEN = "token-of-the-tests"
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture
def routes():
    """A client of the routes, with the token. The server runs in this process."""
    from fastapi.testclient import TestClient

    from rowmill.web.app import application

    headers = {"authorization": f"Bearer {TOKEN}"}
    with TestClient(application(TOKEN), "http://127.0.0.1:8000", headers=headers) as client:
        yield client


@pytest.fixture
def link(request):
    """To a server in this process, which starts in no time, unless the test asks for `command`."""
    if "command" in request.fixturenames:
        yield request.getfixturevalue("command")
        return
    from rowmill.web.serving import server_for

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = server_for(TOKEN)
        serving = threading.Thread(target=server.run, args=[[listener]])
        serving.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/?token={TOKEN}"
        server.should_exit = True
        serving.join()


@pytest.fixture
def command():
    """The link that a real `rowmill ui` prints."""
    command = [sys.executable, "-m", "rowmill", "ui", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line.strip() for line in server.stdout if line.startswith("http"))
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    """For one module, because Playwright's event loop bars any other from its thread."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"), args=_OFFLINE)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, link):
    """A tab that has opened the link. Make files, then go to a screen with `page.show("#/runs")`.

    The test fails if the page throws, breaks its content policy or asks another server.
    """
    home, faults = link.partition("?")[0], []
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error.stack))
        tab.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        tab.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))
        tab.show = lambda address="": (tab.goto(home + (address or "#/")), tab.reload())
        tab.set_default_timeout(30_000)
        tab.goto(link)
        yield tab
    assert not faults
