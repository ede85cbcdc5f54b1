import pytest
from kettle_files import grid, step

from rowmill.importers.kettle.draft import TRANSLATORS, Translator
from rowmill.importers.kettle.fields import UNKNOWN


@pytest.fixture(autouse=True)
def _in_english(monkeypatch):
    monkeypatch.setenv("PENTAHO_DI_JAVA_OPTIONS", "-Duser.language=en")
    monkeypatch.setenv("HOP_OPTIONS", "-Duser.language=en")


def _forget(draft):
    draft.fields = UNKNOWN


@pytest.fixture(params=["known types", "as after a query"])
def source(request, monkeypatch):
    """Gives the steps for a grid's rows, whose fields the next step knows or does not."""
    monkeypatch.setitem(TRANSLATORS, "Query", Translator(_forget, row_by_row=True))
    after = [step("Query")] * (request.param != "known types")
    return lambda columns, *lines: [grid(columns, *lines), *after]
