import gzip
from pathlib import Path

import pytest
from support import perform, write

import rowmill as rm
from rowmill.cli import invoke
from rowmill.connectors import mail_attachments
from rowmill.jobs.context import TaskContext
from rowmill.model.context import RunContext
from rowmill.tasks import Mail, Run

TO = "sales@example.org"


def failure(task):
    with pytest.raises(rm.RowmillError) as caught:
        perform(task)
    return caught.value.cause


def test_everyone_gets_it_once_and_nobody_sees_the_blind_copy(smtp):
    others = {
        "cc": ["b@example.org", TO],
        "bcc": "blind@example.org",
        "reply_to": "help@example.org",
    }
    perform(Mail(smtp.url, to=f"{TO}; a@example.org", sender="ETL <etl@example.org>", **others))
    (mail,) = smtp.mails
    assert mail.sender == "etl@example.org"
    assert mail.recipients == [TO, "a@example.org", "b@example.org", "blind@example.org"]
    assert [mail.message[name] for name in ("From", "To", "Cc", "Reply-To")] == [
        *("ETL <etl@example.org>", f"{TO}, a@example.org"),
        *(f"b@example.org, {TO}", "help@example.org"),
    ]
    assert b"blind@example.org" not in mail.raw


def test_attachments_arrive_byte_for_byte(smtp):
    files = {
        "crlf.csv": b"a,b\r\n1,2\r\n",
        "empty.txt": b"",
        "every.bin": bytes(range(256)) * 40,
        "mixed.txt": b"one\n.\r\nFrom two\rno final newline",
        "old.eml": b"Subject: x\n\nbody\n",
        "packed.csv.gz": gzip.compress(b"a\n"),
        "wide.txt": "zoë\n".encode("utf-16"),
        "Übersicht 日本.csv": "rené\r".encode("mac_roman"),
    }
    for name, content in files.items():
        write(f"out/{name}", content)
    perform(Mail(smtp.url, to=TO, body="See these.", attach=["out/*", Path("out/crlf.csv")]))
    assert smtp.mails[0].attachments == list(files.items())
    assert smtp.mails[0].text() == "See these.\n"


def test_a_missing_attachment_fails_before_anything_is_sent(smtp):
    write("a.csv", "a")
    task = Mail(smtp.url, to=TO, attach=["a.csv", "out/*.csv"])
    assert failure(task) == "no file to attach matches out/*.csv"
    assert smtp.mails == []


def test_attachments_past_the_limit_are_refused(smtp, monkeypatch):
    monkeypatch.setattr(mail_attachments, "MOST_BYTES", 1000)
    task = Mail(smtp.url, to=TO, attach=[write("a", "x" * 600), write("b", "x" * 600)])
    assert failure(task) == "the attachments have 1,200 bytes, and the limit is 1,000"


def test_one_refused_recipient_keeps_the_mail_from_all(smtp):
    assert failure(Mail(smtp.url, to=[TO, "nobody@example.org"])) == (
        "the server refused nobody@example.org (550 No such user), so the mail went to nobody"
    )
    assert smtp.mails == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "a mail needs a recipient; give `to`"),
        ({"to": " , "}, "a mail needs a recipient; give `to`"),
        ({"to": TO, "cc": "sales"}, "cc: 'sales' is not a mail address"),
        ({"to": TO, "reply_to": "a@"}, "reply_to: 'a@' is not a mail address"),
        ({"to": TO, "sender": f"{TO}, {TO}"}, "a mail has one sender"),
    ],
)
def test_the_check_refuses_wrong_addresses(smtp, options, cause):
    with pytest.raises(rm.CheckError) as caught:
        Mail(smtp.url, **options).check(TaskContext("mail", RunContext()))
    assert caught.value.cause == cause


def test_the_check_sends_nothing_and_leaves_attachments_to_earlier_tasks(smtp):
    Mail(smtp.url, to=TO, attach="later.csv").check(TaskContext("mail", RunContext()))
    assert smtp.mails == []


JOB = """
rowmill: 1
params: {smtp: {default: office}}
job:
  - name: export
    flow:
      - generate: 2
      - write_csv: {path: out.csv, append: true}
  - mail: {connection: "${smtp}", to: sales@example.org, attach: out.csv}
"""
PROJECT = """
rowmill: 1
connections:
  office: {url: "%s?ca_file=ca.pem", user: etl, password: "${env.SMTP_PASSWORD}"}
"""


@pytest.mark.parametrize("in_url", [False, True], ids=["from the environment", "in the URL"])
def test_after_a_refused_login_the_job_resumes_at_the_mail(in_url, start_smtp, monkeypatch, capfd):
    server = start_smtp("starttls", login=("etl", "right-horse"))
    write("job.yaml", JOB)
    write("rowmill.yaml", PROJECT % server.url)
    monkeypatch.setenv("ROWMILL_STATE", "state")

    def run(password, *flags):
        if in_url:
            url = server.url.replace("//", f"//etl:{password}@")
            flags = (*flags, "-p", f"smtp={url}?ca_file=ca.pem")
        else:
            monkeypatch.setenv("SMTP_PASSWORD", password)
        return invoke(["run", "job.yaml", *flags]), "".join(capfd.readouterr())

    code, said = run("wrong-horse")
    assert (code, server.mails) == (1, [])
    assert f"the mail server 127.0.0.1:{server.port} refused the login of etl (535 " in said
    stored = b"".join(each.read_bytes() for each in Path("state").rglob("*") if each.is_file())
    assert b"refused the login" in stored
    assert b"horse" not in stored + said.encode()

    assert run("right-horse", "--resume")[0] == 0
    assert [mail.attachments for mail in server.mails] == [[("out.csv", b"n\n1\n2\n")]]


def test_a_resumed_loop_sends_each_mail_once(smtp):
    @rm.job
    def remind():
        due = rm.Rows(email=[f"{name}@example.org" for name in "abc"]) >> rm.WriteMemory("due")
        return Run(due) >> Mail(smtp.url, to=rm.Template("${email}")).for_each_row("due")

    smtp.answers["RCPT"] = lambda _: "451 Try later" if smtp.mails else None
    with pytest.raises(rm.RunError, match="451 Try later"):
        rm.run(remind)
    smtp.answers.clear()
    rm.run(remind, resume=True)
    assert smtp.recipients == [[f"{name}@example.org"] for name in "abc"]
