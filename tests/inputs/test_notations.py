"""Numbers and dates as people write them."""

import random
from datetime import date, datetime
from decimal import Decimal

import pytest
from connectors.file_support import failure, run, table, text
from connectors.test_excel_reading import book
from feeding import Heard, names, once, watch
from inputs.reading import by_flow, by_guess, in_every_way, when_declared
from support import write

import rowmill as rm

MONEY = "decimal(18,3)"
FRENCH = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"


def lines(*values, beside="k"):
    return "v;w\n" + "".join(f"{value};{beside}\n" for value in values)


def firsts(outcome):
    return [row[0] for row in outcome[0]]


@in_every_way
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["45,38", "7"], "45.38 7"),
        (["1.234,50", "1.200", "0,125"], "1234.5 1200 0.125"),
        (["1,234.50", "1,200", "12,34,567"], "1234.5 1200 1234567"),
        (["1 234,50", "1\u00a0200", "1\u202f200,5"], "1234.5 1200 1200.5"),
        (["1'234.50", "1\u2019200"], "1234.5 1200"),
        (["$1,234.50", "-$5", "($7.25)"], "1234.5 -5 -7.25"),
        (["12,50 €", "-3 €"], "12.5 -3"),
        (["\u22129.90", "9.90-", "(9.90)", "\uff11\uff0e\uff15"], "-9.9 -9.9 -9.9 1.5"),
        (["1.234", "2.345"], "1.234 2.345"),
    ],
)
def test_a_column_settles_its_numbers(read, written, meant):
    found = read(lines(*written), {"v": MONEY})
    assert (firsts(found), found[1]) == (list(map(Decimal, meant.split())), [])


@in_every_way
@pytest.mark.parametrize(
    ("written", "beside", "meant"),
    [
        ("1.200", "1.234,50", 1200),
        ("1,200", "0.5", 1200),
        ("1,250", "0,5", 1.25),
        ("1.250", "0.5", 1.25),
    ],
)
def test_other_columns_settle_a_number(read, written, beside, meant):
    assert firsts(read(lines(written, 7, beside=beside), {"v": MONEY})) == [meant, 7]


@in_every_way
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["03/04/2024", "15/04/2024"], [date(2024, 4, 3), date(2024, 4, 15)]),
        (["3/4/2024", "4/15/2024"], [date(2024, 3, 4), date(2024, 4, 15)]),
        (["03.04.2024", "31.12.2024"], [date(2024, 4, 3), date(2024, 12, 31)]),
        (["2024/03/04", "4 Mar 2024", "04-MAR-2024", "March 4, 2024"], [date(2024, 3, 4)] * 4),
        (["4/15/2024 2:05 PM"], [datetime(2024, 4, 15, 14, 5)]),
        (["15.04.2024 08:30:01.5"], [datetime(2024, 4, 15, 8, 30, 1, 500_000)]),
    ],
)
def test_a_column_settles_its_dates(read, written, meant):
    found = read(lines(*written), {"v": "date" if type(meant[0]) is date else "timestamp"})
    assert (firsts(found), found[1]) == (meant, [])


@in_every_way
def test_a_late_date_settles_the_order(read):
    content = lines(*["03/04/2024"] * 20_000, "04/15/2024")
    assert firsts(read(content, {"v": "date"}))[0] == date(2024, 3, 4)


def test_the_dates_beside_a_column_settle_its_order():
    assert firsts(by_guess(lines("03/04/2024", beside="15/04/2024"), {})) == [date(2024, 4, 3)]


@when_declared
@pytest.mark.parametrize(
    ("kind", "written", "option"),
    [
        ("date", ["03/04/2024"], "`format`, such as %d/%m/%Y"),
        ("date", ["15/04/2024", "04/15/2024"], "`format`"),
        ("date", ["15/04/24"], "`format`"),
        ("date", ["45355"], "`format` to serial"),
        ("date", ["4 mars 2024"], "`format`"),
        (MONEY, ["1,234"], "`decimal` and `thousands`"),
        (MONEY, ["$5", "€5"], "`currency`"),
        ("integer", ["1.23457E+11"], "exponent"),
        ("timestamp", ["2024-03-04T08:30:00+02:00"], "it has a zone"),
        ("timestamptz", ["2024-03-04 08:30:00"], "it has no zone"),
        ("timestamp", ["2024-03-04 08:30:00.1234567"], "finer than a microsecond"),
    ],
)
def test_what_nothing_settles_is_rejected_with_its_cause(read, kind, written, option):
    kept, rejected = read(lines(*written), {"v": kind})
    assert (kept, [option in reason for _, reason in rejected]) == ([], [True] * len(written))


