"""How the palette groups and orders steps and tasks. A new one finds its place by its module."""

from rowmill.jobs.task import Task
from rowmill.model.configured import Configured
from rowmill.model.step import Sink, Source

_READ, _WRITE, _FILES = "Read files", "Write files", "Files"

_OF_STEPS = {
    _READ: "",
    _WRITE: "",
    "Columns": "steps.columns steps.replacing steps.splitting",
    "Rows": "steps.routing steps.order connectors.tables connectors.cursors",
    "Combine": "steps.mapping steps.lookup steps.combine steps.merging steps.rules",
    "Summarise and reshape": "steps.grouping steps.reshape steps.counters",
    "Databases": "connectors.databases",
    "Web and mail": "connectors.http connectors.mail",
    "JSON and XML": "steps.json_values connectors.xml_values",
    "Code": "steps.raw_sql steps.python steps.javascript connectors.programs",
    "Feeds": "feeds steps.deduplicate steps.running steps.triggers",
    _FILES: "connectors.file_facts connectors.file_moving",
    "Control": "model steps.control steps.printing steps.waiting connectors.memory",
}
"""Each group, with how the names of its modules start."""

_OF_TASKS = {
    "Control": "jobs.nested jobs.actions jobs.waiting jobs.variable_files jobs.gaps",
    _FILES: "jobs.file_ jobs.archives jobs.packing",
    "Databases": "jobs.sql_action jobs.transaction_actions",
    "Web and mail": "jobs.mail_action",
    "Code": "jobs.calling jobs.program jobs.scripting jobs.shell",
}

_COMMONEST = """
    read_csv read_excel read_json read_xml read_parquet read
    write_csv write_excel write_json write_xml write_parquet write
    derive select rename drop cast filter sort unique limit switch validate
    map lookup join union group_by window pivot unpivot
    read_database write_database lookup_database read_http call_http
    watch read_kafka write_kafka list_files
    run subflow set if log copy move delete sql shell
"""


def group_of(cls: type[Configured]) -> str:
    """Another package's are grouped under its name."""
    package, _, module = cls.__module__.partition(".")
    if package != "rowmill":
        return package.removeprefix("rowmill_").replace("_", " ").strip().capitalize()
    for group, starts in _groups(cls).items():
        if module.startswith(tuple(starts.split())):
            return group
    return _READ if issubclass(cls, Source) else _WRITE if issubclass(cls, Sink) else "Other"


def place_of(cls: type[Configured]) -> tuple[int, str, int, str]:
    """What to sort by: the groups in order, and in each the commonest first."""
    group = group_of(cls)
    return _rank(group, [*_groups(cls)]), group, _rank(cls.kind, _COMMONEST.split()), cls.kind


def _groups(cls: type[Configured]) -> dict[str, str]:
    return _OF_TASKS if issubclass(cls, Task) else _OF_STEPS


def _rank(name: str, ranked: list[str]) -> int:
    return ranked.index(name) if name in ranked else len(ranked)
