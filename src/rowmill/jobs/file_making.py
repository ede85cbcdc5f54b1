"""Tasks that make a folder or a small file."""

from dataclasses import KW_ONLY
from typing import Literal

from rowmill.connectors.staging import StagedFiles
from rowmill.jobs import file_choice
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import Place, Places
from rowmill.jobs.file_search import OnFiles
from rowmill.jobs.task import task
from rowmill.model.errors import RunError
from rowmill.model.options import Encoding, Prose


@task
class MakeFolder(OnFiles):
    """Make folders, with those above them. One that exists stays as it is.

    >>> _ = run(MakeFolder("out/2026"))
    >>> Path("out/2026").is_dir()
    True
    """

    path: Places
    """A folder, or a list of them."""

    def run(self, context: TaskContext) -> None:
        file_choice.make_folders(self.places(self.path), context.run)


@task
class WriteFile(OnFiles):
    """Write a text to a file, such as a marker for another job. Missing folders are made.

    >>> _ = run(WriteFile("out/done.txt", "3 rows"))
    >>> Path("out/done.txt").read_text()
    '3 rows'
    """

    path: Place
    """The file."""
    text: Prose = ""
    """What it is to hold. No line end is added."""
    _: KW_ONLY
    encoding: Encoding = "utf-8"
    """Any text encoding that Python has."""
    existing: Literal["replace", "append", "skip", "fail"] = "replace"
    """What happens if the file exists already."""

    def run(self, context: TaskContext) -> None:
        run, path, keeps = context.run, self.place(self.path), self.existing in ("skip", "fail")
        if file_choice.occupant(path, "fail" if keeps else "replace", run) and keeps:
            if self.existing == "fail":
                raise file_choice.exists_already(path)
            return
        try:
            data = self.text.encode(self.encoding)
        except UnicodeError:
            raise RunError(f"the text has a character that {self.encoding} lacks") from None
        with StagedFiles(run) as staged:
            staged.add(path, append=self.existing == "append", replace=not keeps).write(data)
