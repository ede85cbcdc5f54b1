from datetime import datetime

from talend_files import chain, fixed, gaps, kept, node, on, tables, through


def generator(schema, count=3, number=1, **codes):
    values = [{"SCHEMA_COLUMN": name, "ARRAY": code} for name, code in codes.items()]
    return node(f"tRowGenerator_{number}", schema, NB_ROWS=count, VALUES=values)


def test_a_table_may_hold_expressions_and_come_several_times():
    rows = fixed("n:int, x:Double", [["context.n + 1"], 1.5], [["0"], None])
    rows.settings["NB_ROWS"] = "context.n"
    assert through(rows, contexts={"Default": {"n:Integer": 2}}) == [(3, 1.5), (0, None)] * 2


def test_inline_content_is_read_by_the_schema():
    content = "1;nuts;31/01/2026\r\n\r\n;\r\n3"
    schema = "n:int, name, day:Date:dd/MM/yyyy"
    assert through(
        node("tFixedFlowInput_1", schema, USE_INLINECONTENT=True, INLINECONTENT=content)
    ) == [(1, "nuts", datetime(2026, 1, 31)), (0, None, None), (3, None, None)]


def test_a_generator_draws_from_a_list():
    assert set(through(generator("x", 200, x='"a", "b", "c"'))) == {("a",), ("b",), ("c",)}


def test_two_calls_of_one_sequence_take_turns():
    call = 'Numeric.sequence("s1", 10, 5)'
    assert through(generator("a:int, b:int", 2, a=call, b=call)) == [(10, 15), (20, 25)]


def test_a_sequence_counts_only_the_rows_that_reach_it():
    odd = 'Numeric.sequence("all", 1, 1) % 2 == 1 ? Numeric.sequence("odd", 7, 1) : 0'
    assert through(generator("a:int", 4, a=odd)) == [(7,), (0,), (8,), (0,)]


def test_rows_may_name_their_sequence():
    code = 'Numeric.sequence("k" + Numeric.sequence("all", 0, 1) % 2, 1, 1)'
    assert through(generator("a:int", 4, a=code)) == [(1,), (1,), (2,), (2,)]


def test_a_sequence_goes_on_in_later_subjobs():
    call = 'Numeric.sequence("s1", 1, 1)'
    found = tables(
        chain(generator("a:int", 2, a=call), kept("a:int")),
        chain(fixed("a:int", [[call]], [[call]]), kept("a:int", 2)),
        chain(generator("a:int", 1, 2, a=call), kept("a:int", 3)),
    )
    assert found == {1: [(1,), (2,)], 2: [(3,), (4,)], 3: [(5,)]}


def test_calls_of_one_sequence_that_not_every_row_makes_are_a_gap():
    call = 'Numeric.sequence("s1", 1, 1)'
    found = gaps(generator("a:int", a=f"{call} > 1 ? {call} : 0"))
    assert "several places" in found["tRowGenerator_1"]


def test_hashes_match_columns_by_place_and_linked_outputs_append():
    linked = node("tHashOutput_2", "k:int, v", LINK_WITH=True, LIST="tHashOutput_1")
    first = node("tHashOutput_1", "*id:int, name", KEYS_MANAGEMENT="KEEP_LAST")
    reader = node("tHashInput_1", "a:Integer, b, c", LINK_WITH=True, LIST="tHashOutput_2")
    found = tables(
        chain(fixed("id:int, name", [1, "a"], [2, "b"]), first),
        chain(fixed("k:int, v", [2, "c"], name="tFixedFlowInput_2"), linked),
        chain(reader, kept("a:Integer, b, c", 3)),
        on("SUBJOB_OK", "tFixedFlowInput_2", "tHashInput_1"),
    )
    assert found[3] == [(1, "a", None), (2, "c", None)]
