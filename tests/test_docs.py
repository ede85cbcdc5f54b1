"""Runs the examples in the README and the docs.

A block with title="NAME" is written to that file. Python blocks run in order, in one namespace.
In a console block each `$ rowmill` line must succeed, and print the lines under it.
"""

import re
import shlex
from pathlib import Path

import pytest
from support import ROOT

from rowmill.cli import invoke, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def run_console(text, capfd):
    for command, shown in re.findall(r"^\$ rowmill (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
        capfd.readouterr()
        code = invoke(shlex.split(command, comments=True))
        printed = capfd.readouterr()
        assert code == (1 if shown.startswith("error:") else 0), printed.err
        timeless = re.sub(r"\d+\.\d+ s\b", "_", printed.out + printed.err)
        for line in re.sub(r"\d+\.\d+ s\b", "_", shown).splitlines():
            assert line in timeless


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, capfd):
    namespace = {}
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "console":
            run_console(text, capfd)
        else:
            # Examples in the step reference are its classes' doctests.
            assert language in ("sh", "text", "toml", "pycon"), f"this would not be run:\n{text}"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_the_reference_is_up_to_date():
    for name, page in reference.pages().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == page
