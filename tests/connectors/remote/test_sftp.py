import sys
from pathlib import Path
from urllib.parse import quote

import asyncssh
import pytest
from connectors.remote.remote_support import ONE, cause, noise, through, unreadable
from servers.places import Line
from servers.sftp import PASSWORD, sshd, trusted_share
from support import rows, write

import rowmill as rm


def test_a_tilde_is_the_folder_in_which_a_login_starts(sftp):
    url = f"sftp://127.0.0.1:{sftp.port}/~/{sftp.folder.name}"
    rm.run(ONE >> rm.WriteCsv(f"{url}/new/a.csv"))
    assert sftp.files() == {"new/a.csv": b"n\n1\n"}
    assert rows(rm.ReadCsv(f"{url}/*/*.csv")) == [{"n": 1}]


def test_a_replaced_file_keeps_its_mode_and_the_link_to_it(sftp):
    sftp.put("real.csv", "old")
    (sftp.folder / "real.csv").chmod(0o640)
    (sftp.folder / "link.csv").symlink_to("real.csv")
    rm.run(ONE >> rm.WriteCsv(f"{sftp.url}/link.csv"))
    assert sftp.files() == {"real.csv": b"n\n1\n", "link.csv": b"n\n1\n"}
    assert (sftp.folder / "link.csv").is_symlink()
    assert (sftp.folder / "real.csv").stat().st_mode & 0o777 == 0o640


def test_a_failed_run_removes_the_folders_that_it_made(sftp, monkeypatch):
    def fail(_):
        raise rm.RunError("the disk is full")

    monkeypatch.setattr("rowmill.connectors.staging._LocalFile.commit", fail)
    split = rm.Generate(20) >> rm.WriteCsv(f"{sftp.url}/new/{{n}}/a.csv")
    assert cause([split, ONE >> rm.WriteCsv("here.csv")]) == "the disk is full"
    assert list(sftp.folder.iterdir()) == []


def test_a_server_that_may_not_be_written_says_so(ssh_folder):
    with sshd("-R") as server:
        share = trusted_share(server, ssh_folder)
        url = share.put("a.csv", "n\n0\n")
        assert cause(ONE >> rm.WriteCsv(url)) == f"cannot write {url}: permission denied"
        assert cause(rm.tasks.Delete(url)) == f"cannot delete {url}: permission denied"
        assert share.files() == {"a.csv": b"n\n0\n"}


def test_a_file_that_may_not_be_read_says_so(ssh_folder):
    with sshd("-P open,opendir") as server:
        share = trusted_share(server, ssh_folder)
        for url in (share.put("a.csv", "n\n0\n"), f"{share.url}/*.csv"):
            assert unreadable(url) == f"cannot read {url}: permission denied"


@pytest.mark.parametrize("lacking", ["hardlink", "posix-rename,hardlink,fsync,fsetstat"])
def test_a_server_without_the_extensions_of_openssh_is_all_or_nothing_too(
    ssh_folder, monkeypatch, lacking
):
    def fail(_):
        raise rm.RunError("the disk is full")

    monkeypatch.setattr("rowmill.connectors.staging._LocalFile.commit", fail)
    with sshd(f"-P {lacking}") as server:
        share = trusted_share(server, ssh_folder)
        both = [ONE >> rm.WriteCsv(url) for url in (share.put("a", "old"), f"{share.url}/b")]
        assert cause([*both, ONE >> rm.WriteCsv("here.csv")]) == "the disk is full"
        assert share.files() == {"a": b"old"}
        rm.run(both)
        rm.run(rm.tasks.Move(f"{share.url}/b", f"{share.url}/c"))
        assert share.files() == {"a": b"n\n1\n", "c": b"n\n1\n"}


def test_a_server_that_allows_no_renaming_keeps_its_old_file(ssh_folder):
    with sshd("-P rename,posix-rename") as server:
        share = trusted_share(server, ssh_folder)
        for url in (share.put("a.csv", "old"), f"{share.url}/b.csv"):
            assert "does not let it be renamed into place" in cause(ONE >> rm.WriteCsv(url))
            assert share.files() == {"a.csv": b"old"}


@pytest.fixture
def line(sftp):
    line = Line(sftp.port)
    yield line
    line.close()


def test_after_a_dropped_connection_the_hidden_file_is_removed_and_a_retry_succeeds(sftp, line):
    line.after(1_000_000, line.drop)
    rm.run(rm.tasks.Copy(write("a.txt", noise(3_000_000)), through(line, sftp)).retries(1, wait=0))
    assert sftp.files() == {"a.txt": noise(3_000_000)}


def test_two_addresses_of_one_folder_do_not_make_a_move_lose_the_file(sftp, line):
    move = rm.tasks.Move(sftp.put("a.csv", "a"), through(line, sftp), existing="replace")
    assert "is both a source and a target" in cause(move)
    assert "is both a source and a target" in cause(rm.tasks.Move(sftp.folder / "a.csv", sftp.url))
    assert "is both a source and a target" in cause(rm.tasks.Move(f"{sftp.url}/*", sftp.folder))
    assert sftp.files() == {"a.csv": b"a"}


def test_a_server_that_is_down_is_named(sftp, line):
    url = through(line, sftp)
    line.cut()
    assert f"127.0.0.1:{line.port} cannot be reached: connection refused" in unreadable(f"{url}/a")


def test_without_the_extra_its_install_command_is_given(sftp, monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncssh", None)
    assert "pip install 'rowmill[sftp]'" in unreadable(f"{sftp.url}/a.csv")


@pytest.mark.parametrize("size", [None, 0, 2])
def test_a_file_that_is_longer_than_its_server_says_is_not_cut(sftp_by_password, monkeypatch, size):
    def stated(_, path):
        attributes = asyncssh.SFTPAttrs.from_local(Path(path.decode()).stat())
        attributes.size = size
        return attributes

    for method in ("stat", "lstat"):
        monkeypatch.setattr(asyncssh.SFTPServer, method, stated)
    share = sftp_by_password
    url = share.put("a.csv", "n\n1\n").replace("//", f"//ann:{quote(PASSWORD, safe='')}@")
    for found in (unreadable(url), cause(rm.tasks.Move(url, "here.csv"))):
        assert f"it holds more than the {size or 0} bytes that the server says" in found
    assert (share.files(), Path("here.csv").exists()) == ({"a.csv": b"n\n1\n"}, False)
