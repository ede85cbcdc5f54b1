from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest
from kettle_files import fields, gaps, grid, ktr, rows_of, step, through, translated
from support import write

import rowmill as rm

NUMBERS = grid({"n": "Integer"}, *([str(n)] for n in range(1, 6)))
A, B = step("Dummy", "a"), step("Dummy", "b")


def ns(path, name):
    return [row["n"] for row in rows_of(path, name)]


def selecting(*chosen, remove=(), meta=(), **more):
    listed = {"field": list(chosen), "remove": [{"name": n} for n in remove], "meta": list(meta)}
    return step("SelectValues", fields=listed | more)


@pytest.mark.parametrize(
    ("distribute", "a", "b"), [(True, [1, 3, 5], [2, 4]), (False, [1, 2, 3, 4, 5], [1, 2, 3, 4, 5])]
)
def test_several_hops_take_rows_in_turn_or_each_get_all(distribute, a, b):
    path = ktr(NUMBERS | {"distribute": distribute}, A, B, hops=[("grid", "a"), ("grid", "b")])
    assert (ns(path, "a"), ns(path, "b")) == (a, b)


def test_a_disabled_hop_is_kept_and_carries_nothing():
    hops = [("grid", "a"), ("grid", "b", False), ("b", "Abort"), ("grid", "x", False)]
    path = ktr(NUMBERS, A, B, step("Abort"), step("Unheard", "x"), hops=hops)
    assert ns(path, "a") == [1, 2, 3, 4, 5]
    rm.run(path)
    flow = translated(path).content["flow"]
    assert [each["when"] for each in flow if "when" in each] == ["false", "false"]
    assert not translated(path).gaps


def test_hops_that_meet_match_their_fields_by_place():
    other = grid({"m": "Integer"}, ["9"], name="other")
    path = ktr(NUMBERS, other, A, hops=[("grid", "a"), ("other", "a")])
    assert ns(path, "a") == [1, 2, 3, 4, 5, 9]
    wider = grid({"n": "Integer", "m": "Integer"}, name="other")
    path = ktr(NUMBERS, wider, A, hops=[("grid", "a"), ("other", "a")])
    assert rows_of(path, "a")[0] == {"n": 1, "m": None}
    unlike = grid({"m": "Integer", "n": "Integer"}, name="other")
    [gap] = gaps(NUMBERS, unlike, A, hops=[("grid", "a"), ("other", "a")])
    assert gap == "its hops bring rows of different layouts"


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (step("Unheard", "x"), "this type of step is not supported"),
        (step("Dummy", "x", novel={"mode": "Y", "off": "N"}), "the setting novel/mode is not"),
        (step("RowGenerator", "x", copies=2), "each of its copies would give other rows"),
        (selecting({"name": "m"}) | {"name": "x"}, "no field 'm'"),
    ],
)
def test_a_gap_is_named_and_kept_and_stops_the_whole_flow(odd, reason, capsys):
    path = ktr(NUMBERS, step("WriteToLog"), odd, A)
    [gap] = translated(path).gaps
    assert gap.step == "x"
    assert gap.reason.startswith(reason)
    with pytest.raises(rm.CheckError, match=r"step 'x' \(flow.ktr:\d+\): it could not be imported"):
        rm.run(path)
    assert not capsys.readouterr().err


def test_a_placeholder_has_the_settings_but_no_password():
    odd = step("Unheard", host="${h}", login={"password": "hunter2", "key": "Encrypted 2be9"})
    odd["command"] = "get ftp://me:hunter2@host/a"
    [placeholder] = translated(ktr(odd)).content["flow"]
    assert placeholder["gap"]["settings"] == {"host": "$${h}", "command": "get ftp://me:***@host/a"}


def test_hops_in_a_loop_are_a_gap():
    hops = [("grid", "a"), ("a", "b"), ("b", "a")]
    assert "its hops form a loop" in gaps(NUMBERS, A, B, hops=hops)


def test_names_notes_and_positions_are_kept():
    placed = step("Dummy", "v1.2: a/b", description="Why", GUI={"xloc": 16, "yloc": 32})
    path = ktr(NUMBERS, placed, A, notepads={"notepad": {"note": "Read me"}})
    content = translated(path).content
    assert content["description"] == "Read me"
    kept = {"name": "v1.2: a/b", "pass_through": {}, "note": "Why", "position": [16, 32]}
    assert content["flow"][1] == kept
    assert len(rows_of(path, "v1.2: a/b")) == 5


