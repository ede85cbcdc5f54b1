import pytest

from rowmill.connectors.databases.scripts import split


@pytest.mark.parametrize(
    ("kind", "statement"),
    [
        ("sqlite", "select ';', \";\", [;], `;` /* ; */ -- ;\n"),
        ("sqlite", "create trigger a after insert on t begin select case when 1 then 2 end; end"),
        ("sqlite", "create temp trigger a after insert on t begin select new.end; select 1; end"),
        ("sqlite", "create table event (begin text)"),
        ("sqlite", "create view event as select case when 1 then 2 end"),
        ("postgresql", "do $x$ begin perform 1; end $x$"),
        ("postgresql", "create function f() returns int begin atomic select 1; select 2; end"),
        ("postgresql", "create rule r as on insert to t do (select 1; select 2)"),
        ("postgresql", "select E'\\';', '\\'"),
        ("mysql", "select '\\';' # ;\n"),
        ("mysql", "/*!40101 set names utf8 */"),
        ("mysql", "create procedure p() begin if 1 then select 1; end if; select 2; end"),
        ("mysql", "create procedure p() begin case when 1 then select 1; end case; begin end; end"),
    ],
)
def test_only_a_semicolon_between_statements_splits_them(kind, statement):
    found = split(f";{statement};;\n\nselect 9 -- done", kind)
    assert list(found) == [(1, statement), (3 + statement.count("\n"), "select 9 -- done")]
