import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from connectors.remote.remote_support import ONE, cause, connect, unreadable
from servers.sftp import PASSWORD, Share, new_key, sshd
from support import rows, with_rejects, write

import rowmill as rm


def fingerprint(public_key):
    listed = subprocess.check_output(["ssh-keygen", "-lf", "-"], input=public_key, text=True)
    return listed.split()[1]


def reads(share):
    return rows(rm.ReadCsv(share.put("a.csv", "n\n1\n"))) == [{"n": 1}]


def test_an_unknown_host_key_is_refused_until_the_advice_is_followed(sftp, ssh_folder):
    (ssh_folder / "known_hosts").unlink()
    found = cause(ONE >> rm.WriteCsv(f"{sftp.url}/a.csv"))
    assert f"({fingerprint(sftp.server.host_key)}) is unknown" in found
    assert sftp.files() == {}
    advice = f"ssh-keyscan -p {sftp.port} 127.0.0.1 >> {ssh_folder}/known_hosts"
    assert found.endswith(f"run: {advice}")
    subprocess.run(advice, shell=True, check=True, capture_output=True)
    assert reads(sftp)


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_changed_host_key_is_refused(sftp, ssh_folder, kind):
    known = write(ssh_folder / "known_hosts", f"[127.0.0.1]:{sftp.port} {new_key('k', kind=kind)}")
    found = unreadable(sftp.put("a.csv", "n\n1\n"))
    assert f"is not the one that {known} trusts" in found
    assert "only if its owner confirms the new key, replace its line there" in found


def test_a_revoked_host_key_is_refused(sftp, ssh_folder):
    known = ssh_folder / "known_hosts"
    write(known, f"{known.read_text()}@revoked * {sftp.server.host_key}\n")
    assert "is not the one that" in unreadable(sftp.put("a.csv", "n\n1\n"))


@pytest.mark.parametrize("form", [str, fingerprint])
def test_the_host_key_of_a_connection_is_the_only_one_that_is_trusted(sftp, form):
    connect(partner=sftp.connection(host_key=form(sftp.server.host_key)))
    assert reads(sftp)
    connect(partner=sftp.connection(host_key=form(new_key("other"))))
    assert "is not the one that the connection partner trusts" in unreadable(f"{sftp.url}/a.csv")


def test_a_fingerprint_may_be_of_any_of_the_keys_of_a_server(ssh_folder):
    keys = {kind: new_key(kind, kind=kind) for kind in ("rsa", "ecdsa")}
    with sshd(more_host_keys=keys) as server:
        share = Share(server)
        for key in (server.host_key, *keys.values()):
            connect(partner=share.connection(host_key=fingerprint(key)))
            assert reads(share)
        connect(partner=share.connection(host_key=fingerprint(new_key("other"))))
        assert f"({fingerprint(server.host_key)}) is not the" in unreadable(f"{share.url}/a.csv")


def test_the_config_of_ssh_cannot_turn_the_check_off(sftp, ssh_folder):
    (ssh_folder / "known_hosts").unlink()
    write(ssh_folder / "config", "StrictHostKeyChecking no\nUserKnownHostsFile none\n")
    assert "is unknown" in unreadable(sftp.put("a.csv", "n\n1\n"))


def test_a_connection_may_have_its_own_file_of_hashed_hosts(sftp, ssh_folder):
    (ssh_folder / "known_hosts").rename("hosts")
    subprocess.run(["ssh-keygen", "-Hf", "hosts"], check=True, capture_output=True)
    connect(partner=sftp.connection(host_key=None, known_hosts="hosts"))
    assert reads(sftp)


def test_a_line_of_known_hosts_that_cannot_be_read_is_passed_over(sftp, ssh_folder):
    known = ssh_folder / "known_hosts"
    write(known, f"nonsense\nhost ssh-new AAAA\n@what is this\n{known.read_text()}")
    assert reads(sftp)


def test_a_host_may_have_its_address_in_the_config_of_ssh(sftp, ssh_folder):
    write(ssh_folder / "config", f"Host localhost\n  HostName 127.0.0.1\n  Port {sftp.port}\n")
    sftp.url = f"sftp://localhost{sftp.folder}"
    assert reads(sftp)
    (ssh_folder / "known_hosts").unlink()
    assert f"ssh-keyscan -p {sftp.port} 127.0.0.1 >>" in unreadable(f"{sftp.url}/a.csv")


def test_a_key_may_have_a_passphrase(sftp, monkeypatch):
    monkeypatch.setenv("PHRASE", "open sesame")
    locked = str(sftp.server.folder / "locked")
    connect(partner=sftp.connection(key_file=locked, passphrase="${env.PHRASE}"))
    assert reads(sftp)
    monkeypatch.setenv("PHRASE", "open barley")
    assert "its passphrase option is missing or wrong" in unreadable(f"{sftp.url}/a.csv")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"key_file": "other"}, "refused the login of"),
        ({"key_file": "absent"}, "cannot read the key_file"),
        ({"key_file": "other.pub"}, "cannot use the key_file"),
        ({"host_key": "trust me"}, "should be a public key"),
        ({"hostkey": "x"}, "did you mean 'host_key'"),
    ],
)
def test_a_wrong_option_is_named(sftp, options, expected):
    new_key("other")
    connect(partner=sftp.connection(**options))
    assert expected in unreadable(f"{sftp.url}/a.csv")


def test_with_no_key_at_all_the_login_is_refused(sftp, ssh_folder):
    (ssh_folder / "id_ed25519").unlink()
    assert "no connection covers this path" in unreadable(f"{sftp.url}/a.csv")


def test_a_password_logs_in(sftp_by_password, monkeypatch):
    share = sftp_by_password
    connect(partner={"url": share.url, "user": "ann", "password": "${env.PARTNER}"})
    monkeypatch.setenv("PARTNER", PASSWORD)
    rm.run(ONE >> rm.WriteCsv(share.put("b.csv", "old")))
    assert share.files() == {"b.csv": b"n\n1\n"}
    monkeypatch.setenv("PARTNER", "a wrong one")
    found = unreadable(f"{share.url}/b.csv")
    assert "refused the login of ann; check the user, password and key_file" in found
    assert "a wrong one" not in found


def test_no_password_goes_to_a_server_that_is_not_trusted(sftp_by_password, ssh_folder):
    (ssh_folder / "known_hosts").unlink()
    url = sftp_by_password.url.replace("//", "//ann:secret@")
    assert "is unknown" in unreadable(f"{url}/a.csv")
    assert sftp_by_password.server.passwords == []


def test_a_password_in_a_path_is_in_no_row_and_no_message(sftp_by_password, capsys):
    share = sftp_by_password
    share.put("a.csv", "n\n1\nx\n")
    url = share.url.replace("//", f"//ann:{quote(PASSWORD, safe='')}@")
    source = rm.ReadCsv(f"{url}/*.csv", columns={"n": "integer"}, file_column="source")
    seen = [
        with_rejects(source),
        cause(source >> rm.WriteCsv(f"{url}/{{n}}.txt")),
        unreadable(Path(url) / "b.csv"),
        rm.run(ONE >> rm.WriteCsv(f"{url}/{{n}}.txt")),
        rm.run(rm.tasks.Copy(f"{url}/a.csv", f"{url}/c.txt")),
        rm.run(rm.tasks.Log("x").for_each_file(f"{url}/*.txt")),
        capsys.readouterr(),
    ]
    assert seen[0][0] == [{"n": 1, "source": share.url.replace("//", "//ann@") + "/a.csv"}]
    assert "sesame" not in repr(seen)
