import pytest
from java_expressions import THROWS, Ran

from rowmill.importers.java.effects import NeedsPython

ROWS = {"int i": [0, 1, 2], "String s": ["a", "b", None]}


def said(text):
    return ("Print", text, True, False)


def test_branches_that_assign_one_field_become_one_case():
    ran = Ran(
        """
        output_row.i = input_row.i;
        if (row1.s == null) out.s = "none"; else if (4 / row1.i > 1) { out.s = row1.s + "!"; }
        else out.s = "";
        """,
        ROWS,
    )
    assert ran.held == []
    assert ran.assigned["s"].value.sql == (
        "case when s is null then 'none' when 4 // i > 1 then s || '!' else '' end"
    )
    assert ran.lines == [[THROWS], [{"i": 1, "s": "b!"}], [{"i": 2, "s": "none"}]]


def test_a_field_that_some_rows_leave_alone_has_a_guard():
    ran = Ran('if (row1.i == 0) out.s = null; else if (row1.i == 2) out.s = "two";', ROWS)
    assert ran.assigned["s"].guard == "i = 0 or i = 2"
    assert ran.lines == [[{"s": None}], [{}], [{"s": "two"}]]


def test_locals_change_in_order_with_the_casts_of_compound_assignments():
    code = """
        int a = row1.i, b; byte small = 127; String t;
        b = a; a++; a *= 2.6; small += b; t = out.s = "x"; t += a; --b;
        { int inner = 5; b <<= inner; }
        out.s = out.s + t + " " + b + " " + small;
    """
    assert Ran(code, ROWS).lines == [
        [{"s": s}] for s in ("xx2 -32 127", "xx5 0 -128", "xx7 32 -127")
    ]


def test_a_value_that_is_never_read_still_fails_the_rows_that_reach_it():
    code = 'if (row1.i < 2) { int unused = 1 / row1.i; } System.out.println("on");'
    assert Ran(code, ROWS).lines == [[THROWS], [said("on"), {}], [said("on"), {}]]


def test_a_switch_falls_through_and_fails_on_null():
    code = """
        switch (row1.s) {
            default: out.i = 9; break;
            case "z": case "a": System.out.println("first");
            case "b": { out.i = row1.i + 10; break; }
            case "c": out.i = 0;
        }
    """
    assert Ran(code, ROWS).lines == [[said("first"), {"i": 10}], [{"i": 11}], [THROWS]]


def test_what_is_put_is_read_back():
    code = """
        String old = context.s;
        if (row1.i == 1) globalMap.put("s", "put");
        context.i = context.i + 5;
        System.err.print(globalMap.get("s") + " " + context.i + old);
    """
    assert Ran(code, ROWS).lines[:2] == [
        [("SetContext", "i", 5), ("Print", "a 5a", False, True), {}],
        [("Put", "s", "put"), ("SetContext", "i", 6), ("Print", "put 6b", False, True), {}],
    ]


def test_a_row_goes_no_further_than_what_stops_it():
    code = """
        if (row1.s == null) throw new RuntimeException("no s in " + row1.i);
        if (row1.i == 0) continue; else out.i = 6 / row1.i;
        Thread.sleep(out.i);
        System.exit(3);
    """
    assert Ran(code, ROWS).lines == [
        [("Skip",)],
        [("Sleep", 6), ("Exit", 3)],
        [("Throw", "RuntimeException", "no s in 2")],
    ]


def test_expressions_do_not_grow_with_the_number_of_statements():
    ran = Ran(
        "int a = row1.i;" + "if (a % 2 == 0) a += a + 1; else a -= 3;" * 12 + "out.i = a;", ROWS
    )
    assert max(map(len, ran.held)) < 100
    assert ran.lines[0] == [{"i": -126}]


@pytest.mark.parametrize(
    "code",
    [
        "for (int n = 0; n < 3; n++) out.i = n;",
        "try { out.i = 1; } catch (Exception e) {}",
        "java.util.List<String> all = null;",
        "Scanner lines = null;",
        "int n = 0; out.i = n++;",
        'context.setProperty("s", "a");',
        'System.setProperty("s", "a");',
        "switch (row1.i) { case 1: if (row1.s == null) break; out.i = 1; }",
    ],
)
def test_other_statements_need_python(code):
    with pytest.raises(NeedsPython):
        Ran(code, ROWS)
