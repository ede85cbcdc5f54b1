import gzip
import json
from datetime import date
from decimal import Decimal

import pytest
from connectors.file_support import at_any_batch_size, failure, outcome, run, table, text, types
from support import column, rows, write

import rowmill as rm

every_form = pytest.mark.parametrize("form", ["array", "loop", "lines"])


def source_of(records, form="lines", **options):
    if form == "lines":
        return rm.ReadJson(write("a.jsonl", "\n".join(records)), **options)
    array = f"[{','.join(records)}]"
    if form == "loop":
        return rm.ReadJson(write("a.json", f'{{"data": {array}}}'), loop="$.data[*]", **options)
    return rm.ReadJson(write("a.json", array), **options)


def holding(values):
    return [f'{{"v": {value}}}' for value in values]


@every_form
@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        (["1", "9007199254740993"], "integer", [1, 9007199254740993]),
        (["9223372036854775807"], "integer", [9223372036854775807]),
        (["1.10", "2"], "decimal(18,2)", [Decimal("1.10"), Decimal("2.00")]),
        (["1234567890.0987654321"], "decimal(38,10)", [Decimal("1234567890.0987654321")]),
        (["123456789012345678901234567890"], "text", ["123456789012345678901234567890"]),
        (["1e3", "2.5E-1"], "float", [1000.0, 0.25]),
        (["1e999"], "text", ["1e999"]),
        (["true", "null"], "boolean", [True, None]),
        (['""', "null", '"null"'], "text", ["", None, "null"]),
        (['"007"', '"2024-01-02"', '"1"'], "text", ["007", "2024-01-02", "1"]),
        (["1.50", '"x"', "true"], "text", ["1.50", "x", "true"]),
        ([r'"\"a\\b\"\n\u00e9\ud83d\ude00\u0000"'], "text", ['"a\\b"\né😀\0']),
        (['"[1]"'], "text", ["[1]"]),
        (['{"a":1.10}', "[]", '"x"', "null"], "json", ['{"a":1.10}', "[]", '"x"', None]),
        (["null"], "nothing", [None]),
    ],
)
def test_values_keep_their_type_and_their_digits(values, kind, expected, form):
    source = source_of(holding(values), form)
    assert (types(source), column(source, "v")) == ({"v": kind}, expected)


@pytest.mark.parametrize("form", ["array", "lines"])
@pytest.mark.parametrize(
    ("odd", "usual", "expected"),
    [
        ('{"v": 1, "late": "x"}', {"v": 1, "late": None}, {"v": 1, "late": "x"}),
        ('{"v": 1, "late": null}', {"v": 1, "late": None}, {"v": 1, "late": None}),
        ('{"v": 0.5}', {"v": Decimal("1.0")}, {"v": Decimal("0.5")}),
        ('{"v": "2"}', {"v": "1"}, {"v": "2"}),
        ('{"v": [2]}', {"v": "1"}, {"v": "[2]"}),
    ],
)
def test_a_late_key_or_type_counts_as_an_early_one_does(odd, usual, expected, form):
    source = source_of([*holding([1] * 1200), odd], form)
    assert rows(source, batch_rows=50) == [*[usual] * 1200, expected]


def test_a_step_may_name_a_key_that_first_comes_late():
    source = source_of([*holding([1] * 1200), '{"late": 5}'])
    assert table(source >> rm.Filter("late = 5"), batch_rows=50) == [(None, 5)]


def test_keys_that_differ_only_in_case_are_both_kept():
    assert rows(source_of(['{"id": 1, "ID": 2}', '{"ID": 3}'])) == [
        {"id": 1, "ID_2": 2},
        {"id": None, "ID_2": 3},
    ]


@pytest.mark.parametrize(
    ("document", "loop", "expected"),
    [
        ('{"a": 1}', None, [{"a": 1}]),
        ("[1, 2]", None, [{"value": 1}, {"value": 2}]),
        ('[{"a": 1}, null, {}]', None, [{"a": 1}, {"a": None}, {"a": None}]),
        ('{"": 1}', None, [{"column": 1}]),
        ("[]", None, []),
        (" \n", None, []),
        ('\ufeff\r\n[{"a": 1}]', None, [{"a": 1}]),
        ('{"d": [{"a": 1}, {"a": 2}]}', "$.d", [{"a": 1}, {"a": 2}]),
        ('{"d": [{"a": 1}, {"a": 2.5}]}', "$.d[?@.a > 2]", [{"a": Decimal("2.5")}]),
        ('{"d": {"x": {"a": 1}, "y": {"a": 2}}}', "$.d.*", [{"a": 1}, {"a": 2}]),
        ('{"d": [[1, 2]]}', "$.d[*]", [{"value": "[1,2]"}]),
        ('{"d": null}', "$.d", []),
    ],
)
def test_the_records_of_a_document(document, loop, expected):
    assert rows(rm.ReadJson(write("a.json", document), loop=loop)) == expected


