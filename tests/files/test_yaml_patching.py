import copy
import random
import re
import time
from datetime import UTC, date, datetime
from datetime import time as clock
from decimal import Decimal
from pathlib import Path

import pytest

from rowmill.files.yaml_patching import Moved, patched
from rowmill.files.yaml_text import parse, value_of
from rowmill.files.yaml_writing import spelt
from rowmill.model.errors import CheckError

EDITS = {
    "a value": ("a: 1  # one\nb: 2\n", "a: 10  # one\nb: 2\n"),
    "a type alone": ("a: 1\nb: 1.5\nc: 1\n", "a: true\nb: 1.50\nc: '1'\n"),
    "aligned comments": ("a: 1    # x\nb: 222  # y\n", "a: 11   # x\nb: 2    # y\n"),
    "quotes": ("a: 'x'\nb: \"x\"\nc: x\n", "a: 'it''s'\nb: \"y\"\nc: 'y: z'\n"),
    "an added option": ("a:\n    b: 1\n# end\n", "a:\n    b: 1\n    c: 2\n# end\n"),
    "a removed option": ("a: 1\n# b: 0\nb: 2  # two\nc: 3\n", "a: 1\n# b: 0\nc: 3\n"),
    "a first key after a dash": ("a:\n- b: 1\n  c: 2  # x\n", "a:\n- c: 2  # x\n"),
    "a new first key": ("a:\n- c: 2  # x\n", "a:\n- b: 1\n  c: 2  # x\n"),
    "a renamed key": ("# top\na: 1\n# x\nb: [1]  # y\n", "# top\na: 1\n# x\nc: [1]  # y\n"),
    "the order of keys": ("a: 1\n# x\nb: 2\nc: 3  # y\n", "a: 1\nc: 3  # y\n# x\nb: 2\n"),
    "within braces": ("a: { b: 1,c: 'x' }  # x\n", "a: { b: 2,c: 'y',d: [1] }  # x\n"),
    "out of braces": ("a: {b: 1, c: 2, d: 3}\n", "a: {c: 2}\n"),
    "a comma within braces": ("a: {b: x, c}\n", "a: {b: 'x, y', c: 1}\n"),
    "brackets over lines": (
        "a: [\n  x,  # 1\n  y,  # 2\n  z,\n]\n",
        "a: [\n  y,  # 2\n  x,  # 1\n  z,\n  w,\n]\n",
    ),
    "no value": ("a:\n  - unique:  # x\n  - b:\n", "a:\n  - unique: [id]  # x\n  - b:\n"),
    "a scalar into a mapping": ("a:\n- limit: 5  # x\n", "a:\n- limit: {count: 5, skip: 1}  # x\n"),
    "a mapping into a scalar": ("a:  # x\n  b: 1\nc: 2\n", "a: 5  # x\nc: 2\n"),
    "a first step": ("flow: []  # x\nb: 1\n", "flow:  # x\n  - read: {path: a}\nb: 1\n"),
    "the last step": ("flow:\n  - read: a\n\nb: 1\n", "flow: []\n\nb: 1\n"),
    "the file's indents": (
        "a:\n    b:\n    - 1\n",
        "a:\n    b:\n    - 1\nc:\n    d:\n    - e: [1]\n",
    ),
    "blank lines between items": ("a:\n- 1\n\n- 2\n", "a:\n- 0\n\n- 1\n\n- 2\n\n- 3\n"),
    "a heading": ("a:\n- 1\n\n# Part\n\n- 2\n\n- 3\n", "a:\n- 1\n\n# Part\n\n- 3\n"),
    "a literal": ("a: |  # x\n     p\n     q\n\nb: 1\n", "a: |  # x\n     p\n     r\n\nb: 1\n"),
    "a folded text": ("a: >-\n  one two\n  three\n", "a: >-\n  one two\n  four\n"),
    "spaces that end a literal": ("a:\n- |\n  p\n    \n- 1\n", "a:\n- |\n  p\n    \n"),
    "a splice that would swallow a comment": (
        "a:  # x\n  b: |\n    p\n  c: 1\n\n    # z\n  d: 2\ne: 3  # y\n",
        'a:  # x\n  b: "p\\n"\n  d: 2\ne: 3  # y\n',
    ),
    "kept blank lines": ("a: |+\n  p\n\nb: 1\n", "a: |+\n  p\n\nc: 2\nb: 1\n"),
    "a line into lines": ("a: p  # x\nb: 1\n", "a: |-  # x\n  p\n  q\nb: 1\n"),
    "lines above a comment": ("a: p\n    # x\nb: 1\n", 'a: "p\\nq"\n    # x\nb: 1\n'),
    "an anchored value": ("a: &x {b: 1}\nc: *x  # y\n", "a: &x {b: 2}\nc: {b: 1}  # y\n"),
    "an alias": ("a: &x {b: 1}\nc: *x\nd: *x\n", "a: &x {b: 1}\nc: {b: 2}\nd: *x\n"),
    "an anchor and its alias": ("a: &x 1\nb: [*x]\n", "a: &x 2\nb: [*x]\n"),
    "a removed anchor": ("a: &x 1\nb: [*x]\n", "b: [1]\n"),
    "a merged value": (
        "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n",
        "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n  b: 3\n",
    ),
    "the source of a merge": (
        "a: &x {b: 1}\nd: {<<: *x, e: 1}\n",
        "a: &x {b: 2}\nd: {<<: *x, e: 1, b: 1}\n",
    ),
    "a removed merged key": (
        "a: &x {b: 1, c: 2}\nd:\n  <<: *x\n  e: 3  # y\n",
        "a: &x {b: 1, c: 2}\nd:\n  c: 2\n  e: 3  # y\n",
    ),
    "an explicit key": ("a:  # x\n  ? b\n  : 1\nc: 2  # y\n", "a: {b: 2}  # x\nc: 2  # y\n"),
    "a pair in brackets": ("a: [b: 1, c]  # x\n", "a: [{b: 2}, c]  # x\n"),
    "JSON": ('{"a": "x", "b": [1]}\n', '{"a": "y", "b": [1, 2]}\n'),
    "document marks": ("%YAML 1.2\n---\na: 1\n...\n", "%YAML 1.2\n---\na: 1\nb: 2\n...\n"),
    "only comments": ("# x\n", "# x\na: 1\n"),
    "nothing": ("", "a: 1\n"),
    "Windows": ("\ufeffa: 1\r\nb: |\r\n  p\r\n", "\ufeffa: 2\r\nb: |\r\n  p\r\nc: 3\r\n"),
    "mixed line ends": ("a: 1\r\nb: 2\nc: 3\r\n", "a: 1\r\nb: 2\nc: 4\r\nd: 5\r\n"),
    "no final newline": ("a: 1  # x", "a: 1  # x\nb: 2"),
    "wide characters": ("a: 😀é  # x\nb: 1\n", "a: 😀é  # x\nb: 2\n"),
}

