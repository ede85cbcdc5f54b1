"""The task that reads variables from a file of settings."""

import re
from pathlib import Path

from rowmill.jobs.context import TaskContext
from rowmill.jobs.task import Task, task
from rowmill.model.errors import Absent, CheckError
from rowmill.model.params import NAME

_SECRET = re.compile(r"(?i)passw(or)?d|passphrase|pwd|secret|(\b|_)pass$|token$|api_?key")


@task
class ReadVariables(Task):
    """Set variables to the texts in a Java properties file, which has `name=value` on each line.

    A value with a name such as `password` or `token` is masked in the log and is never stored.

    >>> _ = Path("shop.properties").write_text("# The shop\\nregion = north\\n")
    >>> run(tasks.ReadVariables("shop.properties")).variables
    {'region': 'north'}
    """

    path: Path
    """The file, in UTF-8. A name that no variable can have is left out."""

    def run(self, context: TaskContext) -> None:
        for name, value in read_properties(self.path).items():
            if _SECRET.search(name) and "${" not in value:
                context.run.secrets.setdefault(value, f"${{{name}}}")
            context.set(name, value)

    def check(self, context: TaskContext) -> None:
        for name in read_properties(self.path):
            context.set(name, None)

    def sets(self) -> None:
        return None


def read_properties(path: Path) -> dict[str, str]:
    import javaproperties

    try:
        found = javaproperties.loads(path.read_bytes().decode("utf-8-sig", "replace"))
    except FileNotFoundError:
        raise Absent(f"no such file: {path}") from None
    except (OSError, ValueError) as error:
        raise CheckError(f"{path} cannot be read: {error}") from None
    return {name: value for name, value in found.items() if re.fullmatch(NAME, name)}
