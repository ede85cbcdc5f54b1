import io
import stat
import zipfile
from pathlib import Path

import pytest
from connectors.file_support import files, listing
from support import perform, write

import rowmill as rm
from rowmill.tasks import Unzip, Zip


def archive(members, name="a.zip", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(name, "w", method) as made:
        for member, content in members.items():
            made.writestr(member, content)
    return Path(name)


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def refusal(task):
    before = listing()
    with pytest.raises(rm.RunError) as caught:
        perform(task)
    assert listing() == before
    return caught.value.cause


def test_a_folder_is_packed_and_unpacked_anywhere(place):
    tree = {"a.csv": b"a" * 99, "empty": b"", ".hidden": b"h", "deep/é.csv": b"\0\xff"}
    for name, content in tree.items():
        place.put(f"in/{name}", content)
    perform(Zip(f"{place.url}/in", f"{place.url}/a.zip"))
    assert members(place.files()["a.zip"]) == tree | {"deep/": b""}
    perform(Unzip(f"{place.url}/*.zip", f"{place.url}/out"))
    assert {n[4:]: data for n, data in place.files().items() if n.startswith("out/")} == tree


def test_an_archive_does_not_hold_its_own_last_version():
    write("in/a.csv", "a")
    for _ in range(2):
        perform(Zip("in", "in/all.zip"))
    assert members(Path("in/all.zip").read_bytes()) == {"a.csv": b"a"}
    assert "both a source and a target" in refusal(Zip("in/all.zip", "in/all.zip"))


def test_an_archive_that_exists_may_be_kept():
    write("a.csv", "a")
    write("a.zip", "old")
    assert "a.zip exists already" in refusal(Zip("a.csv", "a.zip", existing="fail"))
    perform(Zip("a.csv", "a.zip", existing="skip"))
    assert Path("a.zip").read_text() == "old"


def test_no_archive_is_made_of_nothing():
    assert refusal(Zip("*.csv", "a.zip")) == "no file matches *.csv"
    perform(Zip("*.csv", "a.zip", missing="ignore"))
    assert listing() == []


def test_two_files_of_one_name_are_not_packed():
    assert "would both become x" in refusal(Zip([write("a/x", "a"), write("b/x", "b")], "a.zip"))


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "{here}/x", "C:/x", "link/x"])
def test_no_name_leads_out_of_the_target(name):
    write("elsewhere/kept", "")
    Path("out").mkdir()
    Path("out/link").symlink_to("../elsewhere")
    source = archive({"good": "a", name.format(here=Path.cwd()): "b"})
    assert refusal(Unzip(source, "out")).endswith("which leads outside out")


def test_no_link_on_a_server_leads_out_of_the_target(sftp):
    sftp.put("out/kept", "")
    (sftp.folder / "out/link").symlink_to("..")
    assert "leads outside" in refusal(Unzip(archive({"link/new/x": "b"}), f"{sftp.url}/out"))
    assert sftp.files() == {"out/kept": b""}


def test_a_link_in_an_archive_is_refused():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert "which is a link" in refusal(Unzip(archive({link: "elsewhere"}), "out"))


@pytest.mark.parametrize("names", [["a", "./a"], ["a", "a/b"], ["a/b", "a\\b"], ["a", "a/"]])
def test_members_that_would_replace_each_other_are_refused(names):
    assert " in a.zip" in refusal(Unzip(archive(dict.fromkeys(names, "")), "out"))


def test_archives_that_share_a_name_are_refused():
    archive({"x": "a"}), archive({"x": "b"}, "b.zip")
    assert refusal(Unzip("*.zip", "out")) == "x in a.zip and x in b.zip would both become out/x"


def test_an_archive_is_not_replaced_by_its_member():
    assert "both a source and a target" in refusal(Unzip(archive({"a.zip": "x"}), "."))


def test_an_archive_may_expand_only_so_far():
    source = archive({"a": "x" * 600, "b": "x" * 401})
    found = refusal(Unzip(source, "out", max_size="1kB"))
    assert found == "a.zip expands to 1,001 bytes; `max_size` allows 1,000"
    perform(Unzip(source, "out", max_size=1001))
    assert Path("out/b").stat().st_size == 401


def test_a_member_that_is_larger_than_it_says_is_refused():
    content = archive({"a": "x" * 70_000}).read_bytes()
    write("a.zip", content.replace((70_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    assert "not a whole zip archive" in refusal(Unzip("a.zip", "out", max_size=100))


def test_an_archive_may_hold_only_so_many_entries(monkeypatch):
    monkeypatch.setattr("rowmill.jobs.archives.MOST_ENTRIES", 2)
    assert "more than the 2 entries" in refusal(Unzip(archive(dict.fromkeys("abc", "")), "out"))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-30], lambda data: data.replace(b"last", b"lost"), lambda _: b""]
)
def test_a_damaged_archive_unpacks_nothing(damage):
    whole = archive({"a": "first", "b": "last"}, method=zipfile.ZIP_STORED).read_bytes()
    write("out/a", "old")
    assert "is not a whole zip archive" in refusal(Unzip(write("a.zip", damage(whole)), "out"))
    assert Path("out/a").read_text() == "old"


def test_another_method_than_deflate_is_refused():
    source = archive({"a": "a"}, method=zipfile.ZIP_BZIP2)
    assert "another method than deflate" in refusal(Unzip(source, "out"))


@pytest.mark.parametrize(("existing", "expected"), [("replace", "new"), ("skip", "old")])
def test_a_file_that_exists_is_replaced_or_skipped(existing, expected):
    write("out/b", "old")
    source = archive({"a": "a", "b": "new", "empty/": ""})
    assert "out/b exists already" in refusal(Unzip(source, "out", existing="fail"))
    perform(Unzip(source, "out", existing=existing))
    source.unlink()
    assert (files(), Path("out/empty").is_dir()) == ({"out/a": "a", "out/b": expected}, True)


def test_an_archive_in_a_folder_is_named_after_its_source(place):
    write("in/a.csv", "a")
    for source in ("in/a.csv", "in"):
        perform(Zip(source, f"{place.url}/old/"))
    made = {name: members(content) for name, content in place.files().items()}
    assert made == {"old/a.csv.zip": {"a.csv": b"a"}, "old/in.zip": {"a.csv": b"a"}}


@pytest.mark.parametrize("source", ["*.csv", ["a.csv", "b.csv"], "."])
def test_an_archive_of_several_sources_needs_a_name(source):
    write("a.csv", "a")
    assert refusal(Zip(source, "old/")).endswith("name the archive, as in old/all.zip")
