"""Ralph, an xAPI Learning Record Store, with its statements in MongoDB.

Its file backend would be lighter, but answers 500 to every POST of new statements after the first.
"""

import base64
import os
import subprocess
from pathlib import Path

import httpx
import pytest
from servers.processes import SERVICES, Server, free_port, own_folder, program

USER, PASSWORD = "mill", "wheel"


class Ralph(Server):
    authorization = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/xAPI"

    def statements(self, registration):
        """All that it holds for a registration, through every page."""
        headers = {"Authorization": self.authorization, "X-Experience-API-Version": "1.0.3"}
        found, more = [], f"{self.url}/statements?registration={registration}"
        with httpx.Client(headers=headers, trust_env=False, timeout=60) as client:
            while more:
                page = client.get(httpx.URL(self.url).join(more)).raise_for_status().json()
                found += page["statements"]
                more = page.get("more")
        return found


@pytest.fixture(scope="session")
def ralph():
    """Tests keep apart by using a registration each."""
    command = program("ralph", SERVICES / "ralph" / "bin")
    mongod = program("mongod", SERVICES / "mongodb" / "bin")
    with own_folder() as folder, own_folder() as data:
        port = free_port()
        listening = ["--bind_ip", "127.0.0.1", "--port", port, "--nounixsocket"]
        env = os.environ | {
            "RALPH_APP_DIR": str(folder),
            "RALPH_RUNSERVER_BACKEND": "mongo",
            "RALPH_BACKENDS__LRS__MONGO__CONNECTION_URI": f"mongodb://127.0.0.1:{port}/",
        }
        account = ["-u", USER, "-p", PASSWORD, "-s", "all", "-M", "mailto:mill@example.com", "-w"]
        subprocess.run(
            [command, "auth", *account], env=env, cwd=folder, capture_output=True, check=True
        )
        with Server([mongod, "--dbpath", data, *listening], port, data):
            port = free_port()
            uvicorn = Path(command).with_name("uvicorn")
            serving = [uvicorn, "ralph.api:app", "--host", "127.0.0.1", "--port", port]
            with Ralph(serving, port, folder, env=env) as server:
                yield server
