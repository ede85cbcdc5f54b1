"""What a job hands to a transformation or a job that it runs: parameters and arguments."""

from dataclasses import dataclass, field

from rowmill.importers.kettle.entries.draft import EntryDraft, field_text
from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.variables import (
    OF_JOB,
    has_variables,
    is_stored_secret,
    parameter,
    placeholder,
)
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
            self.let[name] = self._or_fallback(name, field_text(column))
        elif is_stored_secret(name, text):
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
        if is_stored_secret(name, text):
            return parameter(self.own.secret(name))
        return self.own.sql(self.child.variables.settled(text) if self.child else text)

    def _initial(self, name: str) -> str:
        return self.own.initial(name) if name in self.entry.file.sets else name

    def _inherit_parameter(self, name: str, *, is_listed: bool) -> None:
        """A job gets only this one's parameters, and a transformation any of its variables."""
        if not (
            self.passes_all and name in self.own.declared
            if self.is_job
            else self.passes_all or is_listed
        ):
            self.hidden.append(name)
        elif self.is_job and name in self.entry.file.sets:
            self.let[name] = self._fallback(name)
        else:
            if name in self.own.known and name != _FOLDER:
                self.own.use(name)
            self._keep_default(name, self.declared[name], if_empty=True)

    def _inherit_variables(self, settled: list[str]) -> None:
        if not self.child:
            return
        theirs = self.child.variables
        for name, default in theirs.passed_on.items():
            if name not in (*settled, *theirs.used):
                self._keep_default(name, default, if_empty=True)
        for name, unset in theirs.used.items():
            if unset is not None and name not in (*settled, *theirs.arguments):
                self._keep_default(name, unset, if_empty=False)

    def _keep_default(self, name: str, default: str, *, if_empty: bool) -> None:
        """Here the variable may be unset, or empty, where the file has a default for it."""
        own, is_set = self.own, name in self.entry.file.sets
        if not (is_set or name in own.used or name in own.declared):
            own.passed_on |= (
                {name: default} if if_empty and default and not has_variables(default) else {}
            )
            return
        start = own.default(name) if name in own.used or name in own.declared else None
        blanks = [""] * bool(if_empty and default and (is_set or start == ""))
        blanks += [placeholder(name)] * (
            start == placeholder(name) or bool(blanks and start is None)
        )
        if blanks:
            value, listed = parameter(own.use(name)), ", ".join(map(sql.literal, blanks))
            fallback = self._default(name, default) if if_empty else sql.literal(default)
            self.let[name] = f"if({value} IN ({listed}), {fallback}, {value})"

    def _arguments(self) -> None:
        settings = self.entry.settings
        texts = [each.text() for each in settings.each("*[starts-with(name(), 'argument')]")]
        unknown = len(texts) or _ARGUMENTS * (
            self.row_is_arguments or not self.entry.file.library.output
        )
        for number in range(
            1, (len(self.child.variables.arguments) if self.child else unknown) + 1
        ):
            name = f"argument_{number}"
            if self.row_is_arguments and self.per_row:
                self.let[name] = field_text(f"column_{number}")
            elif self.row_is_arguments or any(texts):
                self._set(name, "".join(texts[number - 1 : number] * (not self.row_is_arguments)))
            else:
                self.own.argument(number)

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
