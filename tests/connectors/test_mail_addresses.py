import pytest

from rowmill.connectors.mail_addresses import Unsendable, mailboxes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" a@x.org ,b@x.org; ", [("", "a@x.org"), ("", "b@x.org")]),
        ("<a@x.org>", [("", "a@x.org")]),
        ("o'neil+tag@localhost", [("", "o'neil+tag@localhost")]),
        ('"Sales, \\"EU\\" <1>" <a@x.org>', [('Sales, "EU" <1>', "a@x.org")]),
        ("a@x.org, Sales, EU <b@x.org>", [("", "a@x.org"), ("Sales, EU", "b@x.org")]),
        ("One <a@x.org>, Two <b@x.org>", [("One", "a@x.org"), ("Two", "b@x.org")]),
        ("a@x.org <a@x.org>", [("a@x.org", "a@x.org")]),
        ("zoë@straße.example", [("", "zoë@xn--strae-oqa.example")]),
    ],
)
def test_a_list_is_taken_apart(text, expected):
    assert [(each.name, each.address) for each in mailboxes(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        *["a", "a@", "@x.org", "a@@x.org", "a b@x.org", "a..b@x.org", "a@x..org", "a@-x.org"],
        *["a@x.org b@x.org", "a@x.org\nBcc: b@x.org", "a@x.org>", "Name <a@x.org", "Name <>"],
        *["<a@x.org> b@x.org", "a@x.org, b", "a@☃☃..org", "a" * 300 + "@x.org"],
        "a@x.org b@x.org <c@x.org>",
    ],
)
def test_what_is_not_plainly_an_address_is_refused(text):
    with pytest.raises(Unsendable, match="is not a mail address"):
        mailboxes(text)
