"""Read a flow from a YAML or Python file."""

from pathlib import Path

from rowmill.files.project_search import FILE_NAME
from rowmill.model import code
from rowmill.model.errors import CheckError, unknown
from rowmill.model.flow import Flow

YAML_SUFFIXES = (".yaml", ".yml")


def names_flow(path: str | Path) -> bool:
    return _split(path)[0].suffix.lower() in (".py", *YAML_SUFFIXES)


def load(path: str | Path) -> Flow:
    file, name = _split(path)
    if not file.is_file():
        raise CheckError(_absent(file))
    if file.suffix.lower() == ".py":
        return _python_flow(file, name)
    if file.suffix.lower() not in YAML_SUFFIXES:
        raise CheckError(f"{file} is no flow: a flow's name ends in .yaml or .py")
    if file.name == FILE_NAME:
        raise CheckError(f"{file} is the project file, not a flow")
    from rowmill.files.yaml_flow import read_flow  # A Python flow starts sooner without YAML.

    return read_flow(file)


def _split(path: str | Path) -> tuple[Path, str | None]:
    file, _, name = str(path).rpartition(".py:")
    return (Path(file + ".py"), name) if file else (Path(path), None)


def _absent(file: Path) -> str:
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    beside = [each for each in shown.parent.glob("*") if names_flow(each)]
    flows = sorted(str(each) for each in beside if each.name != FILE_NAME)
    return unknown("flow", str(shown), flows) if flows else f"no flow {str(shown)!r}"


def _python_flow(path: Path, name: str | None) -> Flow:
    module = code.import_file(path)
    flows = {key: each for key, each in vars(module).items() if isinstance(each, Flow)}
    if name is not None:
        if name not in flows:
            raise CheckError(f"{path} has {unknown('flow', name, flows)}")
        return flows[name]
    own = [each for each in flows.values() if each.file == path.resolve()]
    whole = [each for each in own if not each.receives_rows]
    found = list(dict.fromkeys(whole or own or flows.values()))
    if not found:
        raise CheckError(f"{path} has no function marked @rm.flow")
    if len(found) > 1:
        choices = " or ".join(f"{path}:{each.name}" for each in found)
        raise CheckError(f"{path} has several flows; pick one: {choices}")
    return found[0]