def test_a_loop_that_finds_nothing_is_reported_once(capsys):
    assert rows(rm.ReadJson(write("a.json", '{"data": [1]}'), loop="$.dta[*]")) == []
    assert capsys.readouterr().err == "read_json: the loop $.dta[*] finds nothing in a.json\n"


def test_a_loop_is_never_ignored_for_json_lines():
    write("a.jsonl", '{"d": [1]}')
    assert "`loop` is for a document" in failure(rm.ReadJson("a.*", loop="$.d[*]"))


@every_form
def test_declared_types_convert_strings_and_add_absent_keys(form):
    declared = {"day": "date", "n": "integer", "code": "text", "absent": "integer"}
    source = source_of(['{"day": "2024-01-02", "n": "5", "code": 1.50}'], form, columns=declared)
    assert table(source) == [(date(2024, 1, 2), 5, "1.50", None)]


def test_a_bad_value_in_a_document_is_named_by_its_record():
    source = source_of(holding([1, 1.5]), "array", columns={"v": "integer"})
    assert failure(source).startswith("a.json, record 2: column v: '1.5' is not an integer")


def test_nulls_match_however_they_are_written():
    records = holding(['"N/A"', r'"N\/A"', r'"\u2013"', "-999", 5])
    source = source_of(records, nulls=["N/A", "\u2013", "-999"])
    assert column(source, "v") == [None, None, None, None, 5]


def test_without_guessing_every_value_is_text():
    assert table(source_of(['{"a": 1.50, "b": [1]}'], guess=False)) == [("1.50", "[1]")]


@at_any_batch_size
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("bad", ['{"v": 1', "{'v': 1}", '{"v": NaN}', r'{"v": "\ud800"}', "{}{}"])
def test_a_malformed_line_is_rejected_with_its_number(bad, end, batch_rows):
    write("a.jsonl", end.join([*holding(range(30)), "", "  ", bad, '{"v": 30}', ""]))
    kept, [(line, reason)] = outcome(rm.ReadJson("a.jsonl"), batch_rows=batch_rows)
    assert (kept, line) == ([(n,) for n in range(31)], 33)
    assert reason.endswith(bad)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"a": 1},\n{"a": }\n]', "a.json, line 3: JSON is malformed"),
        ('[\n{"a": 1}', "a.json, line 2: "),
        ('{"a": 1}\n{"a": 2}', "for JSON Lines, set `lines`"),
        ('["é"]'.encode("cp1252"), "a.json: the text is not utf-8; set `encoding`"),
        ('["a"]'.encode("utf-16-le"), "a.json: the text is not utf-8; set `encoding`"),
        ('[{"a": x}]', "invalid character, at 'x}]'"),
        ('{"__rm_origin": 1}', "reserved"),
    ],
    ids=range(7),
)
def test_a_malformed_document_fails_with_its_place(content, message):
    assert message in failure(rm.ReadJson(write("a.json", content)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": NaN}', "no NaN or Infinity"),
        ('{"a": -Infinity}', "no NaN or Infinity"),
        ('{"a": 1,}', "trailing comma"),
        ('{"a": [1,]}', "trailing comma"),
        ('{"a": 1} // one', "no comments"),
        ('{/* one */ "a": 1}', "no comments"),
        ('```json {"a": 1}```', "Markdown fence"),
        ("{'a': 1}", "double quotes"),
        ('{"a": None}', "null, true and false"),
    ],
)
def test_what_is_nearly_json_is_named_for_what_it_is(text, cause):
    assert cause in failure(rm.ReadJson(write("a.json", text)))
    kept, [(line, reason)] = outcome(rm.ReadJson(write("a.jsonl", f'{{"a": 1}}\n{text}')))
    assert (kept, line) == ([(1,)], 2)
    assert cause in reason


@pytest.mark.parametrize("other", ['{"a": 3}', '{"a": 3, "b :": {"c": "\\": 1"}}', "7", "{"])
@pytest.mark.parametrize("twice", ['{"a":1,"a":2}', '{"a" : 1, "\\u0061" : 2}'])
def test_two_values_for_a_key_reject_their_record(twice, other):
    _, rejected = outcome(rm.ReadJson(write("a.jsonl", f"{twice}\n{other}")))
    assert rejected[0] == (1, "an object has two values for the key 'a'")
    assert len(rejected) == 1 + (other == "{")


