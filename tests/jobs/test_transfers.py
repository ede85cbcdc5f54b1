import errno
import os
from pathlib import Path

import pytest
from support import perform, write

import rowmill as rm
from rowmill.connectors.staging import StagedFiles
from rowmill.connectors.stores import LOCAL
from rowmill.jobs.transfers import Transfers
from rowmill.tasks import Copy, Move

both = pytest.mark.parametrize("action", [Copy, Move])
TREE = {"in/a.csv": b"a", "in/b.csv": b"", "in/.hidden": b"h", "in/deep/é c.csv": b"c"}


def fill(place, files):
    for name, content in files.items():
        place.put(name, content)


def refusal(task):
    with pytest.raises(rm.RunError) as caught:
        perform(task)
    return caught.value.cause


@pytest.mark.parametrize("to", ["disk", "s3", "sftp"])
def test_a_folder_is_copied_and_moved_between_any_two_places(place, to, request):
    target = request.getfixturevalue(to)
    fill(place, TREE)
    perform(Copy(f"{place.url}/in", f"{target.url}/copy"))
    perform(Move(f"{place.url}/in", f"{target.url}/moved"))
    expected = {to + name[2:]: data for name, data in TREE.items() for to in ("copy", "moved")}
    assert target.files() == expected
    assert place is target or place.files() == {}


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("in/a.csv", "z.csv", ["z.csv"]),
        ("in/a.csv", "out", ["out/a.csv"]),
        ("in/a.csv", "v1.2/", ["v1.2/a.csv"]),
        ("in/a.csv", "in/deep", ["in/deep/a.csv"]),
        ("in/a*", "z.csv", ["z.csv"]),
        ("in/*", "out", ["out/a.csv", "out/b.csv"]),
        ("**/*c.csv", "out", ["out/in/deep/é c.csv"]),
        ("in/*/*.csv", "out", ["out/deep/é c.csv"]),
        (["in/a.csv", "in/deep", "in/a*"], "out", ["out/a.csv", "out/é c.csv"]),
    ],
)
def test_where_files_go(disk, monkeypatch, source, target, expected):
    fill(disk, TREE)
    monkeypatch.chdir(disk.folder)
    disk.folder = Path()
    perform(Copy(source, target))
    assert sorted(disk.files().keys() - TREE.keys()) == expected


def test_a_target_that_is_a_variable_keeps_its_slash():
    write("a.csv", "a")
    perform(Copy("a.csv", rm.Template("${out}/")), out=Path("v1.2"))
    assert Path("v1.2/a.csv").read_text() == "a"


def test_a_moved_folder_is_gone_and_its_empty_folders_arrive():
    Path("in/empty").mkdir(parents=True)
    perform(Move("in", "out"))
    assert sorted(map(str, Path().rglob("*"))) == ["out", "out/empty"]


@pytest.mark.parametrize(
    ("action", "existing", "expected"),
    [
        (Copy, "replace", {"in/a": b"new", "in/b": b"b", "out/a": b"new", "out/b": b"b"}),
        (Copy, "skip", {"in/a": b"new", "in/b": b"b", "out/a": b"old", "out/b": b"b"}),
        (Move, "replace", {"out/a": b"new", "out/b": b"b"}),
        (Move, "skip", {"in/a": b"new", "out/a": b"old", "out/b": b"b"}),
    ],
)
def test_a_target_that_exists_is_replaced_or_skipped(place, action, existing, expected):
    fill(place, {"in/a": "new", "in/b": "b", "out/a": "old"})
    perform(action(f"{place.url}/in", f"{place.url}/out", existing=existing))
    assert place.files() == expected


