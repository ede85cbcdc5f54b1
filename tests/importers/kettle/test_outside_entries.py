"""The entries that run a script, send a mail or call a server."""

import base64
from pathlib import Path

import pytest
from kettle_entries import ending, gap, job_of, tree
from kettle_files import translated
from kettle_jobs import entry, kjb, leaving, outcome, setting
from servers.web import Response
from support import write


def script(text, *before, params=None, **settings):
    given = {"insertScript": True, "script": text, **settings}
    return ending("SHELL", given, *before, **params or {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("echo '${n}' $n %%n%% %%other%%", "2 2 2 %%other%%"),
        ("for i in a; do echo ${i} ${none:-b} ${#i} ${1}; done", "a b 1 2;x"),
        ('echo "${GREETING} $GREETING"; test -d "${PWD}"', "hello hello"),
        ("#!/usr/bin/env python3\r\nimport os\r\nprint(os.environ['later'])", "3"),
    ],
)
def test_a_script_gets_kettles_variables_and_keeps_its_own(text, expected, capfd, monkeypatch):
    monkeypatch.setenv("GREETING", "hello")
    assert script(text, setting(later="3"), params={"n": "2"}, argument0="${n};x") == "true"
    assert capfd.readouterr().out.splitlines()[0] == expected


def test_a_file_runs_in_its_working_folder_and_its_exit_code_is_an_error():
    write("bin/a.sh", "echo $n > out; exit 3")
    assert ending("SHELL", {"filename": "bin/a.sh", "work_directory": "bin"}, n="2") == "error"
    assert Path("bin/out").read_text() == "2\n"


@pytest.mark.parametrize(
    ("per_row", "expected"), [(True, "a b,1,|$(c),2,|"), (False, "a b,1,$(c),2,|")]
)
def test_values_of_rows_are_arguments_and_never_code(per_row, expected):
    rows = leaving("rows.ktr", {"s": "String", "n": "Integer"}, ["a b", 1], ["$(c)", 2])
    text = "{ printf '%s,' \"$@\"; printf '|'; } >> out"
    assert script(text, rows, arg_from_previous=True, exec_per_row=per_row) == "true"
    assert Path("out").read_text() == expected


def test_a_script_that_only_the_run_finds_gets_the_properties(monkeypatch, tmp_path):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    write(".kettle/kettle.properties", "REGION=north\nDB_PASSWORD=sesame")
    write("a.sh", 'echo "$REGION $DB_PASSWORD" > out')
    assert ending("SHELL", {"filename": "${script}"}, setting(script="a.sh")) == "true"
    assert Path("out").read_text() == "north \n"


def test_the_shells_names_are_told_from_kettles_by_their_case():
    assert script('echo "$day $DAY" > out', params={"DAY": "1"}) == "true"
    assert Path("out").read_text() == " 1\n"


@pytest.mark.parametrize("from_rows", [True, False])
def test_with_no_rows_a_script_for_each_does_not_run(from_rows):
    assert script("exit 1", exec_per_row=True, arg_from_previous=from_rows) == "true"


def mail(server, **settings):
    host, port = server.url.partition("//")[2].partition("?")[0].split(":")
    usual = {"server": host, "port": port, "replyto": "etl@example.org", "replytoname": "ETL, Inc"}
    return usual | {"destination": "a@example.org ${more}", "comment": "Hello", **settings}


def test_a_mail_tells_of_the_error_before_it_and_makes_up_for_that(smtp):
    sending = entry("MAIL", **mail(smtp, subject="Job ${more}", include_date=True))
    failing = entry("SHELL", insertScript=True, script="exit 4")
    path = kjb(
        failing, sending, hops="start > SHELL, SHELL - MAIL", params={"more": "b@example.org"}
    )
    assert not outcome(path).endswith("!")
    (sent,) = smtp.mails
    assert sent.recipients == ["a@example.org", "b@example.org"]
    assert sent.message["From"] == '"ETL, Inc" <etl@example.org>'
    assert sent.message["Subject"] == "Job b@example.org"
    assert sent.text().splitlines()[:4] == ["Hello", "", "Job: job", "Entry: MAIL"]
    assert "exited with 4" in sent.text()
    assert "Date: 2" in sent.text()


def test_the_password_of_a_mail_comes_from_the_environment(start_smtp, monkeypatch):
    server = start_smtp(login=("ann", "sesame"))
    monkeypatch.setenv("SMTP_ANN_PASSWORD", "sesame")
    login = {"use_auth": True, "auth_user": "ann", "auth_password": "Encrypted 2be9"}
    settings = mail(server, **login, only_comment=True, use_HTML=True)
    assert ending("MAIL", settings, more="") == "true"
    assert server.mails[0].text("html").strip() == "Hello"
    assert "2be9" not in str(translated(Path("job.kjb")).content)


def test_attached_result_files_are_a_gap():
    assert "attaches" in gap("MAIL", include_files=True, filetypes={"filetype": "LOG"})


def test_a_response_is_saved_byte_for_byte(web, monkeypatch):
    monkeypatch.setenv("HTTP_IT_PASSWORD", "sesame")
    server = web(lambda _: b"\xff\x00")
    settings = {"url": server.url + "/a?n=${n}", "targetfilename": "a.gz", "file_appended": True}
    settings |= {"username": "ann", "password": "Encrypted 2be9"}
    settings["headers"] = {"header": {"header_name": "X-N", "header_value": "${n}"}}
    assert [ending("HTTP", settings, n="2") for _ in "ab"] == ["true", "true"]
    assert Path("a.gz").read_bytes() == b"\xff\x00" * 2
    request = server.requests[0]
    assert (request.method, request.target, request.headers["X-N"]) == ("GET", "/a?n=2", "2")
    assert base64.b64decode(request.headers["Authorization"].split()[1]) == b"ann:sesame"


def test_each_row_posts_its_file(web):
    server = web(lambda request: request.body.upper())
    write("up", "nuts")
    columns = dict.fromkeys(["URL", "file", "to"], "String")
    rows = leaving("rows.ktr", columns, *([f"{server.url}/{n}?a=b", "up", n] for n in "xy"))
    settings = {"run_every_row": True, "upload_fieldname": "file", "dest_fieldname": "to"}
    assert ending("HTTP", settings, rows) == "true"
    assert [(each.method, each.target) for each in server.requests] == [
        *(("POST", "/x?a=b"), ("POST", "/y?a=b"))
    ]
    assert Path("y").read_text() == "NUTS"


def test_a_refusal_is_an_error_and_leaves_no_file(web):
    server = web(lambda _: Response(404))
    assert ending("HTTP", {"url": server.url, "targetfilename": "a"}) == "error"
    assert tree() == ""


def test_a_stored_token_is_not_copied():
    headers = {"header": {"header_name": "Authorization", "header_value": "Bearer sesame"}}
    call = entry("HTTP", url="http://ann:open@localhost/", targetfilename="a", headers=headers)
    content = str(translated(job_of(call)).content)
    assert "sesame" not in content
    assert "open" not in content
