"""Run another tool's file as it is."""

from pathlib import Path

from rowmill.files.project_search import project_file
from rowmill.files.yaml_job import flow_or_job
from rowmill.importers.kettle.library import Library
from rowmill.jobs.job import Job
from rowmill.model.flow import Flow


def load(path: Path) -> Flow | Job:
    return flow_or_job(Library(defined=_connections(path)).translate(path).result.document)


def _connections(path: Path) -> set[str]:
    """Those that the project defines, in any environment."""
    from rowmill.files.project_file import connection_names

    return connection_names(file) if (file := project_file(path)) else set()
