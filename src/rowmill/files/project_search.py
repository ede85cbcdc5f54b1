"""Find a flow's project. Apart from its reader, so that a flow with none starts sooner."""

from pathlib import Path

from rowmill.model.errors import ParamError
from rowmill.model.project import Project

FILE_NAME = "rowmill.yaml"


def project_file(start: Path | None) -> Path | None:
    """The one nearest above a flow's file, or else above the working folder."""
    folders = [*(start.resolve().parents if start else []), Path.cwd(), *Path.cwd().parents]
    return next((each / FILE_NAME for each in folders if (each / FILE_NAME).is_file()), None)


def find_project(start: Path | None, environment: str | None = None) -> Project:
    path = project_file(start)
    if path is None and environment:
        raise ParamError(f"there is no {FILE_NAME} to define the environment {environment!r}")
    if path is None:
        return Project()
    from rowmill.files.project_file import load_project

    return load_project(path, environment)
