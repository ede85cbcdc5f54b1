from pathlib import Path

import pytest
from support import perform, write

import rowmill as rm
from rowmill.model.locations import location
from rowmill.model.stopping import Stop
from rowmill.tasks import Delete, WaitForFile

NAMES = ["in/.hidden", "in/a.tmp", "in/b.csv", "in/deep/c.tmp", "inbox/d.tmp"]


@pytest.mark.parametrize(
    ("path", "folders", "gone"),
    [
        ("in/a.tmp", False, ["in/a.tmp"]),
        ("in/*", False, ["in/a.tmp", "in/b.csv"]),
        ("in/**/*.tmp", False, ["in/a.tmp", "in/deep/c.tmp"]),
        ("in/*", True, NAMES[1:4]),
        ("in", True, NAMES[:4]),
        ("absent", True, []),
    ],
)
def test_what_is_deleted(place, path, folders, gone):
    for name in NAMES:
        place.put(name, "x")
    perform(Delete(f"{place.url}/{path}", folders=folders))
    assert sorted(NAMES - place.files().keys()) == gone


@pytest.mark.parametrize(
    ("path", "options", "expected"),
    [
        (["in/a", "in"], {}, "in is a folder; to delete all that is in it, set `folders`"),
        (["in/a", "*.tmp"], {"missing": "fail"}, "no file matches"),
        (".", {"folders": True}, "would delete the working folder"),
        ("in/..", {"folders": True}, "would delete the working folder"),
        ("~", {"folders": True}, "would delete the home folder"),
    ],
)
def test_a_refused_delete_deletes_nothing(path, options, expected, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "in"))
    write("in/a", "a")
    with pytest.raises(rm.RunError, match=expected):
        perform(Delete(path, **options))
    assert Path("in/a").exists()


def test_a_whole_bucket_is_not_taken_for_a_folder(s3):
    s3.put("a", "a")
    with pytest.raises(rm.RunError, match="is all there is"):
        perform(Delete(rm.Template(s3.url + "/${day}"), folders=True), day="")
    assert s3.files() == {"a": b"a"}


@pytest.mark.parametrize("path", ["in", "in/*", "in/link", "in/**", "in/**/*"])
@pytest.mark.parametrize("where", ["disk", "sftp"])
def test_a_link_is_deleted_and_not_what_it_leads_to(request, where, path):
    place = request.getfixturevalue(where)
    place.put("kept/a", "a")
    (place.folder / "in").mkdir()
    (place.folder / "in/link").symlink_to("../kept")
    perform(Delete(f"{place.url}/{path}", folders=True))
    assert place.files() == {"kept/a": b"a"}
    assert not (place.folder / "in/link").is_symlink()


@pytest.mark.parametrize("path", ["in/*/*", "in/**/*.tmp"])
def test_no_wildcard_deletes_through_a_link(path):
    kept, gone = write("kept/a.tmp", "a"), write("in/deep/b.tmp", "b")
    Path("in/link").symlink_to("../kept")
    perform(Delete(path))
    assert (kept.exists(), gone.exists()) == (True, False)


@pytest.fixture
def meanwhile(monkeypatch):
    """Things that happen one in each pause of a wait, on a clock that only pauses move."""
    events, clock = [], [0.0]

    def sleep(_, seconds):
        clock[0] += seconds
        assert clock[0] < 600
        if events:
            events.pop(0)()

    monkeypatch.setattr(Stop, "sleep", sleep)
    monkeypatch.setattr("rowmill.jobs.file_questions.monotonic", lambda: clock[0])
    return events


def test_a_wait_ends_only_when_the_file_has_stopped_growing(place, meanwhile):
    meanwhile += [lambda: None, *(lambda n=n: place.put("in/a.csv", "x" * n) for n in range(6))]
    found = perform(WaitForFile(f"{place.url}/in/*.csv", settle=30, into="found"))
    assert (found, meanwhile) == ({"found": location(f"{place.url}/in/a.csv")}, [])


def test_a_wait_goes_on_while_files_arrive_or_vanish(meanwhile):
    write("a.csv", "a")
    meanwhile += [Path("a.csv").unlink, lambda: write("c.csv", ""), lambda: write("b.csv", "")]
    assert perform(WaitForFile("*.csv", into="found")) == {"found": Path("b.csv")}


def test_a_wait_passes_over_the_hidden_file_of_an_upload(meanwhile):
    write(".a.csv.123.rowmill", "a")
    meanwhile += [lambda: None, lambda: write("a.csv", "a")]
    assert perform(WaitForFile("*", settle=0, into="found")) == {"found": Path("a.csv")}


def test_a_time_out_ends_a_wait():
    with pytest.raises(rm.RunError, match=r"timed out after 0\.1 s"):
        rm.run(WaitForFile("never.csv").timeout(0.1))


def test_a_refused_login_is_not_waited_out(sftp, ssh_folder):
    (ssh_folder / "id_ed25519").unlink()
    with pytest.raises(rm.RunError, match="refused the login"):
        perform(WaitForFile(f"{sftp.url}/*.csv"))
