"""What a job hands to a transformation or a job that it runs: parameters and arguments."""

from dataclasses import dataclass, field

from rowmill.importers.kettle.entries.draft import EntryDraft
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import OF_JOB, has_variables, placeholder
from rowmill.importers.marks import parameter
from rowmill.model import sql

_ARGUMENTS = 10
_FOLDER = "job_folder"


@dataclass
class Handing:
    """By default the file takes each variable of the job, so only what differs is noted here."""

    entry: EntryDraft
    child: SourceFile | None
    is_job: bool
    is_linked: bool
    """Whether no other file than `child` can be meant."""
    params: dict[str, str] = field(default_factory=dict)
    let: dict[str, str] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        settings, self.own = self.entry.settings, self.entry.file.variables
        self.per_row = settings.flag("exec_per_row")
        self.row_is_arguments = settings.flag("arg_from_previous")
        self.passes_all = settings.flag("parameters/pass_all_parameters", default=True)
        declared = self.child.variables.declared if self.child else {}
        self.declared = {name: default for name, (default, _) in declared.items()}
        listed = {each.text("name").strip(): each for each in settings.each("parameters/parameter")}
        given = [name for name, each in listed.items() if self._give(name, each)]
        for name in (name for name in self.declared if name not in given):
            self._inherit_parameter(name, is_listed=name in listed)
        self._inherit_variables([*given, *self.declared])
        self._arguments()
        self._internals()

    def _takes(self, name: str) -> bool:
        theirs = self.child.result.content.get("params", ()) if self.child else ()
        return not self.is_linked or name in theirs

    def _give(self, name: str, listed: Settings) -> bool:
        """Whether the entry has a value for the parameter. A job takes only those it declares."""
        column, text = listed.text("stream_name").strip(), listed.text("value")
        from_row = bool(column) and (self.is_job or not text.strip())
        if not (name and (self.per_row if from_row else text)):
            return False
        if self.child and not (name in self.declared if self.is_job else self._takes(name)):
            return False
        if from_row:
            self.let[name] = self._or_fallback(name, self.entry.field_text(column))
        elif self.own.is_stored_secret(name, text):
            self._set(name, placeholder(self.own.secret(name)))
        elif has_variables(text) and self._fallback(name) != "''":
            self.let[name] = self._or_fallback(name, self.own.sql(text))
        else:
            self._set(name, text)
        return True

    def _set(self, name: str, text: str) -> None:
        if self.is_linked:
            self.params[name] = self.own.option(text)
        else:
            self.let[name] = self.own.sql(text)

    def _fallback(self, name: str) -> str:
        """What a parameter is if it is given an empty value."""
        default = self._default(name, self.declared.get(name, ""))
        if self.is_job and self.passes_all and name in self.own.declared:
            return _first_filled(parameter(self._initial(name)), default)
        return default

    def _or_fallback(self, name: str, value: str) -> str:
        return _first_filled(value, self._fallback(name))

    def _default(self, name: str, text: str) -> str:
        if self.own.is_stored_secret(name, text):
            return parameter(self.own.secret(name))
        return self.own.sql(self.child.variables.settled(text) if self.child else text)

    def _initial(self, name: str) -> str:
        return self.own.initial(name) if name in self.entry.file.sets else name

    def _inherit_parameter(self, name: str, *, is_listed: bool) -> None:
        """A job gets only this one's parameters, and a transformation any of its variables."""
        by_job = self.passes_all and name in self.own.declared
        if not (by_job if self.is_job else self.passes_all or is_listed):
            self.hidden.append(name)
        elif self.is_job and name in self.entry.file.sets:
            self.let[name] = self._fallback(name)
        else:
            if name in self.own.known and name != _FOLDER:
                self.own.use(name)
            self._keep_default(name, self.declared[name])

    def _inherit_variables(self, settled: list[str]) -> None:
        if not self.child:
            return
        theirs = self.child.variables
        for name, default in theirs.passed_on.items():
            if name not in (*settled, *theirs.used):
                self._keep_default(name, default)
        for name, unset in theirs.used.items():
            if unset is not None and name not in (*settled, *theirs.arguments):
                self._replace(name, self._blanks(name) - {""}, sql.literal(unset))

    def _keep_default(self, name: str, default: str) -> None:
        """A parameter has its default if the variable is unset or empty."""
        if blanks := self._blanks(name) - {default}:
            self._replace(name, blanks, self._default(name, default))
        elif default and not (self._is_named_here(name) or has_variables(default)):
            self.own.passed_on[name] = default

    def _is_named_here(self, name: str) -> bool:
        return name in (*self.own.used, *self.own.declared, *self.entry.file.sets)

    def _blanks(self, name: str) -> set[str]:
        """The values that the variable may have here, and that stand for none."""
        if not self._is_named_here(name):
            return set()
        possible = {self.own.default(name), *[""] * (name in self.entry.file.sets)}
        return possible & {"", placeholder(name)}

    def _replace(self, name: str, blanks: set[str], fallback: str) -> None:
        if blanks:
            value = parameter(self.own.use(name))
            listed = ", ".join(map(sql.literal, sorted(blanks)))
            self.let[name] = f"if({value} IN ({listed}), {fallback}, {value})"

    def _arguments(self) -> None:
        """Its own take the place of the job's. Outside a loop, the row that gives them is empty."""
        listed = self.entry.settings.each("*[starts-with(name(), 'argument')]")
        texts = {number: each.text() for number, each in enumerate(listed, 1)}
        for number in range(1, self._argument_count(len(texts)) + 1):
            name = f"argument_{number}"
            if self.row_is_arguments and self.per_row:
                self.let[name] = self.entry.field_text(f"column_{number}")
            elif self.row_is_arguments:
                self._set(name, "")
            elif any(texts.values()):
                self._set(name, texts.get(number, ""))
            else:
                self.own.argument(number)

    def _argument_count(self, listed: int) -> int:
        """An unknown file may read any, but an import does not list all for that chance alone."""
        if self.child:
            return len(self.child.variables.arguments)
        is_imported = self.entry.file.library.output is not None
        return listed if is_imported and not self.row_is_arguments else _ARGUMENTS

    def _internals(self) -> None:
        if self.is_job:
            self.hidden += [_FOLDER] * self._takes(_FOLDER)
            return
        if self._takes(_FOLDER):
            self.own.use(_FOLDER)
        for name in OF_JOB if self.is_linked else OF_JOB[:1]:
            if self._takes(name):
                self._set(name, placeholder(name))


def _first_filled(value: str, otherwise: str) -> str:
    return value if otherwise == "''" else f"coalesce(nullif({value}, ''), {otherwise})"
