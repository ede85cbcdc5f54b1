from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from steps.outcomes import refusal
from support import rows, write

import rowmill as rm
from rowmill.api import Launch

A, B, C = (f"{name}@example.org" for name in "abc")


def run_with_rejects(stream):
    """The reasons of the rows that were rejected."""
    rm.run([stream, stream.rejects >> rm.WriteParquet("rejects.parquet")])
    return rm.to_arrow(rm.ReadParquet("rejects.parquet"))["reason"].to_pylist()


def test_each_row_makes_a_mail_in_order_and_passes_on(smtp):
    due = rm.Rows(to=[A, B], Sum=[Decimal("1.50"), Decimal("20.00")], day=[date(2026, 1, 31)] * 2)
    send = rm.SendMail(smtp.url, to="{to}", subject="{sum} EUR {{net}}", body="Pay by {day}.")
    summary = rm.run(due >> send >> rm.WriteCsv("sent.csv"))
    assert [(m.recipients, m.message["Subject"], m.text()) for m in smtp.mails] == [
        ([A], "1.50 EUR {net}", "Pay by 2026-01-31.\n"),
        ([B], "20.00 EUR {net}", "Pay by 2026-01-31.\n"),
    ]
    assert summary.written == {"send_mail": 2, "write_csv": 2}
    assert Path("sent.csv").read_text().splitlines()[1] == f"{A},1.50,2026-01-31"


def test_order_holds_across_batches(smtp):
    send = rm.SendMail(smtp.url, to=A, subject="{n}")
    Launch(rm.Generate(30) >> send, batch_rows=4).run()
    assert [mail.message["Subject"] for mail in smtp.mails] == [str(n) for n in range(1, 31)]


def test_a_mail_with_no_column_in_it_still_goes_for_each_row(smtp):
    rm.run(rm.Generate(3) >> rm.SendMail(smtp.url, to=A))
    assert smtp.recipients == [[A]] * 3


def test_neither_a_check_nor_a_preview_nor_an_empty_input_sends(smtp):
    stream = rm.Rows(to=[A]) >> rm.SendMail(smtp.url, to="{to}")
    rm.check(stream)
    assert rows(stream) == [{"to": A}]
    rm.run(rm.Rows(to=[A]) >> rm.Limit(0) >> rm.SendMail(smtp.url, to="{to}"))
    assert smtp.mails == []


def test_bad_rows_are_rejected_and_the_others_are_sent(smtp):
    source = rm.Rows(
        to=[A, "nobody@example.org", "no address", None, f"{B}, nobody@x.org", B, C],
        name=[*"12345", None, "7"],
    )
    assert run_with_rejects(source >> rm.SendMail(smtp.url, to="{to}", body="Dear {name}")) == [
        "the server refused nobody@example.org (550 No such user)",
        "'no address' is not a mail address",
        "the mail has no recipient",
        "the server refused nobody@x.org (550 No such user), so the mail went to nobody",
        "column name is null; give it a value with coalesce",
    ]
    assert smtp.recipients == [[A], [C]]


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
def test_the_first_unhandled_failure_stops_the_sending(smtp, capsys, batch_rows):
    write("to.csv", f"to\n{A}\nnobody@example.org\n" + f"{B}\n" * 50)
    stream = rm.ReadCsv("to.csv") >> rm.SendMail(smtp.url, to="{to}")
    with pytest.raises(rm.RunError, match=r"to.csv.*3.*refused nobody@example.org"):
        Launch(stream, batch_rows=batch_rows).run()
    assert smtp.recipients == [[A]]
    assert "stopped after sending 1 mail" in capsys.readouterr().err


def test_sending_stops_at_the_reject_that_passes_the_limit(smtp):
    send = rm.SendMail(smtp.url, to="{to}").max_rejects(1)
    with pytest.raises(rm.RunError, match="more than 1 reject"):
        run_with_rejects(rm.Rows(to=["x", A, "y", B]) >> send)
    assert smtp.recipients == [[A]]


def test_no_mail_goes_if_a_late_row_fails_an_earlier_step(smtp):
    stream = rm.Generate(50) >> rm.Derive(x="1 / (50 - n)") >> rm.SendMail(smtp.url, to=A)
    with pytest.raises(rm.RunError, match="by zero"):
        Launch(stream, batch_rows=2).run()
    assert smtp.mails == []


