"""The tasks that ask for files, make them and run scripts, and the options for searches."""

from rowmill import tasks
from rowmill.jobs.file_making import MakeFolder, WriteFile
from rowmill.jobs.file_questions import IfFile
from rowmill.jobs.shell import Shell

SEARCH = {"pattern": r"a\d{2}", "exclude": "007", "subfolders": True, "exact": True}
NAMES = {"rename": "{stem}", "rename_if_taken": "{name}.1"}


def examples():
    return [
        tasks.Copy("a", "b", **SEARCH, **NAMES, folders=True, to_folder=False, make_folder=False),
        tasks.Delete("a", **SEARCH, folders="only"),
        IfFile(["a", "b"], **SEARCH, state="empty", required=True),
        MakeFolder("a"),
        Shell('echo "${a}"\nexit 1\n', ["007"], arguments_from="t", folder="b", variables=True),
        Shell(file="a.sh"),
        tasks.Unzip("a", "b", **SEARCH, move_to="c"),
        tasks.WaitForFile("a", give_up="5m", exact=True),
        WriteFile("a", "no", encoding="latin-1", existing="append"),
        tasks.Zip("a", "b.zip", **SEARCH, **NAMES, existing="append", remove=True),
    ]
