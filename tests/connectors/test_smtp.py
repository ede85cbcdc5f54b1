import socket
import threading
from pathlib import Path

import pytest
from servers.processes import free_port
from support import perform, write

import rowmill as rm
from rowmill.connectors.smtp_server import Server
from rowmill.jobs.context import TaskContext
from rowmill.model.context import RunContext
from rowmill.model.project import Definition, Project
from rowmill.model.stopping import Stopped
from rowmill.tasks import Mail

TO = "sales@example.org"
LOGIN = ("etl@example.org", "pässword/1")


def connection(server, login=(None, None), **options):
    return rm.Connection(url=server.url, user=login[0], password=login[1], options=options)


def failure(given, **options):
    with pytest.raises(rm.RowmillError) as caught:
        perform(Mail(given, **{"to": TO, **options}))
    return caught.value.cause


@pytest.fixture
def silent():
    """The URL of a port that takes connections and says nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"://127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.parametrize("tls", [None, "starttls", "implicit"])
@pytest.mark.parametrize("login", [None, LOGIN])
def test_a_mail_goes_by_each_kind_of_connection(start_smtp, tls, login):
    server = start_smtp(tls, login)
    trust = {"ca_file": "ca.pem"} if tls else {}
    perform(Mail(connection(server, login or (None, None), **trust), to=TO))
    (mail,) = server.mails
    assert mail.encrypted == bool(tls)
    assert mail.sender == (LOGIN[0] if login else "rowmill@localhost")


def test_a_url_can_hold_the_login_and_the_options(start_smtp):
    server = start_smtp("starttls", LOGIN)
    url = server.url.replace("//", "//etl%40example.org:p%C3%A4ssword%2F1@")
    perform(Mail(f"{url}?starttls=true&ca_file=ca.pem&sender=etl+daily@example.org", to=TO))
    assert (server.mails[0].sender, server.mails[0].encrypted) == ("etl+daily@example.org", True)


def test_the_ca_file_of_a_project_is_found_from_its_folder(start_smtp):
    server = start_smtp("implicit")
    write("project/own.pem", Path("ca.pem").read_bytes())
    named = Definition({"url": server.url, "options": {"ca_file": "own.pem"}}, "rowmill.yaml:3")
    perform(Mail("office", to=TO), Project(Path("project"), connections={"office": named}))
    assert server.recipients == [[TO]]


def test_a_server_with_only_the_login_mechanism_takes_the_password(start_smtp):
    server = start_smtp(login=("etl", "secret"), auth_exclude_mechanism=["PLAIN"])
    perform(Mail(connection(server, ("etl", "secret")), to=TO))
    assert server.recipients == [[TO]]
    assert "refused the login of etl (535" in failure(connection(server, ("etl", "wrong")))
    assert "are ASCII" in failure(connection(server, LOGIN))


def test_a_refused_login_is_tried_once_and_told_without_the_password(start_smtp):
    server = start_smtp(login=LOGIN)
    assert failure(connection(server, ("etl", "hunter22"))) == (
        f"the mail server 127.0.0.1:{server.port} refused the login of etl "
        "(535 5.7.8 Authentication credentials invalid)"
    )
    assert len(server.logins) == 1


def test_starttls_that_was_asked_for_is_never_skipped(start_smtp):
    server = start_smtp(login=LOGIN)
    for asking in ({"starttls": True}, {"ca_file": "ca.pem"}):
        cause = failure(connection(server, LOGIN, **asking))
        assert cause.endswith("does not offer STARTTLS, so nothing was sent")
    assert (server.logins, server.mails) == ([], [])


def test_a_password_goes_openly_to_another_machine_only_if_the_user_says_so(
    start_smtp, monkeypatch
):
    monkeypatch.setattr(Server, "is_local", lambda _: False)
    server = start_smtp(login=LOGIN)
    assert "the password was not sent" in failure(connection(server, LOGIN))
    assert server.logins == []
    perform(Mail(connection(server, LOGIN, starttls=False), to=TO))
    assert server.logins == [LOGIN]


def test_only_loopback_counts_as_this_machine():
    hosts = ["localhost", "127.0.0.2", "[::1]", "192.0.2.1", "localhost.example", "127.example"]
    local = [Server.of(f"smtp://{host}", RunContext()).is_local() for host in hosts]
    assert local == [True] * 3 + [False] * 3


@pytest.mark.parametrize("tls", ["starttls", "implicit"])
def test_a_certificate_must_be_trusted_and_name_the_host(start_smtp, tls):
    unknown, misnamed = start_smtp(tls, LOGIN), start_smtp(tls, LOGIN, certified="other.example")
    assert "certificate that is not trusted (unable to get" in failure(connection(unknown, LOGIN))
    assert "mismatch" in failure(connection(misnamed, LOGIN, ca_file="ca.pem"))
    assert unknown.logins == misnamed.logins == []


def test_a_server_that_wants_more_says_what_to_set(start_smtp, smtp):
    assert "a user and a password" in failure(start_smtp(login=LOGIN).url)
    assert "set starttls to true" in failure(start_smtp("starttls", require_starttls=True).url)
    assert "offers no login" in failure(connection(smtp, LOGIN))
    assert "for plain SMTP or STARTTLS write smtp://" in failure(smtp.url.replace("smtp", "smtps"))


def test_a_dead_server_is_named():
    address = f"127.0.0.1:{free_port()}"
    assert failure(f"smtp://etl:hunter22@{address}") == (
        f"the mail server {address} cannot be reached: Connection refused"
    )


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_silent_server_times_out(silent, scheme):
    assert "did not answer within 0.2 s" in failure(f"{scheme}{silent}?timeout=200ms")


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_stop_ends_the_wait_for_a_silent_server(silent, scheme):
    run = RunContext()
    threading.Timer(0.3, run.stopping.set).start()
    with pytest.raises(Stopped):
        Mail(f"{scheme}{silent}?timeout=1h", to=TO).run(TaskContext("mail", run))


def test_a_connection_lost_after_the_content_leaves_the_outcome_open(smtp):
    smtp.answers["DATA"] = lambda server: server.transport.abort() or "451 Gone"
    assert failure(smtp.url).endswith("the mail may or may not have been sent")


def test_a_refused_sender_or_content_is_told_in_the_words_of_the_server(smtp):
    assert "refused the sender nobody@x.org (550" in failure(smtp.url, sender="nobody@x.org")
    smtp.answers["DATA"] = "554 Looks like spam"
    assert failure(smtp.url) == "the server refused the mail (554 Looks like spam)"


def test_a_mail_over_the_size_limit_of_the_server_is_refused(start_smtp):
    server = start_smtp(data_size_limit=2000)
    assert "bytes is too large (552" in failure(server.url, attach=write("a", "x" * 3000))


def test_an_address_that_is_not_ascii_needs_a_server_that_takes_it(start_smtp, smtp):
    perform(Mail(smtp.url, to="zoë@bücher.example"))
    assert smtp.recipients == [["zoë@xn--bcher-kva.example"]]
    older = start_smtp(enable_SMTPUTF8=False)
    assert "only addresses that are ASCII" in failure(older.url, to="zoë@example.org")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://127.0.0.1:1", "URL is smtp://HOST:PORT or smtps://HOST:PORT"),
        ("smtp://", "URL is smtp://HOST:PORT"),
        ("smtp://a..b", "URL is smtp://HOST:PORT"),
        ("smtp://etl:hunter/22@127.0.0.1:1", "URL is smtp://HOST:PORT"),
        ("smtp://etl@127.0.0.1:1", "has no password"),
        ("smtp://127.0.0.1:1?startls=true", "no option 'startls'; did you mean 'starttls'?"),
        ("smtp://127.0.0.1:1?timeout=0", "timeout must be more than 0"),
        ("smtp://127.0.0.1:1?sender=etl", "sender: 'etl' is not one address"),
        ("smtps://127.0.0.1:1?starttls=true", "for STARTTLS write smtp://"),
        ("smtps://127.0.0.1:1?ca_file=no.pem", "cannot read the ca_file no.pem"),
        ("smtps://127.0.0.1:1?ca_file=text.pem", "holds no certificate"),
    ],
)
def test_the_check_refuses_a_wrong_connection(url, cause):
    write("text.pem", "text")
    with pytest.raises(rm.CheckError) as caught:
        Mail(url, to=TO).check(TaskContext("mail", RunContext()))
    assert cause in caught.value.cause
    assert "hunter" not in caught.value.cause
