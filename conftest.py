from pathlib import Path

import pytest
import trustme

import rowmill
from rowmill.model import functions
from rowmill.model.step import STEPS
from rowmill.testing import show

SERVERS = {each.stem for each in (Path(__file__).parent / "tests/servers").glob("*.py")}
pytest_plugins = [f"servers.{name}" for name in ["processes", *sorted(SERVERS - {"processes"})]]


def pytest_make_parametrize_id(val, argname):
    """Bytes, such as an archive's, may hold the time; but all workers must name a test alike."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def trusting_no_public_authority():
    """No test asks a public host, and PyMySQL would parse all their authorities at each login."""
    with trustme.CA().cert_pem.tempfile() as unrelated, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", unrelated)
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, tmp_path_factory, monkeypatch, doctest_namespace):
    """Every test and every example runs in a folder of its own, with rowmill's names at hand."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(
        "ROWMILL_STATE", str(tmp_path_factory.getbasetemp() / "state" / tmp_path.name)
    )
    doctest_namespace.update({name: getattr(rowmill, name) for name in rowmill.__all__})
    doctest_namespace.update(Path=Path, show=show, rm=rowmill)


@pytest.fixture(autouse=True)
def forgetting_what_is_registered():
    """A function or a step that one test registers is unknown to the next."""
    before = [(functions.REGISTERED, dict(functions.REGISTERED)), (STEPS.data, dict(STEPS))]
    yield
    for known, was in before:
        known.clear()
        known.update(was)
