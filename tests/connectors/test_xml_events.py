import pytest
from support import rows, write

import rowmill as rm
from rowmill.connectors.xml_events import ReadXmlEvents


@pytest.mark.parametrize("encoding", ["utf-8", "shift_jis"])
def test_a_text_is_one_event_however_the_file_is_cut(encoding):
    text = "日本語" * 20
    path = write("a.xml", f"<a>\n  <b>{text}<![CDATA[<]]></b></a>".encode(encoding))
    found = rows(ReadXmlEvents(path, encoding=encoding) >> rm.Filter("level = 2"), batch_rows=1)
    assert [(row["event"], row["value"], row["line"]) for row in found] == [
        ("start_element", None, 2),
        ("characters", f"{text}<", 2),
        ("end_element", None, 2),
    ]
    assert found[0]["position"] == 3


def test_a_broken_file_fails_with_its_name_and_line():
    with pytest.raises(rm.RunError, match=r"a\.xml: mismatched tag: line 2"):
        rows(ReadXmlEvents(write("a.xml", "<a>\n</b>")))
