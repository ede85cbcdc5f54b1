"""Run another tool's file as it is."""

from pathlib import Path

from rowmill.files import loading
from rowmill.files.project_search import project_file
from rowmill.files.yaml_job import flow_or_job
from rowmill.importers.kettle.library import Library
from rowmill.importers.talend.library import Library as TalendLibrary
from rowmill.jobs.job import Job
from rowmill.model.errors import CheckError
from rowmill.model.flow import Flow


def load(path: Path) -> Flow | Job:
    tool = TalendLibrary if path.suffix.lower() == ".item" else Library
    return flow_or_job(tool(defined=_connections(path)).translate(path).result.document)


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
