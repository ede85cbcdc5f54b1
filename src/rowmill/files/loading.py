"""Read a flow or a job from a YAML or Python file."""

from pathlib import Path

from rowmill.files.project_search import FILE_NAME
from rowmill.jobs.job import Job, PythonJob
from rowmill.model import code
from rowmill.model.errors import CheckError, unknown
from rowmill.model.flow import Flow

YAML_SUFFIXES = (".yaml", ".yml")
IMPORTED_SUFFIXES = (".ktr", ".kjb", ".hpl", ".hwf", ".item")


def file_of(path: str | Path) -> Path:
    """The file of `file.py:name`, or of a plain path."""
    return _split(path)[0]


def names_flow(path: str | Path) -> bool:
    return file_of(path).suffix.lower() in (".py", *YAML_SUFFIXES, *IMPORTED_SUFFIXES)


def only_flow(found: Flow | Job, path: str | Path) -> Flow:
    if isinstance(found, Job):
        flows = _flows_beside(found)
        choices = f"; name one of its flows: {' or '.join(flows)}" if flows else ""
        raise CheckError(f"{path} is a job, not a flow{choices}")
    return found


def _flows_beside(job: Job) -> list[str]:
    if not (job.file and isinstance(job, PythonJob)):
        return []
    defined = vars(code.import_file(job.file)).items()
    return [f"{code.relative(job.file, Path())}:{n}" for n, e in defined if isinstance(e, Flow)]


def load(path: str | Path) -> Flow | Job:
    file, name = _split(path)
    if not file.is_file():
        raise CheckError(_absent(file))
    if file.suffix.lower() == ".py":
        return _defined_in(file, name)
    if file.suffix.lower() not in YAML_SUFFIXES:
        raise CheckError(f"{file} is no flow: a flow's name ends in .yaml, .py, .ktr or .hpl")
    if file.name == FILE_NAME:
        raise CheckError(f"{file} is the project file, not a flow")
    from rowmill.files import yaml_flow, yaml_text  # Python starts sooner without YAML.

    if "job" not in (document := yaml_text.read(file)).content:
        return yaml_flow.read_flow(document)
    from rowmill.files.yaml_job import flow_or_job

    return flow_or_job(document)


def _split(path: str | Path) -> tuple[Path, str | None]:
    file, _, name = str(path).rpartition(".py:")
    return (Path(file + ".py"), name) if file else (Path(path), None)


def _absent(file: Path) -> str:
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    beside = [each for each in shown.parent.glob("*") if names_flow(each)]
    flows = sorted(str(each) for each in beside if each.name != FILE_NAME)
    return unknown("flow", str(shown), flows) if flows else f"no flow {str(shown)!r}"


def _defined_in(path: Path, name: str | None) -> Flow | Job:
    module = code.import_file(path)
    defined = {key: each for key, each in vars(module).items() if isinstance(each, Flow | Job)}
    if name is not None:
        if name not in defined:
            raise CheckError(f"{path} has {unknown('flow or job', name, defined)}")
        return defined[name]
    own = [each for each in defined.values() if each.file == path.resolve()]
    jobs: list[Flow | Job] = [each for each in own if isinstance(each, Job)]
    whole = [each for each in own if isinstance(each, Flow) and not each.receives_rows]
    found = list(dict.fromkeys(jobs or whole or own or defined.values()))
    if not found:
        raise CheckError(f"{path} has no function marked @rm.flow or @rm.job")
    if len(found) > 1:
        choices = " or ".join(f"{path}:{each.name}" for each in found)
        raise CheckError(f"{path} has several {'jobs' if jobs else 'flows'}; pick one: {choices}")
    return found[0]
