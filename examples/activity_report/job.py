"""Mail a researcher each permitted student's activity beside that of the anonymous whole."""

from pathlib import Path

import rowmill as rm
from rowmill import tasks

SAMPLE = Path(__file__).parent / "data"

ONE_STUDENT = """
    select count(*) as clicks from clicks where course_id = $course_id and user_id = $user_id
"""
WHOLE_COURSE = """
    select count(*) as clicks from clicks where course_id = $course_id group by user_id
"""
PERCENT = "100 * len(list_filter(everyone, lambda theirs: theirs >= clicks)) / len(everyone)"


def ids(path: Path, column: str) -> rm.Stream:
    lines = rm.ReadLines(path, column=column, encoding="mac_roman").named(f"{column}s")
    return lines >> rm.Filter(f"{column} <> ''")


@rm.flow
def report(courses: Path, students: Path, database: str, out: Path) -> rm.Outputs:
    course_ids = ids(courses, "course_id")
    whole_courses = (
        course_ids
        >> rm.QueryDatabase(database, WHOLE_COURSE, missing="drop").named("whole_course")
        >> rm.GroupBy("course_id", everyone="list(clicks)")
    )
    return (
        course_ids
        >> rm.Join(ids(students, "user_id"), how="cross")
        >> rm.QueryDatabase(database, ONE_STUDENT).named("one_student")
        >> rm.Lookup(whole_courses, "course_id")
        >> rm.Derive(percent_at_or_above=f"round({PERCENT}, 2)::decimal(5, 2)")
        >> rm.Drop("everyone")
        >> rm.WriteCsv(out)
    )


@rm.job
def activity_report(
    courses: Path = SAMPLE / "courses.txt",
    students: Path = SAMPLE / "students.txt",
    database: str = f"sqlite:///{SAMPLE / 'clicks.db'}",
    out: Path = Path("out/activity.csv"),
    smtp: str = "smtp://127.0.0.1:2525",
    to: str = "research@example.org",
) -> rm.Tasks:
    make = tasks.Run(report)
    send = tasks.Mail(smtp, to=to, subject="Activity report", body="It is attached.", attach=out)
    alert = tasks.Mail(smtp, to=to, subject="Activity report failed", body=rm.Template("${error}"))
    return [make >> send.named("send"), make.on_error >> alert.named("alert")]
