"""Run another tool's file as it is."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rowmill.files import loading
from rowmill.files.project_search import project_file
from rowmill.files.yaml_job import flow_or_job
from rowmill.files.yaml_text import Document
from rowmill.importers.kettle.library import Library
from rowmill.importers.marks import SECRET
from rowmill.importers.talend import command_line
from rowmill.importers.talend.library import Library as TalendLibrary
from rowmill.jobs.job import Job
from rowmill.model.errors import CheckError, unknown
from rowmill.model.flow import Flow
from rowmill.model.params import Param, Secret


def load(path: Path) -> Flow | Job:
    return flow_or_job(translated(path))


def translated(path: Path) -> Document:
    tool = TalendLibrary if path.suffix.lower() == ".item" else Library
    return tool(defined=_connections(path)).translate(path).result.document


def load_in_context(
    path: Path, context: str | None, pairs: Sequence[str], warn: Callable[[str], None]
) -> tuple[Job, dict[str, Any]]:
    """A Talend job, with the values that `--context` and `--context_param` give."""
    texts = command_line.given_texts(pairs)
    source = TalendLibrary(defined=_connections(path), context=context).translate(path)
    job = flow_or_job(source.result.document)
    assert isinstance(job, Job)
    values = command_line.chosen_values(source.contexts, context, texts, warn)
    for name in sorted(texts.keys() - source.contexts.variables.keys()):
        if name in source.passed_on:
            job = replace(job, params={**job.params, name: Param(str)})
            values[name] = Secret(texts[name]) if SECRET.search(name) else texts[name]
        else:
            warn(unknown("context variable", name, source.contexts.variables))
    return job, values


def load_whole(path: Path) -> tuple[Flow | Job, list[str]]:
    """With the parameters that the file itself declares. Raises if it has a gap."""
    if path.suffix.lower() not in loading.IMPORTED_SUFFIXES:
        work = loading.load(path)
        return work, list(work.params)
    file = Library(defined=_connections(path)).translate(path)
    for gap in file.result.all_gaps():
        raise CheckError(f"it could not be imported: {gap.reason}", step=gap.step, where=str(path))
    return flow_or_job(file.result.document), list(file.variables.declared)


def _connections(path: Path) -> set[str]:
    """Those that the project defines, in any environment."""
    from rowmill.files.project_file import connection_names

    return connection_names(file) if (file := project_file(path)) else set()
