"""What becomes of the sources of `zip` and `unzip` once their work is done."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY

from rowmill.connectors.stores import failing, store_of
from rowmill.jobs import file_choice
from rowmill.jobs.context import TaskContext
from rowmill.jobs.file_choice import Choice, Place
from rowmill.jobs.file_search import OnChosenFiles
from rowmill.jobs.task import task
from rowmill.jobs.transfers import Transfers
from rowmill.model.errors import CheckError, RunError


@task
class Archiving(OnChosenFiles):
    _: KW_ONLY
    remove: bool = False
    """Whether the files that it has read are deleted afterwards."""
    move_to: Place | None = None
    """A folder that they are moved to instead, where they replace files of their names."""

    def validate(self) -> None:
        if self.remove and self.move_to:
            raise CheckError("give `remove` or `move_to`, not both")

    @contextmanager
    def consuming(self, choice: Choice, context: TaskContext) -> Iterator[None]:
        """Around the work, which may drop files from the choice."""
        run = context.run
        if (self.remove or self.move_to) and context.deliveries:
            context.deliveries.refuse_unread(choice.files)
        yield
        if self.move_to and choice.files:
            files, folder = Choice(choice.files), self.place(self.move_to)
            Transfers(files, folder, run, moving=True, to_folder=True).carry_out("replace")
        for file in choice.files if self.remove else ():
            if file_choice.entry_at(file.path, run) not in (file, None):
                raise RunError(f"{file} has changed since it was read, so it was not removed")
            with failing("remove", file.path):
                store_of(file.path, run).remove(file)
