import base64
from pathlib import Path

import pytest
from servers.web import Response
from talend_files import (
    chain,
    fixed,
    gaps,
    java,
    kept,
    node,
    on,
    row,
    run,
    tables,
    through,
    yaml_of,
)

from rowmill.model.errors import RowmillError

RESPONSE, FAULT = "statusCode:Integer, body:Document, string", "errorCode:Integer, errorMessage"
JSON = "application/json"


def client(url, *, faults=False, **settings):
    """With what it gives in tHashOutput_1, and its faults in the next."""
    schemas = {"RESPONSE": RESPONSE, "FAULT": FAULT}
    settings = {"URL": java(url), "ACCEPT_TYPE": JSON, "DIE_ON_ERROR": True} | settings
    parts = [node("tRESTClient_1", schemas=schemas, **settings), kept(RESPONSE)]
    parts.append(row("tRESTClient_1", "tHashOutput_1", "good", "RESPONSE"))
    bad = [kept(FAULT, 2), row("tRESTClient_1", "tHashOutput_2", "bad", "FAULT")]
    return parts + bad * faults


def pairs(**values):
    return [{"NAME": java(name), "VALUE": value} for name, value in values.items()]


def test_a_client_sends_each_row_and_parts_responses_from_faults(web):
    server = web(lambda request: Response(404, b"none") if "2" in request.path else b'{"a": 1}')
    calling = client(
        f"{server.url}/api/",
        faults=True,
        METHOD="POST",
        CONTENT_TYPE=JSON,
        CONVERT_RESPONSE_TO_DOM=False,
        PATH='"/people/" + row1.id',
        QUERY=pairs(q="row1.string", n="5"),
        HEADERS=pairs(Id="row1.id"),
        NEED_AUTH=True,
        AUTH_TYPE="OAUTH2_BEARER",
        AUTH_BEARER_TOKEN="context.key",
    )
    given = fixed("id:int, body:Document, string", [1, None, "a&b"], [2, None, "c"])
    found = tables(
        given, calling, row(given.name, "tRESTClient_1"), contexts={"Default": {"key": "k"}}
    )
    assert found == {1: [(200, None, '{"a": 1}')], 2: [(404, "none")]}
    first = server.requests[0]
    assert (first.path, first.query, first.body) == (
        "/api/people/1",
        {"q": "a&b", "n": "5"},
        b"a&b",
    )
    assert [first.headers[n] for n in ("Content-Type", "Id", "Authorization")] == [
        JSON,
        "1",
        "Bearer k",
    ]


def test_a_client_turns_its_response_into_a_document(web):
    [(status, body, text)] = tables(client(web(lambda _: {"a": [1, 2]}).url))[1]
    assert (status, body.splitlines()[1], text) == (200, "<root><a>1</a><a>2</a></root>", "")


def test_a_call_that_fails_is_skipped_unless_it_is_to_die(web):
    server = web(lambda _: Response(500))
    assert tables(client(server.url, DIE_ON_ERROR=False)) == {1: []}
    with pytest.raises(RowmillError, match="500"):
        run(client(server.url))
    assert len(server.requests) == 2


def test_credentials_come_from_the_environment(web, monkeypatch):
    server = web()
    monkeypatch.setenv("JOB_TRESTCLIENT_1_PASSWORD", "sesame")
    monkeypatch.setenv("JOB_TRESTCLIENT_1_CLIENT_SECRET", "other")
    calling = client(
        server.url,
        METHOD="POST",
        CONTENT_TYPE="application/x-www-form-urlencoded",
        QUERY=pairs(client_secret='"hunter2"', a='"b c"'),
        NEED_AUTH=True,
        AUTH_USERNAME='"ann"',
        AUTH_PASSWORD='"hunter2"',
    )
    assert "hunter2" not in yaml_of(calling)
    run(calling)
    [request] = server.requests
    assert base64.b64decode(request.headers["Authorization"].split()[1]) == b"ann:sesame"
    assert request.body.replace(b"%20", b"+") == b"client_secret=other&a=b+c"