def test_a_repeated_key_that_loses_nothing_is_read():
    source = rm.ReadJson(write("a.json", '[{"a": 1, "a": 1, "b": {"c":1,"c":2}}]'))
    assert table(source) == [(1, '{"c":1,"c":2}')]


def test_two_values_for_a_key_fail_a_document_with_a_loop():
    source = rm.ReadJson(write("a.json", '{"d": [{"a": 1}], "d": [{"a": 2}]}'), loop="$.d[*]")
    assert failure(source) == "a.json: an object has two values for the key 'd'"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.json", '{"v": "é"}\n'.encode(), {"lines": True}),
        ("a.jsonl", '[\n{"v": "é"}]'.encode(), {"lines": False}),
        ("a.NDJSON", '\ufeff{"v": "é"}'.encode(), {}),
        ("a.jsonl.gz", gzip.compress('{"v": "é"}\n\n'.encode(), mtime=0), {}),
        ("a.json.gz", gzip.compress('[{"v": "é"}]'.encode(), mtime=0), {}),
        ("a.json", '[{"v": "é"}]'.encode("utf-16"), {"encoding": "utf-16"}),
        ("a.jsonl", '{"v": "é"}'.encode("cp1252"), {"encoding": "cp1252"}),
    ],
)
def test_names_packing_and_encodings(name, content, options):
    assert rows(rm.ReadJson(write(name, content), **options)) == [{"v": "é"}]


def test_files_may_differ_in_their_keys():
    for name, content in {"1.json": "", "2.json": '{"a": 1}', "3.json": '[{"b": 2}]'}.items():
        write(name, content)
    assert rows(rm.ReadJson("*.json")) == [{"a": 1, "b": None}, {"a": None, "b": 2}]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("null", "null"),
        ("''", '""'),
        ("'a\"\\' || chr(10) || 'é'", r'"a\"\\\né"'),
        ("1234567890.0987654321", "1234567890.0987654321"),
        ("0.50::decimal(2,2)", "0.50"),
        ("9007199254740993", "9007199254740993"),
        ("'nan'::double", '"nan"'),
        ("true", "true"),
        ("date '2024-01-02'", '"2024-01-02"'),
        ("timestamp '2024-01-02 03:04:05'", '"2024-01-02T03:04:05"'),
        ("timestamptz '2024-01-02 03:04:05+01'", '"2024-01-02T02:04:05Z"'),
        ("{'a': [1, null]}", '{"a":[1,null]}'),
        ("('[1,' || chr(10) || ' 2.10]')::json", "[1,2.10]"),
    ],
)
def test_values_are_written_whole(value, expected):
    run(rm.Generate(1, {"v": value}) >> rm.WriteJson("a.jsonl"))
    assert text("a.jsonl") == f'{{"n":1,"v":{expected}}}\n'


@at_any_batch_size
@pytest.mark.parametrize(
    ("count", "name", "options", "expected"),
    [
        (2, "a.json", {}, '[\n{"n":1},\n{"n":2}\n]\n'),
        (1, "a.json", {"line_end": "\r\n"}, '[\r\n{"n":1}\r\n]\r\n'),
        (0, "a.json", {}, "[\n]\n"),
        (2, "a.json", {"lines": True}, '{"n":1}\n{"n":2}\n'),
        (1, "a.jsonl", {"lines": False}, '[\n{"n":1}\n]\n'),
        (0, "a.jsonl", {}, ""),
        (1, "a.jsonl", {"columns": {"n": "text"}}, '{"n":"1"}\n'),
    ],
)
def test_an_array_or_lines_are_written(count, name, options, expected, batch_rows):
    run(rm.Generate(count) >> rm.WriteJson(name, **options), batch_rows)
    assert text(name) == expected


def test_a_declared_format_is_written_as_a_string():
    day = rm.Column(type="date", format="%d/%m/%Y")
    run(rm.Rows(day=[date(2024, 1, 2)]) >> rm.WriteJson("a.jsonl", columns={"day": day}))
    assert text("a.jsonl") == '{"day":"02/01/2024"}\n'


def test_each_part_is_a_whole_document():
    run(rm.Generate(197) >> rm.WriteJson("a.json", rows_per_file=100), batch_rows=30)
    assert [len(json.loads(text(f"a_{part}.json"))) for part in (1, 2)] == [100, 97]


def test_only_lines_can_be_appended():
    write("a.jsonl", '{"n":0}')
    run(rm.Generate(1) >> rm.WriteJson("a.jsonl", append=True))
    assert text("a.jsonl") == '{"n":0}\n{"n":1}\n'
    with pytest.raises(rm.CheckError, match="cannot be appended to"):
        run(rm.Generate(1) >> rm.WriteJson("a.json", append=True))