FLOW = """\
# What the file is for.
rowmill: 1
params: {day: 2024-02-29, rate: 1.50}   # of the run

flow:
  # step 0 above
  - read_csv: &source   # step 0 beside
      path: "in.csv"
      types: {id: int, 'name': text}
      # step 0 below

  # step 1 above
  - unique:             # step 1 beside

  # step 2 above
  - sql: |              # step 2 beside
      select *
      from rows  # no comment

  # step 3 above
  - read_csv:
      <<: *source       # step 3 beside
      skip: 1
    name: again

  # step 4 above
  - select: [
      a,                # step 4 beside
      b,
    ]

  # step 5 above
  - {limit: 5, like: *source}  # step 5 beside

  # step 6 above
  - map:
      columns:
      - - 1
        - 2
      - note: >-
          folded over
          two lines
      -
        plain: over
          two lines     # step 6 beside
# The end.
"""
SCALARS = [
    *(None, True, 0, -7, 1.5, float("inf"), Decimal("1.50"), Decimal(3), Decimal("0.0000001")),
    *(date(2024, 2, 29), datetime(2024, 2, 29, 1, 2, 3), datetime(2024, 1, 1, tzinfo=UTC)),
    *(clock(1, 2), b"\0\xff" * 60, b"", "", " ", "word", "007", "1", "null", "<<", "a, b", "a: b"),
    *("# x", "it's", '"', "\\", "*x", "- x", "p\nq", "p\nq\n", "p\n\n", " p\nq", "\t", "é😀"),
]


def read(text):
    return value_of(text.removeprefix("\ufeff"))


def exactly(value):
    """With types, the order of keys, and no sharing."""
    if isinstance(value, dict):
        return "mapping", [(exactly(key), exactly(item)) for key, item in value.items()]
    if isinstance(value, list):
        return [exactly(item) for item in value]
    return f"{value:f}" if isinstance(value, Decimal) else repr(value)


def any_value(dice, depth=0):
    kind = dice.random() + depth / 6
    if kind < 0.2:
        return [any_value(dice, depth + 1) for _ in range(dice.randrange(3))]
    if kind < 0.4:
        return {dice.choice("klmn"): any_value(dice, depth + 1) for _ in range(dice.randrange(3))}
    return dice.choice(SCALARS)