@pytest.mark.parametrize(
    ("answer", "given"),
    [(b"fine", ("fine", None)), (Response(400, b"no"), ("no", 400)), (Response(204), (None, 204))],
)
def test_trest_gives_a_code_only_for_an_error(web, answer, given):
    server = web(lambda _: answer)
    settings = {"URL": java(server.url), "METHOD": "PUT", "BODY": '"{a\nb}"'}
    assert through(node("tREST_1", "Body, ERROR_CODE:Integer", **settings)) == [given]
    assert server.requests[0].body == b"{a b}"


def test_a_request_posts_a_file_and_saves_only_a_good_response(web):
    server = web(lambda request: Response(404, b"no") if "b" in request.path else b"caf\xc3\xa9")
    Path("in.txt").write_text("sent")

    def fetching(*paths):
        request = node(
            "tHttpRequest_1",
            "path, ResponseContent",
            URI=f"{java(server.url)} + row1.path",
            METHOD_CHOSED="POST",
            POST_PARAMS_FROM_FILE='"in.txt"',
            OUT_TO_FILE=True,
            OUT_FILE_NAME='"out.txt"',
        )
        return through(fixed("path", *([each] for each in paths)), request)

    assert fetching("/a", "/b") == [("/a", "café"), ("/b", "")]
    assert fetching("/b") == [("/b", "")]
    assert (server.requests[0].body, Path("out.txt").read_text()) == (b"sent", "café")


def test_a_file_is_fetched_under_the_name_in_its_address(web):
    server = web(lambda _: b"\0\xff")
    run(node("tFileFetch_1", URI=java(f"{server.url}/x/a.bin"), DIRECTORY='"in"', FILENAME='""'))
    assert Path("in/a.bin").read_bytes() == b"\0\xff"


def test_a_proxy_is_a_gap():
    assert "USE_PROXY" in gaps(client("http://127.0.0.1", USE_PROXY=True))["tRESTClient_1"]


def mail(smtp, **settings):
    given = {"SMTP_HOST": '"127.0.0.1"', "SMTP_PORT": smtp.port, "FROM": '"etl@example.org"'}
    return node("tSendMail_1", **given | {"TO": '"a@example.org;b@example.org"'} | settings)


def test_a_mail_goes_for_each_row_with_the_files_that_are_there(smtp):
    Path("out").mkdir()
    Path("out/a.csv").write_text("1")
    sending = mail(
        smtp,
        SUBJECT="row1.name",
        MESSAGE='"Dear " + row1.name + ",\nbye"',
        CHECK_ATTACHMENT=False,
        ATTACHMENTS=[{"FILE": '"absent.csv"'}, {"FILE": '"out"'}],
        NEED_PERSONAL_NAME=True,
        PERSONAL_NAME='"Reports"',
    )
    run(chain(fixed("name", ["Ann"], [None]), sending))
    assert [each.text() for each in smtp.mails] == ["Dear Ann,\nbye\n", "Dear null,\nbye\n"]
    first = smtp.mails[0]
    assert (first.recipients, first.attachments) == (
        ["a@example.org", "b@example.org"],
        [("a.csv", b"1")],
    )
    assert (first.message["From"], first.message["Subject"]) == ("Reports <etl@example.org>", "Ann")


def test_a_refused_mail_is_only_told_of_unless_it_is_to_die(smtp):
    reading = fixed("a", [['(String) globalMap.get("tSendMail_1_ERROR_MESSAGE")']])
    sending = mail(smtp, TO='"nobody@example.org"', DIE_ON_ERROR=False)
    found = tables(sending, chain(reading, kept("a")), on("SUBJOB_OK", sending.name, reading.name))
    assert "No such user" in found[1][0][0]
    with pytest.raises(RowmillError, match="No such user"):
        run(mail(smtp, TO='"nobody@example.org"', DIE_ON_ERROR=True))
