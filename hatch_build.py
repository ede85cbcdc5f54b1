"""Puts the web page, which Node.js builds from ui/, into the wheel and the source distribution.

A wheel goes without the page if it must, so that pip installs the rest where there is no Node.js.
A source distribution never does, so a release cannot lack it.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PAGE = "src/rowmill/web/page"
_SECONDS = 300


class PageHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        if version == "editable":  # It serves the page that `make page` builds.
            return
        try:
            page = self._page()
        except (OSError, subprocess.SubprocessError) as error:
            cause = f"the web page was not built, which takes Node.js 20.19 or later: {error}"
            if self.target_name == "sdist":
                raise SystemExit(cause) from None
            self.app.display_warning(f"{cause}\nAll of rowmill will work but `rowmill ui`.")
            return
        place = PAGE if self.target_name == "sdist" else PAGE.removeprefix("src/")
        build_data["force_include"][str(page)] = place

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def _page(self) -> Path:
        root, scratch = Path(self.root), Path(self.scratch.name)
        if (root / "PKG-INFO").exists() and (root / PAGE).exists():
            return root / PAGE  # A source distribution carries it.
        if not (npm := shutil.which("npm")):
            raise FileNotFoundError("npm is not on the PATH")
        # In a copy, because `npm ci` empties node_modules, which something else may be using.
        shutil.copytree(root / "ui", scratch / "ui", ignore=shutil.ignore_patterns("node_modules"))
        for command in (["ci", "--include=dev", "--fetch-retries=0"], ["run", "build"]):
            subprocess.run([npm, *command], cwd=scratch / "ui", check=True, timeout=_SECONDS)
        return scratch / PAGE
