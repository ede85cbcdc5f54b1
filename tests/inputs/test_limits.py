"""Input past a limit is refused with a message, and large or odd input within it is read."""

import gzip
import struct
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from connectors.file_support import failure, outcome, run, table
from support import write

import rowmill as rm
from rowmill.connectors import file_source

ODS_NAMESPACES = " ".join(
    [
        'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"',
        *(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        ),
    ]
)
ONE = 'office:value-type="float" office:value="1"'
ERROR = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
TOO_SPARSE = "past the limit of 50,000,000 cells for a sheet that is mostly empty"


def nested_json(depth):
    return '{"a":' + "[" * depth + "]" * depth + "}"


def nested_xml(depth):
    return "<a>" * depth + "x" + "</a>" * depth


def xlsx(**cells):
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet("S")
        for address, value in cells.items():
            sheet.write(address, value, book.add_format({"bold": True}))
    return "a.xlsx"


def ods(*rows):
    with zipfile.ZipFile("a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<table:table table:name="S">{"".join(rows)}</table:table>'
        archive.writestr("content.xml", f"<content {ODS_NAMESPACES}>{sheet}</content>")
    return "a.ods"


def row(*cells, times=1):
    return (
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'
    )


def cell(value="", text="", times=1):
    start = f'<table:table-cell {value} table:number-columns-repeated="{times}">'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


@pytest.fixture
def small_allowance(monkeypatch):
    monkeypatch.setattr(file_source, "ALWAYS_UNPACKED", 4 << 20)


@pytest.mark.parametrize("loop", [None, "$.a"])
def test_json_that_is_nested_too_deeply_is_refused(loop):
    cause = failure(rm.ReadJson(write("a.json", nested_json(1_000_000)), loop=loop))
    assert cause == "a.json: the JSON is nested deeper than the limit of about 1,000 levels"


def test_a_line_that_is_nested_too_deeply_is_rejected_alone():
    lines = f"{nested_json(500)}\n{nested_json(1_000_000)}"
    [_], [(line, reason)] = outcome(rm.ReadJson(write("a.jsonl", lines)))
    assert line == 2
    assert reason.startswith("the JSON is nested deeper than the limit")


def test_extract_json_rejects_what_is_nested_too_deeply():
    documents = rm.Rows(doc=[nested_json(500), nested_json(1_000_000)])
    kept, rejected = outcome(documents >> rm.ExtractJson("doc", {"a": "$.a"}))
    assert (len(kept), len(rejected)) == (1, 1)


def test_a_search_of_all_descendants_has_a_lower_limit():
    assert "limit of 100 levels" in failure(
        rm.ReadJson(write("a.json", nested_json(101)), loop="$..a")
    )


def test_xml_is_read_up_to_its_limit_of_depth():
    assert table(rm.ReadXml(write("a.xml", nested_xml(2048)))) == [("x",)]
    cause = failure(rm.ReadXml(write("a.xml", nested_xml(2049))))
    assert cause == "a.xml, line 1: elements nest deeper than the limit of 2048 levels"


def test_a_long_xml_text_is_read():
    [(value,)] = table(rm.ReadXml(write("a.xml", f"<a><b>{'x' * 11_000_000}</b></a>")))
    assert len(value) == 11_000_000


def test_entities_expand_only_so_far():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(8))
    document = f'<!DOCTYPE a [<!ENTITY e0 "x">{levels}]><a><b>&e%d;</b></a>'
    assert table(rm.ReadXml(write("a.xml", document % 2))) == [("x" * 100,)]
    cause = failure(rm.ReadXml(write("a.xml", document % 8)))
    assert cause == "a.xml, line 1: entities expand past the limit of 5 times the document's size"


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY e SYSTEM "{text}">]', 'SYSTEM "{dtd}"', '[<!ENTITY % p SYSTEM "{dtd}"> %p;]'],
)
def test_no_external_entity_is_loaded(doctype):
    text, dtd = write("e.txt", "outside"), write("e.dtd", '<!ENTITY e "outside">')
    doctype = doctype.format(text=text.resolve().as_uri(), dtd=dtd.resolve().as_uri())
    cause = failure(rm.ReadXml(write("a.xml", f"<!DOCTYPE a {doctype}><a><b>&e;</b></a>")))
    assert "no external entity or DTD is loaded" in cause


