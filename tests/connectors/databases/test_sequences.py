import pytest
from servers.databases import execute
from steps.outcomes import body, refusal

import rowmill as rm
from rowmill.connectors.databases.sequences import NextValue


@pytest.mark.parametrize("kind", ["duck", "postgres", "mariadb"])
def test_each_run_draws_new_numbers_and_a_preview_none(kind, request):
    url = request.getfixturevalue(kind)
    execute(url, "create sequence ids start with 7")
    numbered = rm.Generate(2) >> NextValue(url, "ids", "id")
    assert body(numbered) == [(1, None), (2, None)]
    for _ in range(2):
        rm.run(numbered >> rm.WriteDatabase(url, "t", create=True))
    assert body(rm.ReadDatabase(url, "select id from t order by id")) == [(7,), (8,), (9,), (10,)]


def test_sqlite_has_no_sequences(sqlite):
    assert "which has no sequences" in refusal(rm.Generate(1) >> NextValue(sqlite, "ids", "id"))