@pytest.mark.parametrize(
    ("written", "option"),
    [
        (["03/04/2024"], "%d/%m/%Y or %m/%d/%Y"),
        (["1,234"], "`decimal`"),
        (["$5", "€5"], "`currency`"),
    ],
)
def test_without_a_type_it_stays_text_with_a_word(written, option, capsys):
    assert firsts(by_guess(lines(*written), {})) == written
    assert option in capsys.readouterr().err


@pytest.mark.parametrize(
    "written",
    [
        ["555 123 456", "555 987 654"],
        ["192.168.100.200", "192.168.100.201"],
        ["1,2", "3,4", "1,2,3"],
        ["500,300,200", "600,400,300"],
        ["(1)", "(2)"],
        ["007,5", "008,5"],
        ["1.2.3", "1.10.0"],
    ],
)
def test_labels_are_not_taken_for_numbers(written):
    assert firsts(by_guess(lines(*written), {})) == written


@in_every_way
@pytest.mark.parametrize("stray", ["45,38", "0,125", "$5"])
def test_a_stray_does_not_change_how_a_column_is_read(read, stray):
    found = read(lines("1.5", "1.234", "2.5", stray), {"v": MONEY})
    assert firsts(found) == [1.5, Decimal("1.234"), 2.5]
    assert [line for line, _ in found[1]] == [5]


@pytest.mark.parametrize(
    "content",
    [
        lines("1.234", "2.345", "45,38"),
        lines("1.234", beside="0,5"),
        lines("2.125", "4,50", "3,50"),
        lines("1.250€", "12€"),
        lines("2.520", beside="1.234,50"),
        lines("1.250", "12", beside="15.03.2024"),
    ],
)
def test_numbers_that_could_be_a_thousand_times_off_are_not_read(content):
    feed, heard = watch(columns={"v": MONEY}) >> rm.WriteCsv("out.csv"), Heard()
    path = write("in/a.csv", content)
    assert "set its `decimal` and `thousands`" in failure(rm.ReadCsv(path, columns={"v": MONEY}))
    assert firsts(by_guess(content, {}))[0] == content.split()[1].split(";")[0]
    stated = {"v": rm.Column(type=MONEY, decimal=".")}
    assert firsts(by_flow(content.replace("€", ""), stated))[0] < 3
    once(feed, reporter=heard)
    assert names("done/failed") == ["a.csv"]
    assert any("`decimal`" in line for line in heard.lines)


@pytest.mark.parametrize(
    ("label", "beside"),
    [("192.168.100.200", "1.234,50"), ("555 123 456", "1 234,50"), ("1,2", "3.50")],
)
def test_labels_stay_text_beside_numbers(label, beside):
    assert firsts(by_guess(lines(label, beside=beside), {})) == [label]


@pytest.mark.parametrize("content", ['v,w\n"1,2",a\n7,b\n', lines("2-", "3")])
def test_numbers_that_might_be_labels_are_pointed_out(content, capsys):
    by_guess(content, {})
    assert "column v is read as numbers; declare it if it is text" in capsys.readouterr().err


@in_every_way
def test_labels_settle_nothing(read):
    assert firsts(read(lines("1.250", beside="192.168.100.200"), {"v": MONEY})) == [1.25]


@pytest.mark.parametrize("kind", [None, MONEY])
@pytest.mark.parametrize(
    ("usual", "few", "odd"),
    [
        ("1.250", "1.250", "1.234,5"),
        ("1,250", "1,25", "2.5"),
        ("03/04/2024", "04/15/2024", "15/04/2024"),
    ],
)
def test_where_a_value_stands_settles_nothing(kind, usual, few, odd):
    def outcome_of(values):
        columns = {"v": "date" if "/" in usual else kind} if kind else {}
        try:
            kept, rejected = by_flow(lines(*values, beside="k" * 40), columns)
        except rm.RunError as error:
            return error.cause
        return set(kept), len(rejected)

    rest = [usual] * 7000 + [few] * 50
    assert outcome_of([odd, *rest]) == outcome_of([*rest, odd])


@pytest.mark.parametrize("columns", [{}, {"v": MONEY, "w": "date"}])
def test_each_file_of_a_glob_settles_its_own(columns):
    write("1.csv", "v;w\n1.234,50;15/04/2024\n1.200;03/04/2024\n")
    write("2.csv", "v;w\n2.125;04/15/2024\n1.200;03/04/2024\n")
    found = table(rm.ReadCsv("*.csv", columns=columns))
    assert found[1::2] == [(1200, date(2024, 4, 3)), (Decimal("1.2"), date(2024, 3, 4))]


