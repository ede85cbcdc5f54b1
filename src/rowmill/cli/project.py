"""The commands that help to write flows: schema, steps and init."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from rowmill import display
from rowmill.jobs.task import TASKS
from rowmill.model.configured import Configured
from rowmill.model.errors import CheckError, ParamError, unknown

_TEMPLATE = Path(__file__).parent / "template"


def schema(
    file: Path,
    /,
    *,
    name: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    loop: str | None = None,
    skip: int | None = None,
    delimiter: str | None = None,
) -> None:
    """Guess a definition for rowmill.yaml from all of a data file.

    Args:
        file: The data file.
        name: The name of the definition. By default the file's own.
        encoding: The encoding of a text file, if it is not UTF-8.
        sheet: The sheet of a workbook, if not the first.
        loop: The path to the records of a JSON or XML document.
        skip: Lines to skip above the header of delimited text.
        delimiter: What separates the fields of delimited text, if the guess is wrong.
    """
    from rowmill.files.yaml_writing import Block, text_of
    from rowmill.proposing import propose

    given = {
        "encoding": encoding,
        "sheet": sheet,
        "loop": loop,
        "skip": skip,
        "delimiter": delimiter,
    }
    definition, notes = propose(file, {k: value for k, value in given.items() if value is not None})
    files = Block({name or file.name.partition(".")[0]: definition})
    print(text_of({"files": files}), end="")
    for note in notes:
        print("#", *note.split())


def steps(
    name: str | None = None,
    /,
    *,
    tasks: bool = False,
    json_schema: Literal["flow", "job", "project"] | None = None,
) -> None:
    """List the steps, or describe one.

    Args:
        name: A step, by its name in YAML or in Python.
        tasks: The tasks of jobs, in place of the steps.
        json_schema: Print the JSON Schema of that kind of file, for an editor.
    """
    from rowmill.cli import reference
    from rowmill.files import json_schema as schemas
    from rowmill.files.flow_format import all_steps

    # Where no step has the name, a task may be meant.
    known: Mapping[str, type[Configured]] = (
        TASKS if tasks else {**TASKS, **all_steps()} if name else all_steps()
    )
    known = dict(sorted(known.items()))
    if json_schema:
        print(json.dumps(schemas.BY_KIND[json_schema](), indent=1))
    elif name is None:
        print(display.aligned([[kind, schemas.summary(cls)] for kind, cls in known.items()]))
    elif found := [cls for cls in known.values() if name in (cls.kind, cls.__name__)]:
        print(reference.plain(found[0]))
    else:
        raise ParamError(unknown("task" if tasks else "step", name, known))


def init(folder: Path = Path(), /) -> None:
    """Start a project, with a flow that runs.

    Args:
        folder: Where to put it. No file that exists is replaced.
    """
    files = {folder / each.relative_to(_TEMPLATE): each for each in _TEMPLATE.rglob("*.*")}
    for path in files:
        if path.exists():
            raise CheckError(f"{path} exists already, so nothing was made")
    for path, template in sorted(files.items()):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(template.read_bytes())
        print(f"made {path}", file=sys.stderr)
    print(f"next: rowmill run {folder / 'flows' / 'totals.yaml'}", file=sys.stderr)