def test_a_move_onto_a_different_file_fails_and_moves_nothing(place):
    fill(place, before := {"in/a": b"a", "in/b": b"new", "out/b": b"old"})
    found = refusal(Move(f"{place.url}/in/*", f"{place.url}/out"))
    assert found == f"{place.url}/out/b exists already; set `existing` to replace or to skip"
    assert place.files() == before


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("in/a.csv", "in/a.csv", "is both a source and a target"),
        ("in/*.csv", "in", "is both a source and a target"),
        ("in", "in/deep", "cannot go into itself"),
        ("in/*.csv", "all.csv", "would both become"),
        ("in/deep/*", "in/a.csv/", "in/a.csv is a file, where a folder should be"),
        ("in/nothing*", "out", "no file matches"),
        ("in/a.cvs", "out", "did you mean"),
    ],
)
def test_a_move_that_would_lose_a_file_is_refused(place, source, target, expected):
    fill(place, TREE)
    move = Move(f"{place.url}/{source}", f"{place.url}/{target}", existing="replace")
    assert expected in refusal(move)
    assert place.files() == TREE


@both
def test_two_files_of_one_name_are_refused(action):
    sources = [write("a/x.csv", "a"), write("b/x.csv", "b")]
    assert refusal(action(sources, "out")) == "a/x.csv and b/x.csv would both become out/x.csv"


@pytest.mark.parametrize("target", ["link/a.csv", "in/../in/a.csv", "alias.csv"])
def test_a_file_is_not_moved_onto_another_name_of_itself(target):
    source = write("in/a.csv", "a")
    Path("link").symlink_to("in")
    Path("alias.csv").symlink_to(source)
    assert "both a source and a target" in refusal(Move(source, target, existing="replace"))
    assert source.read_text() == "a"


def test_a_link_is_moved_as_the_content_that_it_leads_to():
    write("real.csv", "a")
    Path("link.csv").symlink_to("real.csv")
    perform(Move("link.csv", "out/"))
    assert [p.read_text() for p in map(Path, ("real.csv", "out/link.csv"))] == ["a", "a"]
    assert not any(map(os.path.islink, ("link.csv", "out/link.csv")))


def test_a_link_and_its_file_can_be_moved_together(disk):
    disk.put("in/a.csv", "a")
    (disk.folder / "in/z.csv").symlink_to("a.csv")
    perform(Move("disk/in", "disk/out"))
    assert disk.files() == {"out/a.csv": b"a", "out/z.csv": b"a"}


def test_a_link_to_a_folder_is_not_entered():
    write("elsewhere/a.csv", "a")
    Path("in").mkdir()
    Path("in/link").symlink_to("../elsewhere")
    assert "in/link is a link to a folder" in refusal(Move("in", "out"))


@both
def test_a_source_that_finds_nothing_may_be_ignored(action, capsys):
    perform(action(["*.csv", "absent"], "out", missing="ignore"))
    assert "0 files to out" in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize("options", [("", "out"), ("a", ""), (["a", ""], "out")])
def test_an_empty_path_is_not_the_working_folder(options):
    with pytest.raises(rm.CheckError, match="it should be a path, and is empty"):
        Move(*options)


