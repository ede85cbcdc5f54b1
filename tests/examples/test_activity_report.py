import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT, write

import rowmill as rm

JOB = ROOT / "examples" / "activity_report" / "job.py"
REPORT = Path("out/activity.csv")


def test_the_sample_report_is_mailed_as_it_was_written(smtp):
    rm.run(JOB, {"smtp": smtp.url})
    assert REPORT.read_text(encoding="utf-8").splitlines()[:4] == [
        "course_id,user_id,clicks,percent_at_or_above",
        *("BIO101,s007,2,90.00", "BIO101,zoë,8,10.00", "BIO101,s999,0,100.00"),
    ]
    (mail,) = smtp.mails
    assert mail.attachments == [("activity.csv", REPORT.read_bytes())]


def test_each_line_of_the_lists_gets_its_rows_even_with_no_clicks(smtp):
    with closing(sqlite3.connect("own.db")) as db, db:
        db.execute("create table clicks (course_id text, user_id text)")
        db.executemany("insert into clicks values ('1', ?)", [("007",), ("007",), ("7",), ("a",)])
    courses = write("courses.txt", b"empty\r1\r\r")
    students = write("students.txt", b"007\no'neil\n007")
    given = {"courses": courses, "students": students, "database": "sqlite:///own.db"}
    rm.run(JOB, {**given, "smtp": smtp.url})
    assert REPORT.read_text().splitlines()[1:] == [
        *("empty,007,0,", "empty,o'neil,0,", "empty,007,0,"),
        *("1,007,2,33.33", "1,o'neil,0,100.00", "1,007,2,33.33"),
    ]


def test_a_failure_is_mailed_without_the_report_of_an_earlier_run(smtp):
    write(REPORT, "stale")
    with pytest.raises(rm.RowmillError, match=r"missing\.db"):
        rm.run(JOB, {"smtp": smtp.url, "database": "sqlite:///missing.db"})
    (mail,) = smtp.mails
    assert (mail.message["Subject"], mail.attachments) == ("Activity report failed", [])
    assert "missing.db" in mail.text()
