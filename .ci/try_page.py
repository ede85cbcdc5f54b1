"""Start `rowmill ui` with the given command, and fetch the page, its files and the steps."""

import re
import subprocess
import sys

import httpx

command = [*sys.argv[1:], "ui", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        link = next(line for line in server.stdout if line.startswith("http"))
        home, _, token = link.strip().partition("?token=")
        headers = {"authorization": f"Bearer {token}"}
        with httpx.Client(base_url=home, headers=headers, timeout=60, trust_env=False) as client:
            files = re.findall(r'(?:src|href)="(.+?)"', client.get("/").raise_for_status().text)
            assert any(name.endswith(".js") for name in files), "the page has no script"
            for name in [*files, "licences.md"]:
                client.get(name).raise_for_status()
            assert "read_csv" in client.get("api/steps").raise_for_status().text
    finally:
        server.terminate()
print("the page is served")
