import io
import zipfile

import pytest

from rowmill.connectors.excel_cells import Area, xlsx_errors, xlsx_sheet


@pytest.mark.parametrize(
    ("cells", "rows", "columns"),
    [
        (None, slice(0, None), slice(0, None)),
        ("B2", slice(1, None), slice(1, None)),
        ("B:F", slice(0, None), slice(1, 6)),
        ("z10:ab20", slice(9, 20), slice(25, 28)),
    ],
)
def test_a_range_becomes_slices(cells, rows, columns):
    assert Area.of(cells) == Area(rows, columns)


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ('<row r="3"><c r="AA3" t="e"><f>1/0</f><v>#DIV/0!</v></c></row>', [(2, 26, "#DIV/0!")]),
        ("<row/><row><c><v>1</v></c><c t='e'><v>#N/A</v></c></row>", [(1, 1, "#N/A")]),
        ('<row><c r="A1" t="e"><f>x</f></c><c r="B1"><v>5</v></c></row>', []),
        ('<row><c r="A1" t="str"><v> t="e"></v></c></row>', []),
    ],
)
def test_error_cells_are_found_however_the_sheet_is_written(sheet, expected):
    book = io.BytesIO()
    with zipfile.ZipFile(book, "w") as archive:
        archive.writestr("xl/workbook.xml", '<w xmlns:r="urn:r"><sheet name="S" r:id="1"/></w>')
        archive.writestr("xl/_rels/workbook.xml.rels", '<l><link Id="1" Target="s.xml"/></l>')
        archive.writestr("xl/s.xml", f'<sheet xmlns="urn:main">{sheet}</sheet>')
    found = xlsx_errors(xlsx_sheet(book.getvalue(), "S"))
    assert [(*rows, *columns, error) for rows, columns, error in found] == expected
