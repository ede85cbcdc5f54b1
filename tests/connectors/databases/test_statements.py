import pytest

from rowmill.connectors.databases.statements import Statement, tokens


@pytest.mark.parametrize(
    ("kind", "text", "names"),
    [
        ("postgresql", "select $a, $größe, $a, $1, a$b", ["a", "größe"]),
        ("postgresql", "select 'it''s $x', \"$y\", $a", ["a"]),
        ("postgresql", r"select '\', $a, E'\'$x'", ["a"]),
        ("postgresql", "select $$ $x $$, $tag$ $$ $y $tag$, $a", ["a"]),
        ("postgresql", "select /* /* $x */ $y */ $a -- $z\n, $b", ["a", "b"]),
        ("postgresql", "select tags[$a], 1 # $b, $c::int", ["a", "b", "c"]),
        ("mysql", r"""select '\'$x', "\"$y", `$z`, $a # $w""", ["a"]),
        ("mysql", "select 1--$a, /* /* $x */ $b -- $y", ["a", "b"]),
        ("sqlite", "select [$x], `$y`, json_extract(doc, '$.z'), $a", ["a"]),
        ("mssql", "select [a]]$x], $a", ["a"]),
        ("oracle", "select q'[it's $x]', q'!'$y!', $a from v$session", ["a"]),
        ("sqlite", "select $a /* never closed $x", ["a"]),
    ],
)
def test_names_count_only_outside_quotes_and_comments(kind, text, names):
    assert Statement(text, kind).names == names
    assert "".join(piece for _, piece in tokens(text, kind)) == text


@pytest.mark.parametrize(
    ("style", "text", "parameters"),
    [
        ("pyformat", "%(v0)s %% %(v1)s, '%%', %(v0)s", {"v0": 1, "v1": 2}),
        ("format", "%s %% %s, '%%', %s", [1, 2, 1]),
        ("qmark", "? % ?, '%', ?", [1, 2, 1]),
        ("named", ":v0 % :v1, '%', :v0", {"v0": 1, "v1": 2}),
        ("dollar", "$v0 % $v1, '%', $v0", {"v0": 1, "v1": 2}),
    ],
)
def test_each_driver_gets_its_own_marks(style, text, parameters):
    statement = Statement("$b % $a, '%', $b", "oracle")
    assert statement.bound({"a": 2, "b": 1, "unused": 3}, style) == (text, parameters)


def test_a_statement_with_no_names_is_left_as_it_is():
    assert Statement("select 5 % 2", "mysql").bound({"a": 1}, "format") == ("select 5 % 2", None)


def test_the_outermost_words_leave_out_subqueries_and_text():
    statement = Statement("select 'limit' from (select 1 limit 1) t", "sqlite")
    assert [word for word, _ in statement.outermost()] == ["SELECT", "FROM", ")", "T"]