def test_a_fault_of_the_server_fails_the_run_though_rejects_are_read(start_smtp):
    server = start_smtp(login=("etl", "secret"))
    with pytest.raises(rm.RunError, match="530"):
        run_with_rejects(rm.Rows(to=[A, B]) >> rm.SendMail(server.url, to="{to}"))


def test_a_refused_sender_rejects_a_row_only_if_it_came_from_the_row(smtp):
    source = rm.Rows(who=["nobody@example.org", B])
    (reason,) = run_with_rejects(source >> rm.SendMail(smtp.url, to=A, sender="{who}"))
    assert reason == "the server refused the sender nobody@example.org (550 No such user)"
    with pytest.raises(rm.RunError, match="give a `sender`"):
        run_with_rejects(source >> rm.SendMail(smtp.url, to=A, sender="nobody@example.org"))


@pytest.mark.parametrize("hang_up", [lambda server: None, lambda server: server.transport.abort()])
def test_a_server_that_takes_two_mails_a_connection_gets_each_once(smtp, hang_up):
    def limited(server):
        server.taken = getattr(server, "taken", 0) + 1
        return (hang_up(server) or "421 Too many mails") if server.taken > 2 else None

    smtp.answers["MAIL"] = limited
    rm.run(rm.Generate(5) >> rm.SendMail(smtp.url, to=A, subject="{n}"))
    assert [mail.message["Subject"] for mail in smtp.mails] == list("12345")


def test_a_name_from_a_column_cannot_add_a_recipient(smtp):
    name = f"Sales <{B}>, EU"
    source = rm.Rows(name=[name, "x"], email=[A, f"{B}>, <{C}"], copy=[None, None])
    send = rm.SendMail(smtp.url, to="{name} <{email}>", cc="{copy}")
    assert run_with_rejects(source >> send) == [f"'{B}>, <{C}' is not a mail address"]
    assert smtp.recipients == [[A]]
    assert smtp.mails[0].message["To"].addresses[0].display_name == name


def test_values_are_escaped_in_html_unless_a_column_is_all_of_it(smtp):
    source = rm.Rows(text=["<b>R&D</b>"])
    for html in ("<p>{text}</p>", "{text}"):
        rm.run(source >> rm.SendMail(smtp.url, to=A, html=html))
    assert [mail.text("html") for mail in smtp.mails] == [
        *("<p>&lt;b&gt;R&amp;D&lt;/b&gt;</p>\n", "<b>R&D</b>\n")
    ]


def test_a_value_in_the_path_of_an_attachment_is_only_part_of_a_name(smtp):
    for name in ("in/1.pdf", "in/[1].pdf", "other.pdf"):
        write(name, name)
    source = rm.Rows(id=["1", "[1]", "*", "../other"])
    assert run_with_rejects(source >> rm.SendMail(smtp.url, to=A, attach="in/{id}.pdf")) == [
        *("no file to attach matches in/[*].pdf", "'../other' cannot be in a file name")
    ]
    assert [mail.attachments for mail in smtp.mails] == [
        *([("1.pdf", b"in/1.pdf")], [("[1].pdf", b"in/[1].pdf")])
    ]


def test_a_column_may_hold_the_whole_path_or_none(smtp):
    write("in/1.pdf", "one")
    source = rm.Rows(file=["in/1.pdf", None, "in"])
    (reason,) = run_with_rejects(source >> rm.SendMail(smtp.url, to=A, attach="{file}"))
    assert "in is a folder" in reason
    assert [mail.attachments for mail in smtp.mails] == [[("1.pdf", b"one")], []]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"to": "{emial}"}, "no column 'emial'; did you mean 'email'?"),
        ({"to": "email"}, "to: 'email' is not a mail address; for a column write {email}"),
        ({"to": A, "html": "p {color: red}"}, "for a plain brace write {{"),
    ],
)
def test_the_check_refuses_a_wrong_template(smtp, options, cause):
    assert cause in refusal(rm.Rows(email=[A]) >> rm.SendMail(smtp.url, **options))
