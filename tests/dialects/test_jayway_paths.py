import pytest

from rowmill.dialects.jayway_paths import Search, compiled

BOOKS = [
    {"id": "1", "price": 10, "tags": ["a", "b"]},
    {"id": "2", "price": 20.5, "tags": [], "isbn": None},
    {"id": "x y", "price": 5},
]
SHOP = {"books": BOOKS, "most": 10, "first name": "Ann"}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("first name", ["Ann"]),
        ("$.['first name']", ["Ann"]),
        ("$['most', 'none']", [{"most": 10}]),
        ("$.books.*.price", [10, 20.5, 5]),
        ("$.books[-1].id", ["x y"]),
        ("$.books[0, 2, 9].price", [10, 5]),
        ("$.books[1:].price", [20.5, 5]),
        ("$.books[:0]", []),
        ("$.books.id", []),
        ("$..tags[0]", ["a"]),
        ("$..[?(@.price < 10)].id", ["x y"]),
        ("$.books[?(@.isbn)].id", ["2"]),
        ("$.books[?(!@.tags)].id", ["x y"]),
        ("$.books[?(@.id == 1 || (@.price>$.most && @.id != 'x y'))].id", ["1", "2"]),
        ("$.books[?(@.id =~ /X.*/i)].price", [5]),
        ("$.books[?(@.id in ['1', '2'])].price", [10, 20.5]),
        ("$.books[?(@.tags contains 'b')].id", ["1"]),
        ("$.books[?(@.tags empty true)].id", ["2"]),
        ("$.books[?(@.tags.length() > 1)].id", ["1"]),
        ("$.books[*].tags.length()", [2, 0]),
        ("$.books[0].tags.last()", ["b"]),
        ("$.books[2].keys()", ["[id, price]"]),
        ("$..price.sum()", [35.5]),
        ("$.max($.books[*].price)", [20.5]),
        ("$.books[1].tags.sum()", []),
    ],
)
def test_a_path_finds_what_jayways_library_does(path, expected):
    assert compiled(path).find(SHOP, Search(SHOP, null_leaves=False)) == expected


@pytest.mark.parametrize("path", ["$.", "$[a]", "$[?(@.a === 1)]", "$.a.append(1)"])
def test_what_is_not_understood_is_refused(path):
    with pytest.raises(ValueError, match="JSONPath"):
        compiled(path)
