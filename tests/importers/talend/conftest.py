import pytest
from talend_databases import Shop


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def each_shop(request):
    return Shop(request.getfixturevalue(request.param))


@pytest.fixture
def shop(sqlite):
    return Shop(sqlite)
