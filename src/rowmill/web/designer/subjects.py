"""What is checked or previewed: a draft or a file, with the values that the user has chosen."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rowmill import api
from rowmill.jobs.job import Job
from rowmill.model import code
from rowmill.model.context import Notes, RunContext
from rowmill.model.flow import Flow
from rowmill.model.stopping import Stop
from rowmill.web import folder
from rowmill.web.designer import contents
from rowmill.web.designer.drafts import Draft
from rowmill.web.designer.mending import Mended, mended
from rowmill.web.designer.values import received


class Subject(BaseModel):
    path: str
    draft: Draft | None = None
    """None for a file that the page cannot edit."""
    within: list[str] = []
    """The tasks that the page has gone into."""
    params: dict[str, str] = {}
    env: str | None = None

    def loaded(self) -> Mended:
        path = folder.inside(self.path)
        code.forget_edited(Path.cwd())
        if self.draft is None:
            return Mended(api.load(path))
        return mended(path, contents.content_of(self.draft, {}))

    def given(self, work: Flow | Job) -> dict[str, Any]:
        """A choice may have outlived its parameter."""
        return {name: value for name, value in self.params.items() if name in work.params}

    @contextmanager
    def running(self, work: Flow | Job, stop: Stop) -> Iterator[RunContext]:
        with api.Launch(work, env=self.env, reporter=Notes(), cancel=stop).context(work) as run:
            yield run

    def links(self) -> dict[str, list[str]]:
        """The main input of each step that the page shows."""
        entries = self.draft.entries if self.draft else []
        for name in self.within:
            entries = next((each.inner or [] for each in entries if each.name == name), [])
        return {each.name: [str(received(each.settings).get("from"))] for each in entries}
