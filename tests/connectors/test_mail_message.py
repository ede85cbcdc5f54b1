import random
import socket
from datetime import UTC, datetime, timedelta

import pytest
from support import perform, write

from rowmill.tasks import Mail

TO = "sales@example.org"
LOOK_ALIKE = "=?utf-8?q?Hello?="
PIECES = [LOOK_ALIKE, *' ,;:<>@"\\()._=?\t', "  ", "é", "日本語", "🙂", "word ", "x" * 90]


def sent(smtp, **options):
    perform(Mail(smtp.url, **{"to": TO, **options}))
    return smtp.mails[-1]


def test_any_subject_arrives_as_written_in_short_ascii_lines(smtp):
    draw = random.Random(1)
    drawn = ["".join(draw.choices(PIECES, k=draw.randint(1, 20))) for _ in range(40)]
    for subject in [LOOK_ALIKE, "word " * 60 + "end", "x" * 68, "x" * 2000, *drawn]:
        mail = sent(smtp, subject=subject)
        assert mail.message["Subject"] == subject
        assert mail.raw.isascii()
        assert max(map(len, mail.raw.splitlines())) <= 78


def test_a_line_break_in_a_subject_starts_no_header(smtp):
    mail = sent(smtp, subject="Failed:\r\nBcc: other@example.org\n\nmore\u2028text\n")
    assert mail.message["Subject"] == "Failed: Bcc: other@example.org more text"
    assert (mail.message["Bcc"], mail.recipients) == (None, [TO])


@pytest.mark.parametrize(
    "name", ["Sales, EU", "Ventes, Zoë", LOOK_ALIKE, 'The "A" \\ team (all)', "a, b; " * 25 + "c"]
)
def test_a_name_stays_one_name(smtp, name):
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    found = sent(smtp, to=[f'"{quoted}" <{TO}>', "b@example.org"]).message["To"].addresses
    assert [(each.display_name, each.addr_spec) for each in found] == [
        *((name, TO), ("", "b@example.org"))
    ]


@pytest.mark.parametrize(
    "name", ['a "b"; c.txt', f"{LOOK_ALIKE}.txt", "é" * 100, "a\\b", "[1].csv"]
)
def test_an_attachment_keeps_its_name(smtp, name):
    mail = sent(smtp, attach=write(name, "x"))
    (part,) = (each for each in mail.compatible.walk() if each.get_filename())
    assert part.get_filename() == name


@pytest.mark.parametrize("body", ["Hi\n", ".\n..\nFrom me \n\n=41\x0c\0\n", "é" * 3000 + "\n"])
def test_the_body_has_only_what_was_written(smtp, body):
    mail = sent(smtp, body=body)
    assert (mail.text(), mail.message.is_multipart()) == (body, False)


def test_a_body_that_is_not_unicode_is_still_sent(smtp):
    assert sent(smtp, body="no file caf\udce9.csv").text() == "no file caf\\udce9.csv\n"


def test_html_goes_alone_or_beside_the_plain_text(smtp):
    assert sent(smtp, html="<b>é</b>").message.get_content_type() == "text/html"
    both = sent(smtp, body="é", html="<b>é</b>", attach=write("a.csv", "a"))
    assert (both.text(), both.text("html")) == ("é\n", "<b>é</b>\n")
    assert [part.get_content_type() for part in both.message.walk()] == [
        *("multipart/mixed", "multipart/alternative", "text/plain", "text/html", "text/csv")
    ]


def test_date_and_id_are_set_without_the_name_of_this_machine(smtp, monkeypatch):
    monkeypatch.setattr(socket, "getfqdn", lambda *_: pytest.fail("DNS was asked"))
    first, second = (sent(smtp, sender="etl@example.org") for _ in range(2))
    assert abs(first.message["Date"].datetime - datetime.now(UTC)) < timedelta(minutes=5)
    assert first.message["Message-ID"].endswith("@example.org>")
    assert first.message["Message-ID"] != second.message["Message-ID"]
    assert first.greeting == "[127.0.0.1]"
