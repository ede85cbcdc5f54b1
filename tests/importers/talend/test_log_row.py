import pytest
from talend_files import chain, fixed, gaps, node, run

SCHEMA = "id:Integer, name"


@pytest.fixture
def printed(capsys):
    def printed(rows=([1, "nuts"], [None, "fig"]), **settings):
        run(chain(fixed(SCHEMA, *rows), node("tLogRow_1", SCHEMA, **settings)))
        return capsys.readouterr().out.splitlines()

    return printed


def test_a_line_has_the_fields_and_nothing_for_a_null(printed):
    assert printed(BASIC_MODE=True, FIELDSEPARATOR='";"') == ["1;nuts", ";fig"]


def test_lines_may_have_a_header_names_and_widths(printed):
    switches = dict.fromkeys(("PRINT_HEADER", "PRINT_UNIQUE_NAME", "PRINT_COLNAMES"), True)
    widths = [{"LENGTH": 3}, {"LENGTH": 2}]
    assert printed(**switches, USE_FIXED_LENGTH=True, LENGTHS=widths) == [
        "id\tname",
        "[tLogRow_1] id:   1|name: nuts",
        "[tLogRow_1] id: |name: fig",
    ]


def test_a_table_is_as_wide_as_its_cells(printed):
    assert printed([[1, "hazelnuts"], [1234, None]], TABLE_PRINT=True) == [
        ".----+---------.",
        "|  tLogRow_1   |",
        "|=---+--------=|",
        "|id  |name     |",
        "|=---+--------=|",
        "|1   |hazelnuts|",
        "|1234|null     |",
        "'----+---------'",
        "",
    ]


def test_a_table_of_no_rows_has_its_header(printed):
    assert "|id|name|" in printed([], TABLE_PRINT=True)


def test_the_vertical_layout_numbers_the_rows(printed):
    assert printed(VERTICAL=True)[9:] == [
        ".--------------.",
        "|#2. tLogRow_1 |",
        "+------+-------+",
        "| key  | value |",
        "+------+-------+",
        "| id   | null  |",
        "| name | fig   |",
        "+------+-------+",
        "",
    ]


def test_a_date_pattern_from_the_context_is_a_gap():
    day = [{"name": "day", "type": "id_Date", "nullable": "true", "pattern": "context.mask"}]
    source = node("tFixedFlowInput_1", day, USE_INLINECONTENT=True, INLINECONTENT="2020")
    found = gaps(chain(source, node("tLogRow_1", day)), contexts={"Default": {"mask": "yyyy"}})
    reason = "a date pattern that only a run can tell is not supported"
    assert found == {"tFixedFlowInput_1": reason, "tLogRow_1": reason}
