import pytest

from rowmill.dialects.talend_responses import talend_response

# What CXF 3.4 with Jettison 1.4 and dom4j 2.1 gives.
MAPPED = [
    (
        '{"b":[1.50,2e3,true,null,""],"d":{},"e":[]}',
        True,
        "<root><b>1.5</b><b>2000.0</b><b>true</b><b/><b></b><d/></root>",
    ),
    (
        '[{"a":1},{"a":"<&"}]',
        True,
        "<root><root><a>1</a></root><root><a>&lt;&amp;</a></root></root>",
    ),
    ("[]", True, "<root/>"),
    ('{"a":{"@x":"1","$":"t"}}', True, '<root><a x="1">t</a></root>'),
    ('{"c":0.00001,"d":12345678.90}', True, "<root><c>1.0E-5</c><d>1.23456789E7</d></root>"),
    ('{"a":[[1,2],[3]]}', False, "<a><a>1</a><a>2</a><a>3</a></a>"),
    ('{"a":12345678901234567890,"b":1}', False, "<a>1.2345678901234567E19</a>"),
]


@pytest.mark.parametrize(("body", "wraps", "document"), MAPPED)
def test_json_becomes_the_xml_that_jettison_makes(body, wraps, document):
    assert talend_response(body, wraps).partition("\n")[2] == document


def test_xml_is_kept_whatever_encoding_it_declares():
    body = "<?xml version='1.0' encoding='latin1'?><a b='é'/>"
    assert talend_response(body, True) == '<?xml version="1.0" encoding="UTF-8"?>\n<a b="é"/>'


@pytest.mark.parametrize(("body", "wraps"), [('{"a b":1}', True), ("[1]", False), ("<a>", True)])
def test_what_makes_no_document_fails(body, wraps):
    with pytest.raises(ValueError, match="makes no XML document"):
        talend_response(body, wraps)
