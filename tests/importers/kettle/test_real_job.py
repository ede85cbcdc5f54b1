"""A university's job, which sends a statement about each student to a learning record store."""

import shutil
from base64 import b64encode
from pathlib import Path

import pytest
from servers.databases import execute
from support import SHARED, needs_shared, write

JOB = "marist_bb_to_lrs_nodb"
LOGIN = "'LOGIN_ATTEMPT', 'Login succeeded.'"
SESSION = "'COURSE_ACCESS', '/execute/modulepage/view'"
READING = "'CONTENT_ACCESS', null"
PROJECT = """rowmill: 1
connections:
  bbdev01: {url: "%s"}
  127.0.0.1:8080: {url: "%s", user: cfk, password: "${env.STORE_PASSWORD}"}
"""
AS_ORACLE = """
create macro regexp_substr(text, pattern) as regexp_extract(text, pattern);
create macro months_between(later, earlier) as date_sub('month', earlier, later);
create macro to_char(moment, mask) as strftime(moment, '%Y-%m-%dT%H:%M:%S');
create schema bb_bb60
"""
NOW = "timestamp '2015-06-01 09:30:00' as sysdate"
TABLES = {
    "course_main(pk1, course_id)": "(1, 'FGW.2014'), (2, 'FEB.2010'), (3, 'UNLISTED.2014')",
    "users(pk1, gender, birthdate, firstname, middlename, lastname, email)": """
        (1, 'F', date '1995-06-02', 'Ann', 'de', 'Vries', 'ann@example.org'),
        (2, 'M', date '1990-01-01', 'Bob', null, 'Müller', 'bob@example.org')""",
    "course_users(pk1, crsmain_pk1, users_pk1)": "(11, 1, 1), (12, 1, 2), (13, 2, 2), (14, 3, 1)",
    "activity_accumulator(event_type, data, user_pk1, course_pk1, content_pk1)": ", ".join(
        [f"({LOGIN}, 1, null, null)"] * 3
        + [f"({LOGIN}, 2, null, null)", "('LOGIN_ATTEMPT', 'Login failed.', 2, null, null)"]
        + [f"({SESSION}, {user}, 1, null)" for user in (1, 2, 2, 2, 2)]
        + [f"({READING}, {user}, 1, {part})" for user, part in ((1, 1), (2, 1), (2, 2))]
    ),
    "course_contents(pk1, lesson_ind)": "(1, 'Y'), (2, 'N')",
    "groups(pk1, crsmain_pk1)": "(7, 1)",
    "conference_owner(pk1, owner_table, owner_pk1)": "(1, 'COURSE_MAIN', 1), (2, 'GROUPS', 7)",
    "conference_main(pk1, conference_owner_pk1)": "(1, 1), (2, 2)",
    "forum_main(pk1, confmain_pk1)": "(1, 1), (2, 2)",
    "msg_main(pk1, forummain_pk1, users_pk1)": "(1, 1, 1), (2, 2, 1), (3, 1, 2), (4, 1, null)",
    "user_msg_state(users_pk1, msgmain_pk1, msg_read_count)": "(1, 1, 1), (2, 1, 3), (2, 2, 4)",
    "gradebook_type(pk1, name)": "(1, 'Assignment.name'), (2, 'Exam.name')",
    "gradebook_main(pk1, crsmain_pk1, gradebook_type_pk1)": "(1, 1, 1), (2, 1, 2)",
    "gradebook_grade(pk1, gradebook_main_pk1, course_users_pk1)": "(1, 1, 11), (2, 2, 12)",
    "attempt(gradebook_grade_pk1)": "(1), (2)",
}
MEASURES = ("gender", "age", "login-ratio", "opened-session-ratio", "read-content-ratio")
MEASURES += ("viewed-forum-ratio", "posted-forum-ratio")
MEASURES += ("assignment-submitted-ratio", "assessment-submitted-ratio")
# A ratio is the student's count over the mean of the course: Ann has 3 of 4 logins, so 3 / 2.
EXPECTED = [
    ("FEB.2010", "Bob Müller", "other 1", "M 25 1 null null null null null null"),
    ("FGW.2014", "Ann de Vries", "master 2", "F 19 1.5 0.4 1 0.25 1 2 null"),
    ("FGW.2014", "Bob Müller", "master 2", "M 25 0.5 1.6 1 1.75 0.5 null 2"),
]


def fill(url):
    """`sysdate` is a column of the two tables that are in scope where the query names it."""
    execute(url, AS_ORACLE)
    for table, rows in TABLES.items():
        name = table.partition("(")[0]
        clock = f", {NOW}" * (name in ("course_main", "course_users"))
        execute(url, f"create table bb_bb60.{name} as select *{clock} from (values {rows}) {table}")


def told(statement):
    course = statement["context"]["contextActivities"]["parent"]["definition"]
    measures = {
        name.partition("/student-")[2]: value
        for name, value in statement["result"]["extensions"].items()
    }
    assert tuple(measures) == MEASURES
    facts = (" ".join(each.values()) for each in (course["extensions"], measures))
    return course["name"]["en-US"], statement["object"]["name"], *facts


@needs_shared
@pytest.mark.parametrize(
    "line",
    [
        f"run kettle/{JOB}.kjb -p argument_1=courses.txt",
        f"run yaml/{JOB}.yaml -p argument_1=courses.txt",
        f"kitchen -norep -file=kettle/{JOB}.kjb courses.txt",
    ],
)
def test_the_store_gets_a_statement_for_each_student_of_each_listed_course(
    line, cli, duck, web, monkeypatch
):
    shutil.copytree(SHARED / "corpus/kettle/bb-kettle-lrs", "kettle", copy_function=shutil.copyfile)
    Path("kettle").chmod(0o755)
    assert "3 of 3 files imported whole" in cli("import kettle --out yaml").err
    fill(duck)
    store = web(lambda _: ["an id"])
    monkeypatch.setenv("STORE_PASSWORD", "open-sesame")
    for folder in ("kettle", "yaml"):
        write(f"{folder}/rowmill.yaml", PROJECT % (duck, store.url))
    write("courses.txt", "FGW.2014\r\n\r\nUNKNOWN\r\nFEB.2010\r\n")

    result = cli(line)

    assert result.code == 0, result.err
    assert sorted(told(each.json) for each in store.requests) == EXPECTED
    for each in store.requests:
        assert (each.method, each.target) == ("POST", "/larissa/xAPI/statements")
        assert each.headers["X-Experience-API-Version"] == "1.0.1"
        assert each.headers["Content-Type"] == "application/json"
        assert each.headers["Authorization"] == f"Basic {b64encode(b'cfk:open-sesame').decode()}"
        assert each.json["timestamp"] == "2015-06-01T09:30:00+01:00"
    log = result.out + result.err
    assert log.count("an id") == len(EXPECTED)
    assert "open-sesame" not in log