def test_other_formats_settle_their_declared_columns_too():
    sources = [
        rm.ReadJson(
            write("a.json", '[{"v": "1.234,5", "d": "15/04/2024"}]'),
            columns=(columns := {"v": MONEY, "d": "date"}),
        ),
        rm.ReadXml(
            write("a.xml", "<r><i><v>1.234,5</v><d>15/04/2024</d></i></r>"), columns=columns
        ),
        rm.ReadExcel(book([["v", "d"], ["1.234,5", "15/04/2024"]]), columns=columns),
        rm.ReadFixedWidth(
            write("a.txt", "1.234,5 15/04/2024\n"), {"v": 8, "d": 10}, columns=columns
        ),
    ]
    assert [table(each) for each in sources] == [[(1234.5, date(2024, 4, 15))]] * 4


def test_a_true_number_is_never_read_by_the_marks_of_text():
    path = book([["v", "w"], [1.234, "0,5"]])
    assert table(rm.ReadExcel(path, columns={"v": MONEY, "w": MONEY})) == [(Decimal("1.234"), 0.5)]


STATED = [
    ({"type": "decimal(9,2)", "currency": "$", "thousands": ","}, "-$1,234.50", Decimal("-1234.5")),
    ({"type": "decimal(9,2)", "currency": " kr", "decimal": ","}, "-9,90 kr", Decimal("-9.9")),
    ({"type": "date", "format": "serial"}, "45355", date(2024, 3, 4)),
    ({"type": "timestamp", "format": "serial"}, "45355.75", datetime(2024, 3, 4, 18)),
    (
        {"type": "date", "format": "%d %B %Y", "months": FRENCH.split()},
        "14 août 2024",
        date(2024, 8, 14),
    ),
]


@pytest.mark.parametrize(("options", "written", "meant"), STATED)
def test_stated_options_read_and_write(options, written, meant):
    columns = {"v": rm.Column(**options)}
    source = rm.ReadCsv(write("a.csv", lines(written)), columns=columns)
    assert table(source) == [(meant, "k")]
    run(source >> rm.WriteCsv("b.csv", delimiter=";", columns=columns))
    assert text("b.csv") == lines(written)


@pytest.mark.parametrize(("options", "written", "meant"), STATED)
def test_stated_options_take_true_cells_as_well(options, written, meant):
    path = book([["v"], [written], [meant]])
    assert table(rm.ReadExcel(path, columns={"v": rm.Column(**options)})) == [(meant,)] * 2


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ({"type": "date", "format": "%d/%m/%Y"}, "03/04/24"),
        ({"type": "date", "format": "serial"}, "45355.5"),
        ({"type": "date", "format": "serial"}, "60"),
        ({"type": "date", "format": "serial"}, "9" * 30),
        ({"type": "date", "format": "%d %B %Y", "months": FRENCH.split()}, "14 August 2024"),
        ({"type": "integer", "thousands": ","}, "0,123"),
        ({"type": "integer", "currency": "$"}, "€5"),
        ({"type": "integer", "currency": "$"}, "$"),
        ({"type": "integer", "decimal": "."}, "(-5)"),
    ],
)
def test_stated_options_reject_the_rest(options, written):
    kept, [(_, reason)] = by_flow(lines(written), {"v": rm.Column(**options)})
    assert (kept, reason.startswith(f"column v: '{written}' is not a")) == ([], True)


@pytest.mark.parametrize("seed", range(8))
def test_random_amounts_in_any_convention_are_read_exactly(seed):
    choose = random.Random(seed)
    thousands, decimal = [",.", ".,", " ,", "'."][seed % 4]
    cents = [choose.randint(-(10**size), 10**size) for size in choose.choices(range(15), k=200)]
    meant = [Decimal(each).scaleb(-2) for each in cents]
    marks = str.maketrans(",.", thousands + decimal)
    assert firsts(by_guess(lines(*(f"{n:,}".translate(marks) for n in meant)), {})) == meant


def test_schema_proposes_options_and_says_what_is_open(cli):
    write("a.csv", "sum, day, size, due\n$5.50, 4 Mar 2024, 1 200.5, 45355\n".replace(",", ";"))
    found = cli("schema a.csv").out
    assert "sum: {type: 'decimal(18,2)', decimal: ., currency: $}" in found
    assert "day: {type: date, format: '%d %b %Y'}" in found
    assert "thousands: ' '" in found
    assert "# if column due counts days" in found
    write("rowmill.yaml", "rowmill: 1\n" + found)
    assert table(rm.Read("a")) == [(5.5, date(2024, 3, 4), 1200.5, 45355)]
    write("b.csv", lines("03/04/2024"))
    assert "# b.csv, column v: nothing tells" in cli("schema b.csv").out


def test_a_proposal_for_wrapped_records_names_the_loop_that_finds_them(cli):
    write("a.json", '{"all": [{"id": 1}, {"id": 2}]}')
    assert """give --loop '$["all"][*]'""" in cli("schema a.json").out
    assert "id: integer" in cli('schema a.json --loop $["all"][*]').out
