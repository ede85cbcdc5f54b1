import json
import runpy

import pytest

import rowmill as rm
from rowmill.steps import python
from rowmill.steps.python_source import keys_named


def loaded(tmp_path, source):
    (path := tmp_path / "function.py").write_text(source)
    return runpy.run_path(str(path), {"json": json})["f"]


NARROW = [
    ("f = lambda row: {'x': row['a']}", {"a"}),
    ("f = lambda r: r if r.get('b', 0) else None", {"b"}),
    ("f = lambda row: {**row, 'c': 'new', 'x': row['a']}", {"a"}),
    ("f = lambda row: row | {'x': 1 // row['a']}", {"a"}),
    ("def f(row):\n row['x'] = row['a']\n del row['b']\n return row", {"a", "b", "x"}),
    ("def f(row):\n for row['x'] in range(row['a']):\n  yield row", {"a", "x"}),
    ("def f(row):\n if row['a']:\n  row['c'] = 'set'\n return row", {"a", "c"}),
    ("def f(row):\n row['a'] = row['a'] == 1\n return row", {"a"}),
    ("class C:\n def f(__row):\n  return {'x': __row['a']}\nf = C.f", {"a"}),
]
WIDE = [
    "f = lambda row: {'x': len(row)}",
    "f = lambda row: {'x': len(json.dumps(row))}",
    "f = lambda row: {'x': row['ab'[0]]}",
    "f = lambda row: {'c': 'lost', **row}",
    "f = lambda row: {'c': 'lost'} | row",
    "f = lambda row: {'x': len({**row})}",
    "f = lambda row: {'x': 1 if row else 0}",
    "f = lambda row: {'x': eval('row[\"a\"]')}",
    "f = lambda row: {'x': (lambda get: get('a'))(row.get)}",
    "f = lambda *rows: {'x': rows[0]['a']}",
    "g, f = lambda row: {}, lambda row: {'x': row['a']}",
    "def f(row):\n def g():\n  return row\n return {'x': g()['a']}",
    "def f(row):\n same = row\n return {'x': same['a']}",
    "def f(row):\n return {'x': len(locals()['row'])}",
]


@pytest.mark.parametrize(("source", "keys"), [*NARROW, *((each, None) for each in WIDE)])
def test_a_function_gets_the_columns_that_it_can_see(tmp_path, monkeypatch, source, keys):
    function = loaded(tmp_path, source)
    assert keys_named(function, may_give_back=True) == keys

    def outcome():
        rows = rm.Rows(a=[2, 0, 1], b=[1.5, None, 0.0], c=["p", "q", None])
        made = rows >> rm.PythonRows(function, adds={"x": "integer"})
        both = made >> rm.Union(made.rejects >> rm.Select("a", "c", "reason"))
        return rm.to_arrow(both).to_pylist()

    narrow = outcome()
    monkeypatch.setattr(python, "keys_named", lambda function, may_give_back: None)
    assert narrow == outcome()


def test_a_row_that_is_given_back_is_whole_unless_columns_are_inherited(tmp_path):
    assert keys_named(loaded(tmp_path, "f = lambda row: row"), may_give_back=False) is None


def test_a_source_that_has_changed_is_not_believed(tmp_path):
    function = loaded(tmp_path, "f = lambda row: {'x': row['a']}")
    (tmp_path / "function.py").write_text("f = lambda row: {'x': row['b']}")
    assert keys_named(function, may_give_back=True) is None