@both
def test_a_source_that_cannot_be_read_leaves_all_as_it_was(place, action, monkeypatch):
    def opened(file, usual=LOCAL.open):
        if file.path.name == "b":
            raise OSError(errno.EACCES, "Permission denied")
        return usual(file)

    def no_link(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    sources = [write(name, name) for name in "abc"]
    place.put("a", "old")
    monkeypatch.setattr(LOCAL, "open", opened)
    monkeypatch.setattr(os, "link", no_link)
    found = refusal(action(sources, place.url, existing="replace"))
    assert found == "cannot read b: Permission denied"
    assert (place.files(), [each.read_text() for each in sources]) == ({"a": b"old"}, [*"abc"])


@pytest.mark.parametrize("source", ["in/*", "in", ["in/a", "in/b", "in/c"]])
def test_a_move_that_could_not_remove_a_source_is_finished_by_a_retry(place, source, monkeypatch):
    def remove(entry, usual=LOCAL.remove):
        if entry.path.name == "b":
            raise OSError(errno.EBUSY, "Device or resource busy")
        usual(entry)

    for name in "abc":
        write(f"in/{name}", name)
    with monkeypatch.context() as patch:
        patch.setattr(LOCAL, "remove", remove)
        assert "cannot remove in/b" in refusal(Move(source, place.url))
    perform(Move(source, place.url, missing="ignore" if isinstance(source, list) else "fail"))
    assert place.files() == {"a": b"a", "b": b"b", "c": b"c"}
    assert list(Path().glob("in/*")) == []


def test_a_source_that_changes_during_a_move_is_kept(place, disk, monkeypatch):
    def commit(self, usual=StagedFiles.commit):
        usual(self)
        if place is disk:
            Path(source).unlink()
        place.put("in/a", "the next delivery")

    source = place.put("in/a", "first")
    monkeypatch.setattr(StagedFiles, "commit", commit)
    assert "changed while it was being moved" in refusal(Move(source, "out/"))
    assert (place.files(), Path("out/a").read_text()) == ({"in/a": b"the next delivery"}, "first")


def test_a_file_that_changes_while_it_is_copied_fails_the_copy(monkeypatch):
    def opened(file, usual=LOCAL.open):
        file.path.write_text("half of the next")
        return usual(file)

    monkeypatch.setattr(LOCAL, "open", opened)
    assert refusal(Copy(write("a", "a"), "out/")).endswith("it changed while it was being read")
    assert not Path("out").exists()


def test_a_file_that_arrives_during_a_move_stays_with_its_folder(monkeypatch):
    def remove_folders(self, usual=Transfers._remove_folders):
        write("in/late", "late")
        usual(self)

    write("in/a", "a")
    monkeypatch.setattr(Transfers, "_remove_folders", remove_folders)
    perform(Move("in", "out"))
    assert sorted(map(str, Path().glob("*/*"))) == ["in/late", "out/a"]


@both
def test_a_private_file_stays_private(action):
    write("a", "a").chmod(0o600)
    perform(action("a", "out/"))
    assert Path("out/a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("action", "existing"), [(Move, "fail"), (Copy, "skip")])
def test_a_file_that_takes_the_name_meanwhile_is_not_replaced(place, action, existing, monkeypatch):
    def commit(self, usual=StagedFiles.commit):
        place.put("b", "theirs")
        usual(self)

    sources = [write(name, name) for name in "ab"]
    monkeypatch.setattr(StagedFiles, "commit", commit)
    found = refusal(action(sources, place.url, existing=existing))
    assert found == f"cannot write {place.url}/b: another file has taken that name meanwhile"
    assert (place.files(), [each.read_text() for each in sources]) == ({"b": b"theirs"}, [*"ab"])


def test_a_move_needs_no_hard_links(monkeypatch):
    def no_link(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", no_link)
    perform(Move(write("a", "a"), "out/"))
    assert {str(p): p.read_text() for p in Path().rglob("*") if p.is_file()} == {"out/a": "a"}


def test_the_new_name_is_on_the_disk_before_the_source_goes(monkeypatch):
    def fsync(handle):
        if Path("a").exists() and Path("new/deep/a").exists():
            synced.add(os.fstat(handle).st_ino)

    synced = set()
    monkeypatch.setattr(os, "fsync", fsync)
    perform(Move(write("a", "a"), "new/deep/"))
    assert {Path(each).stat().st_ino for each in (".", "new", "new/deep")} <= synced


@pytest.mark.parametrize("source", ["in/deep/*", "in/*/*.csv", "in/**/*.csv", "*/deep/c.csv"])
def test_no_glob_passes_over_a_folder_that_it_may_not_read(source, monkeypatch):
    write("in/deep/c.csv", "c")
    write("in/other/d.csv", "d")
    monkeypatch.setattr(os, "access", lambda path, _: path != Path("in/deep"))  # Root may read all.
    assert refusal(Copy(source, "out/")).endswith("permission denied for the folder in/deep")
    perform(Copy("in/o*/*.csv", "out/"))
    assert Path("out/other/d.csv").exists()
