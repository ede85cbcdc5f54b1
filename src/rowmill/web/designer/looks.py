"""The routes that look into a draft or a file."""

import math
from typing import Any

from fastapi import APIRouter, Request

from rowmill.jobs.job import Job
from rowmill.model.context import RunContext
from rowmill.model.errors import RowmillError
from rowmill.model.stopping import Stop
from rowmill.web.designer import previews
from rowmill.web.designer.findings import Examiner, Findings
from rowmill.web.designer.mending import Problem
from rowmill.web.designer.subjects import Subject
from rowmill.web.leaving import while_wanted
from rowmill.web.parameters import described

router = APIRouter(prefix="/api")


@router.post("/check")
async def check(subject: Subject, request: Request) -> dict[str, Any]:
    found, params = Findings(), list[dict[str, Any]]()

    def examine(stop: Stop) -> None:
        loaded = subject.loaded()
        examiner = Examiner(RunContext(), tuple(subject.within), subject.links(), found)
        for names, problem in loaded.problems.items():
            examiner.note(names, problem)
        if work := loaded.work:
            params.extend(described(work, subject.env))
            with subject.running(work, stop) as examiner.run:
                if isinstance(work, Job):
                    examiner.job(work, subject.given(work))
                else:
                    examiner.flow(work, subject.given(work), examiner.run, lambda _: True)

    try:
        await while_wanted(request, examine)
    except RowmillError as error:
        found.problems[""] = Problem(str(error))
    return {**vars(found), "params": params}


@router.post("/preview")
async def preview(
    subject: Subject, stream: str, request: Request, seconds: float = math.inf
) -> Any:
    return await while_wanted(
        request, lambda stop: previews.preview(subject, stream, stop, seconds)
    )
