import shutil
from pathlib import Path

import pytest
from designing import Opened

import rowmill as rm
from rowmill.files.yaml_patching import patched
from rowmill.files.yaml_text import parse
from rowmill.files.yaml_writing import text_of
from rowmill.importers.running import translated
from rowmill.web.designer.contents import content_of
from rowmill.web.designer.drafts import draft_of
from rowmill.web.designer.values import received

ROOT = Path(__file__).parents[3]
CORPUS = ROOT.parent / "shared/corpus"
PYTHON = """
    import rowmill as rm
    from sizes import LIMIT

    @rm.flow
    def numbers(word: str, key: rm.Secret) -> rm.Outputs:
        rows = rm.Generate(LIMIT) >> rm.PythonRows(lambda row: row)
        return rows >> rm.WriteCsv(f"{word}-{key}.csv")
"""


@pytest.mark.parametrize("example", sorted(each.name for each in (ROOT / "examples").iterdir()))
def test_every_example_is_drawn_without_any_values(routes, example):
    shutil.copytree(ROOT / "examples" / example, "e")
    files = [each for each in routes.get("/api/project").json()["files"] if each["kind"] != "data"]
    assert files
    for file in files:
        opened = Opened(routes, file["path"])
        assert opened.answer.get("problem") is None
        assert opened.draft["level"] == file["kind"].replace("feed", "flow")
        assert opened.entries()


def test_python_is_shown_without_its_secrets_and_follows_edits(routes, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2-key")
    Path("sizes.py").write_text("LIMIT = 2\n")
    opened = Opened(routes, "flow.py", PYTHON)
    assert received(opened.entry("write_csv")["options"]) == {"path": "${word}-${env.KEY}.csv"}
    assert received(opened.entry("python_rows")["options"]) == {"function": "<lambda>"}
    assert opened.problems() == {"": "error: the parameter word needs a value"}
    assert len(opened.preview("python_rows", params={"word": "a"})["rows"]) == 2
    Path("sizes.py").write_text("LIMIT = 30\n")
    assert len(opened.preview("python_rows", params={"word": "a"})["rows"]) == 30
    assert opened.save().status_code == 400


def test_python_that_exits_does_not_end_the_server(routes):
    assert "SystemExit" in Opened(routes, "flow.py", "raise SystemExit(3)\n").answer["problem"]


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the public corpus")
def test_imported_files_come_through_the_designer_as_they_were():
    patterns = ["kettle/**/*.kjb", "kettle/**/G*.ktr", "talend/cookbook/chapter08*/*.item"]
    files = [file for pattern in patterns for file in sorted(CORPUS.glob(pattern))]
    assert len(files) > 40
    for file in files:
        text = text_of(translated(file).content)
        document = parse(text, Path("a.yaml"))
        assert patched(text, content_of(draft_of(document), document.content)) == text, file


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the public corpus")
def test_saving_as_yaml_takes_the_files_that_a_job_runs_and_replaces_no_edit(routes):
    shutil.copytree(CORPUS / "kettle/samples/jobs/process flow with adding streams", "old")
    asked = {"path": "old/process flow step 1 - start.kjb", "out": "new"}
    done = routes.post("/api/import", json=asked).json()
    assert len(done["written"]) == 5
    assert isinstance(rm.load(done["path"]), rm.Job)
    Path(done["path"]).write_text("edited")
    assert "exists already" in routes.post("/api/import", json=asked).json()["detail"]
    assert routes.post("/api/import", json=asked | {"out": ".."}).status_code == 403