def edit(dice, holder):
    """One change at some depth."""
    entries = [*holder.items()] if isinstance(holder, dict) else [*enumerate(holder)]
    inner = [value for _, value in entries if isinstance(value, dict | list)]
    if inner and dice.random() < 0.7:
        return edit(dice, dice.choice(inner))
    action = dice.choice(["add", "set", "remove", "move", "rename"]) if entries else "add"
    at, name = dice.randrange(len(entries) or 1), dice.choice(["new", "a b", "a: b", "1", 2, "<<"])
    key, value = (name, None) if action == "add" else entries.pop(at)
    if action != "remove":
        entries.insert(
            dice.randint(0, len(entries)) if action in ("add", "move") else at,
            (
                name if action == "rename" else key,
                any_value(dice) if action in ("add", "set") else value,
            ),
        )
    holder.clear()
    if isinstance(holder, dict):
        return holder.update(entries)
    return holder.extend(value for _, value in entries)


@pytest.mark.parametrize(("old", "new"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_nothing_else(old, new):
    assert patched(old, read(new)) == new
    assert patched(new, read(new)) == new


def test_comments_go_with_steps_that_move_and_change():
    old = "flow:\n  # one\n  - a: 1\n\n  # two\n  - b: 2  # too\n\n  # three\n  - c: 3\n# end\n"
    steps = [Moved(1, {"b": 20, "name": "x"}), {"c": [3]}, Moved(0, {"z": 1}), Moved(0, {"a": 1})]
    assert patched(old, {"flow": steps}) == (
        "flow:\n  # two\n  - b: 20  # too\n    name: x\n\n  - c: [3]\n\n"
        "  # one\n  - z: 1\n\n  - a: 1\n# end\n"
    )


def test_of_two_equal_steps_the_named_one_stays():
    old = "flow:\n  - a: 1  # one\n  - a: 1  # two\n"
    assert patched(old, {"flow": [Moved(1, {"a": 1})]}) == "flow:\n  - a: 1  # two\n"


def test_without_origins_a_changed_item_is_known_by_its_likeness():
    old = "flow:\n  - a: 1  # one\n  - b: {c: 1, d: 2}  # two\n"
    new = "flow:\n  - b: {c: 1, d: 3}  # two\n"
    assert patched(old, read(new)) == new


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_read_back_and_spare_the_comments_of_other_steps(seed):
    dice, original = random.Random(seed), read(FLOW)
    for _ in range(20):
        content = copy.deepcopy(original)
        steps = content["flow"] = [Moved(*each) for each in enumerate(content["flow"])]
        edit(dice, changed := dice.choice(steps))
        steps.insert(dice.randrange(7), steps.pop(dice.randrange(7)))
        steps.insert(dice.randrange(7), {"new": any_value(dice)})
        del steps[dice.randrange(8)]
        text = patched(FLOW, content)
        assert exactly(read(text)) == exactly(content)
        assert text.startswith(FLOW[: FLOW.index("  # step 0")])
        assert text.endswith("# The end.\n")
        spared = [step.origin for step in steps if isinstance(step, Moved) and step is not changed]
        # The comment beside a << goes when that must be written out.
        comments = r"# step (?!3 beside)(\d) (\w+)"
        had, has = re.findall(comments, FLOW), re.findall(comments, text)
        assert [each for each in has if int(each[0]) in spared] == [
            each for origin in spared for each in had if int(each[0]) == origin
        ]


@pytest.mark.parametrize("seed", range(4))
def test_edit_upon_edit_reads_back(seed):
    dice = random.Random(seed)
    for text in [FLOW, *dice.sample([old for old, _ in EDITS.values()], 8)]:
        for _ in range(8):
            edit(dice, content := read(text) or {})
            text = patched(text, content)
            assert exactly(read(text)) == exactly(content)


def test_a_long_flow_is_patched_at_once():
    step = "  # Step {0}\n  - write_csv:\n      path: {0}.csv\n      columns: [a, b]\n"
    old = "flow:\n" + "".join(map(step.format, range(100)))
    new = old.replace("path: 50.csv", "path: other.csv")
    content, started = read(new), time.process_time()
    assert patched(old, content) == new
    assert time.process_time() - started < 2


def test_text_that_is_no_yaml_is_not_overwritten():
    with pytest.raises(CheckError, match="never closed"):
        patched("a: [1\n", {"a": 1})


@pytest.mark.parametrize("scalar", SCALARS, ids=range(len(SCALARS)))
def test_a_scalar_is_spelt_on_one_line_and_read_back(scalar):
    assert "\n" not in spelt(scalar)
    assert exactly(value_of(spelt(scalar))) == exactly(scalar)


def test_text_is_parsed_as_a_file_is_read():
    assert parse("rowmill: 1\na: 2\n", Path("x.yaml")).where(["a"]).startswith("x.yaml")
    with pytest.raises(CheckError, match="must start with"):
        parse("a: 2\n", Path("x.yaml"))


def test_a_fault_in_a_snippet_names_no_file():
    with pytest.raises(CheckError) as caught:
        value_of("{a: 1, a: 2}")
    assert str(caught.value) == "'a' is given twice"