@pytest.mark.parametrize(
    ("size", "limit"), [(1000, 256 << 20), (5 << 20, 1000 << 20), (1 << 30, 4 << 30)]
)
def test_a_larger_file_may_unpack_to_more(size, limit):
    assert file_source.unpacked_limit(size) == limit


@pytest.mark.usefixtures("small_allowance")
@pytest.mark.parametrize("reader", [rm.ReadJson, rm.ReadXml, rm.ReadExcel, rm.ReadParquet])
def test_a_packed_file_that_is_read_whole_expands_only_so_far(reader):
    cause = failure(reader(write("a.gz", gzip.compress(b" " * (5 << 20)))))
    assert cause.startswith("a.gz unpacks to more than 4 MB, the limit")


@pytest.mark.usefixtures("small_allowance")
@pytest.mark.parametrize("stated", [5 << 20, 10])
def test_a_workbook_expands_only_so_far_whatever_size_it_states(stated):
    with zipfile.ZipFile(xlsx(A1="n"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", b" " * (5 << 20))
    data = Path("a.xlsx").read_bytes()
    write("a.xlsx", data.replace(struct.pack("<I", 5 << 20), struct.pack("<I", stated)))
    assert failure(rm.ReadExcel("a.xlsx")).startswith("a.xlsx unpacks to more than 4 MB, the limit")


def test_a_stray_value_in_the_last_cell_is_refused():
    assert failure(rm.ReadExcel(xlsx(A1="n", A2=1, XFD1048576=1))) == (
        f"a.xlsx, sheet S: its values reach row 1,048,576 and column 16,384, {TOO_SPARSE}; "
        "delete the stray cells"
    )


@pytest.mark.parametrize(
    "rows",
    [
        [row(cell(ONE)), row(cell(), times=1_048_574), row(cell(times=16_383), cell(ONE))],
        [row(cell(ONE, times=90), times=1_000_000)],
    ],
    ids=["stray", "repeated"],
)
def test_a_small_ods_file_cannot_make_a_vast_sheet(rows):
    assert TOO_SPARSE in failure(rm.ReadExcel(ods(*rows)))


def test_cells_that_have_only_a_style_do_not_count():
    assert table(rm.ReadExcel(xlsx(A1="n", A2=1, XFD1048576=None))) == [(1,)]
    styled = ods(row(cell(ONE), cell(times=16_383)), row(cell(times=16_384), times=1_048_575))
    assert table(rm.ReadExcel(styled, header=False)) == [(1,)]


def test_an_error_cell_of_an_ods_file_is_not_null():
    rows = [row(cell(times=3)), row(cell(), cell(ONE), cell(ERROR, "#N/A", times=2), times=2)]
    source = rm.ReadExcel(ods(*rows), header=False)
    assert table(source) == [(None, 1, "#N/A", "#N/A")] * 2


@pytest.mark.parametrize(
    ("kind", "writer", "reader"),
    [
        ("json", rm.WriteJson, rm.ReadJson),
        ("jsonl.gz", rm.WriteJson, rm.ReadJson),
        ("xml", rm.WriteXml, rm.ReadXml),
    ],
)
def test_an_empty_text_file_among_others_has_no_rows(kind, writer, reader):
    write(f"a.{kind}", "")
    run(rm.Rows(n=[1]) >> writer(f"b.{kind}"))
    assert table(reader(f"*.{kind}")) == [(1,)]


@pytest.mark.parametrize("reader", [rm.ReadExcel, rm.ReadParquet])
def test_an_empty_file_of_a_format_that_is_never_empty_is_refused(reader):
    assert failure(reader(write("a", ""))).endswith(": the file is empty")