def test_constants_are_read_by_their_masks():
    listed = fields(
        {"name": "day", "type": "Date", "format": "dd.MM.yyyy", "nullif": "03.04.2024"},
        {"name": "n", "type": "Integer", "nullif": "3000000000"},
        {"name": "n", "type": "Number", "format": "#,##0.0", "nullif": "1,234.1"},
        {"name": "big", "type": "BigNumber", "nullif": "10.10"},
        {"name": "select", "type": "Boolean", "nullif": "yes"},
        {"name": "none", "type": "String", "set_empty_string": True},
    )
    expected = {"day": datetime(2024, 4, 3), "n": 3_000_000_000, "n_1": 1234.1}
    expected |= {"big": Decimal("10.1"), "select": True, "none": None}
    assert through(step("RowGenerator", limit=2, fields=listed)) == [expected] * 2


def test_kettle_properties_gives_values_and_may_tell_empty_from_null(monkeypatch):
    monkeypatch.setenv("KETTLE_HOME", "home")
    write("home/.kettle/kettle.properties", "KETTLE_EMPTY_STRING_DIFFERS_FROM_NULL=Y\nrow.n = 2")
    empty = fields({"name": "a", "type": "String", "set_empty_string": True})
    assert through(step("RowGenerator", limit="%%row.n%%", fields=empty)) == [{"a": ""}] * 2


WIDE = grid({"b": "String", "a": "String", "c": "Integer"}, ("2024-04-03", "7", "5"))
AS_DAY = {"name": "day", "rename": "d", "type": "Date", "conversion_mask": "yyyy-MM-dd"}
AS_CODE = {"name": "c", "type": "String", "conversion_mask": "000"}


@pytest.mark.parametrize(
    ("select", "row"),
    [
        (selecting({"name": "C", "rename": "d"}, {"name": "c"}), {"d": 5, "c": 5}),
        (selecting({"name": "c"}, select_unspecified=True), {"c": 5, "a": "7", "b": "2024-04-03"}),
        (selecting({"name": "a", "rename": "c"}, {"name": "c", "rename": "a"}), {"c": "7", "a": 5}),
        (selecting(remove=["a", "b"], meta=[AS_CODE]), {"c": "005"}),
        (
            selecting({"name": "b", "rename": "day"}, {"name": "b"}, meta=[AS_DAY]),
            {"d": datetime(2024, 4, 3), "b": "2024-04-03"},
        ),
    ],
)
def test_select_values_selects_then_removes_then_changes(select, row):
    [found] = through(WIDE, select)
    assert list(found.items()) == list(row.items())


def test_an_error_hop_gets_the_row_as_it_came():
    texts = grid({"n": "String", "reason": "String"}, ("1", "fine"), ("x", "mine"))
    convert = selecting({"name": "n", "rename": "m"}, meta=[{"name": "m", "type": "Integer"}])
    hops = [("grid", "SelectValues"), ("SelectValues", "a")]
    path = ktr(texts, convert, A, B, hops=hops, errors=[("SelectValues", "b")])
    assert rows_of(path, "a") == [{"m": 1}]
    [bad] = rows_of(path, "b")
    assert "'x'" in bad.pop("why")
    assert bad == {"n": "x", "reason": "mine", "errors": 1, "where": "m", "code": "SELECT001"}

    limit = "<max_pct_errors>10</max_pct_errors><is_enabled>"
    with pytest.raises(rm.RunError, match="10%"):
        rm.run(write(path, path.read_text().replace("<is_enabled>", limit)))


@pytest.mark.parametrize(
    ("text", "cause"), [("<transformation>", "not well-formed"), ("<job/>", "is no transformation")]
)
def test_a_file_that_is_no_transformation_is_refused(text, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rm.load(write("a.ktr", text))


def test_no_external_entity_is_loaded():
    secret = Path(write("secret.txt", "hidden")).absolute().as_uri()
    body = ktr(grid({"a": "String"}, ["HERE"])).read_text().replace("HERE", "&e;")
    with pytest.raises(rm.CheckError, match="not well-formed"):
        rm.load(write("a.ktr", f'<!DOCTYPE t [<!ENTITY e SYSTEM "{secret}">]>{body}'))


def test_a_step_whose_only_hop_is_disabled_can_be_previewed():
    assert len(ns(ktr(NUMBERS, A, B, hops=[("grid", "a"), ("a", "b", False)]), "a")) == 5


def test_a_new_field_never_replaces_a_column_of_a_query():
    write("rowmill.yaml", "rowmill: 1\nconnections: {db: {url: 'sqlite:///a.db'}}")
    rm.run(rm.Rows(n=[1]) >> rm.WriteDatabase("db", "t", create=True))
    query = step("TableInput", connection="db", sql="select n from t")

    def adding(name):
        return step("Constant", fields=fields({"name": name, "type": "String", "nullif": "x"}))

    assert through(query, adding("m")) == [{"n": 1, "m": "x"}]
    with pytest.raises(rm.CheckError, match="has a column N already"):
        through(query, adding("N"))
