"""Building where Node.js is absent or fails. `.ci/run` tries a wheel that has the page."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def checkout():
    """The real build settings around a package of one module, with a page of some earlier day."""
    for name in ["pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore"]:
        shutil.copy(ROOT / name, name)
    for folder in ["src/rowmill/web/page", "ui", "bin"]:
        Path(folder).mkdir(parents=True)
    Path("src/rowmill/__init__.py").touch()
    Path("src/rowmill/web/page/index.html").touch()


def build(target):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target]
    only_bin = {"PATH": str(Path("bin").absolute())}
    return subprocess.run(command, env=only_bin, capture_output=True, text=True)


def packed():
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        return [name for name in wheel.namelist() if name.startswith("rowmill/")]


@pytest.mark.parametrize("npm", [None, "#!/bin/sh\nexit 1"], ids=["no npm", "npm fails"])
def test_a_wheel_is_built_without_the_page_and_says_so(npm):
    if npm:
        Path("bin/npm").write_text(npm)
        Path("bin/npm").chmod(0o755)
    assert "the web page was not built" in build("wheel").stderr
    assert packed() == ["rowmill/__init__.py"]


def test_a_source_distribution_is_not_built_without_the_page():
    built = build("sdist")
    assert built.returncode == 1
    assert "the web page was not built" in built.stderr
    assert not [*Path().glob("dist/*")]


def test_a_wheel_takes_the_page_that_a_source_distribution_carries():
    Path("PKG-INFO").write_text("Metadata-Version: 2.4\nName: rowmill\nVersion: 1\n")
    assert "not built" not in build("wheel").stderr
    assert "rowmill/web/page/index.html" in packed()


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (ROOT / "ui/package-lock.json").read_text()
