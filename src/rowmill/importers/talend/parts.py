"""The nodes that rows join, as one flow with the tasks before and after it."""

from collections import Counter
from dataclasses import dataclass, field, replace

from rowmill.files.entries import remarks
from rowmill.importers.drafting import Naming, Work
from rowmill.importers.java.values import INT, STRING, Value
from rowmill.importers.marks import marked_names, parameter, quoted
from rowmill.importers.talend import components
from rowmill.importers.talend.draft import Draft, Starved, Stream, Translator
from rowmill.importers.talend.items import ROWS, Column, Link, Node, Style
from rowmill.importers.talend.program import Do
from rowmill.importers.talend.scope import carried_name, lost
from rowmill.importers.talend.source_job import SourceJob
from rowmill.importers.talend.variables import ERROR_MESSAGE, Place, Provision, When
from rowmill.importers.talend.wiring import Group
from rowmill.importers.translated import Untranslatable
from rowmill.model import templates
from rowmill.model.errors import CheckError


@dataclass
class Part:
    job: SourceJob
    nodes: Group
    place: Place
    drafts: dict[Node, Draft] = field(default_factory=dict)
    """Without the nodes that no rows reach."""
    turns: dict[Node, list[str]] = field(default_factory=dict)
    """The nodes that leave a table to loop over, with the keys that its columns are for."""
    per_row: set[Node] = field(default_factory=set)
    """Those whose own tasks run in that loop."""

    def __post_init__(self) -> None:
        self._streams: dict[Link, Stream] = {}
        for node in self.nodes:
            try:
                draft = self._translated(node)
            except Starved:
                continue
            except CheckError as error:
                draft = self._gap(node, error)
            self.drafts[node] = draft

    def before(self) -> list[Do]:
        """Talend begins with the last component."""
        drafts = [each for each in reversed(self.drafts.values()) if each.node not in self.per_row]
        return [do for each in drafts for do in tasks_of(each, each.tasks)]

    def flow(self) -> list[Do]:
        drafts = [each for each in self.drafts.values() if each.entries]
        if not drafts:
            return []
        entries = [(draft.name, entry) for draft in drafts for entry in draft.entries]
        lets = {name: text for each in drafts for name, text in each.lets.items()}
        steps = Work("flow", Naming(each.name for each in drafts).flow(entries))
        return [Do(drafts[0].name, _with_lets(steps, lets), frozenset(self.drafts))]

    def _draft(self, node: Node, *, is_task: bool = False) -> Draft:
        draft = Draft(node, self.job, self.place)
        for link in self.job.process.into(node, *ROWS):
            if link in self.job.wiring.collected:
                types = {each.name: _held_as(each) for each in link.columns}
                options = {"table": link.label, "if_missing": types}
                draft.incoming[link] = draft.branch(None, "read_memory", options)
            elif link in self._streams:
                draft.incoming[link] = self._streams[link]
        if is_task and draft.has_input:
            draft.place = replace(self.place, loops=(*self.place.loops, node))
        return draft

    def _translated(self, node: Node) -> Draft:
        if not (translator := components.translators().get(node.type)):
            raise Untranslatable("this component is not supported")
        if refusal := self.job.lasting_gaps.get(node.name):
            raise refusal
        draft = self._draft(node, is_task=translator.is_task)
        if self._is_idle(draft):
            raise Starved
        self._check(draft)
        for link, stream in draft.incoming.items():
            draft.incoming[link] = self._arriving(draft, link, stream, translator)
        translator.translate(draft)
        node.settings.refuse_unread()
        self._name_main_step(draft)
        self._provide(draft)
        self._keep_turns(draft, is_per_row=translator.is_task and draft.has_input)
        for link in draft.outputs():
            self._send(draft, link, carries=translator.carries)
        return draft

    def _is_idle(self, draft: Draft) -> bool:
        """One that was left on the canvas, and that does nothing however it is set."""
        node = draft.node
        if "Output" in node.type or node.type == "tMap":
            return not draft.has_input
        is_linked = any(node in (each.source, each.target) for each in self.job.process.links)
        return node.type.startswith("tFileInput") and not (is_linked or node.columns)

    def _check(self, draft: Draft) -> None:
        wiring, node = self.job.wiring, draft.node
        if self.job.process.into(node, Style.OTHER):
            raise Untranslatable("a kind of link that leads to it is not supported")
        for link in draft.incoming:
            if link.style is Style.LOOKUP and wiring.is_iterated(wiring.subjobs[link.source]):
                raise Untranslatable("a lookup that an iterate link starts is not supported")
        for schema in node.schemas:
            counts = Counter(each.name.lower() for each in schema.columns)
            if alike := [name for name, count in counts.items() if count > 1]:
                raise Untranslatable(
                    f"it has two columns {alike[0]}, which differ only in case",
                    "two columns differ only in case",
                )

    def _arriving(self, draft: Draft, link: Link, stream: Stream, by: Translator) -> Stream:
        """With the columns that this node or, if it carries them, a later one reads."""
        wiring, carried = self.job.wiring, self.job.variables.known.carried
        later = [n for n in self.nodes if link in wiring.upstream(n) and by.carries]
        readers = {each.name for each in (draft.node, *later)}
        wanted = sorted({column for column, reader in carried if reader in readers})
        own = {f"{link.label}.{each.name}": quoted(each.name) for each in link.columns}
        if unwanted := [each for each in stream.carried if each not in wanted]:
            stream = draft.branch(stream, "drop", {"columns": unwanted})
        if new := {name: own[name] for name in wanted if name in own}:
            stream = draft.branch(stream, "derive", {"columns": new})
        return replace(stream, carried=tuple(n for n in wanted if n in (*stream.carried, *new)))

    def _name_main_step(self, draft: Draft) -> None:
        """The last that does more than tidy columns."""
        entries = [e for e in draft.entries if e.kind not in _ASIDE] or draft.entries
        if entries and not any(each.name == draft.name for each in draft.entries):
            sources = [e for e in entries if e.source is None and not draft.incoming]
            (sources or entries[::-1])[0].name = draft.name
        for entry in (each for each in draft.entries if each.name == draft.name):
            entry.beside |= remarks(draft.node.note, draft.node.position)

    def _provide(self, draft: Draft) -> None:
        variables, key = self.job.variables, draft.key("NB_LINE")
        variables.provide(Provision(draft.key(ERROR_MESSAGE), draft.name, STRING, When.PERHAPS))
        if not variables.learning.of(key) and draft.has_stream:
            if not draft.has_input:
                draft.count()
            elif "Output" in draft.node.type or draft.node.type in ("tLogRow", "tJavaRow"):
                draft.count(stream=draft.incoming[draft.input])

    def _keep_turns(self, draft: Draft, *, is_per_row: bool) -> None:
        node, variables = draft.node, self.job.variables
        iterates = bool(self.job.process.out_of(node, Style.ITERATE))
        if draft.loop is None and draft.has_stream and (iterates or is_per_row):
            draft.iterate({})
        if not isinstance(draft.loop, tuple):
            return
        stream, offered = draft.loop
        wanted = {
            key: value.sql
            for key, value in offered.items()
            if variables.provide(
                Provision(key, node.name, value.type, When.EACH_TURN, not value.may_be_null)
            )
        }
        there = {name: quoted(name) for name in stream.carried} | {
            f"{link.label}.{each.name}": quoted(each.name)
            for link in draft.outputs("FLOW")
            for each in link.columns
        }
        for column in sorted(c for c, reader in variables.known.carried if reader == node.name):
            if column not in there:
                raise lost(column)
            wanted[column] = there[column]
        columns = {variables.name(key): sql for key, sql in wanted.items()} or {node.name: "true"}
        main, draft.stream = draft.stream, replace(stream, carried=())
        draft.project({name: Value(sql, INT) for name, sql in columns.items()})
        draft.add("write_memory", {"table": node.name})
        draft.stream = main
        self.turns[node] = [key for key in wanted if not key.endswith(carried_name(""))]
        self.per_row |= {node} if is_per_row else set()

    def _send(self, draft: Draft, link: Link, *, carries: bool) -> None:
        if link not in draft.routes and not (link.connector == "FLOW" and draft.has_stream):
            raise Untranslatable(f"its output {link.connector} is not supported")
        stream = draft.routes.get(link) or draft.stream
        kinds = {each.ref: each.kind for each in draft.entries}
        if draft.drawn and link.columns and kinds.get(stream.ref) != "select":
            kept = [*(each.name for each in link.columns), *(stream.carried if carries else ())]
            stream = draft.branch(stream, "select", {"columns": kept})
        if link in self.job.wiring.collected:
            if stream.carried:
                stream = draft.branch(stream, "drop", {"columns": list(stream.carried)})
            appends = link.style is not Style.LOOKUP
            draft.branch(stream, "write_memory", {"table": link.label, "append": appends})
        self._streams[link] = stream if carries else replace(stream, carried=())

    def _gap(self, node: Node, error: CheckError) -> Draft:
        self.job.note_gap(node.name, node.type, error)
        self.turns.pop(node, None)
        self.per_row.discard(node)
        draft = self._draft(node)
        options = {"reason": error.cause, "type": node.type, "settings": node.settings.plain()}
        if not (draft.incoming or draft.outputs()):
            draft.task("gap", options)
            return draft
        stream = draft.add("gap", {**options, "reads": [e.ref for e in draft.incoming.values()]})
        draft.entries[-1].name = node.name
        self._name_main_step(draft)
        self._streams.update(dict.fromkeys(draft.outputs(), stream))
        return draft


_ASIDE = ("select", "drop", "rename", "log", "set_variables", "read_memory")


def _held_as(column: Column) -> str:
    try:
        return column.type.held_as
    except Untranslatable:  # The node that gives the column is a gap.
        return "text"


def tasks_of(draft: Draft, tasks: list[Work]) -> list[Do]:
    done = [Do(draft.name, _with_lets(each, draft.lets), frozenset({draft.node})) for each in tasks]
    if done and not draft.entries and tasks is (draft.tasks or draft.later):
        done[0].work.beside |= remarks(draft.node.note, draft.node.position)
    return done


def _with_lets(task: Work, lets: dict[str, str]) -> Work:
    """With the variables that its options use."""
    used = templates.placeholders([task.content, task.beside])
    used.update(name for text in templates.each_text(task.beside) for name in marked_names(text))
    texts = list(templates.each_text(task.content))
    used.update(name for name in lets if any(parameter(name) in text for text in texts))
    own = {name: text for name, text in lets.items() if name in used} | task.beside.get("let", {})
    return Work(task.kind, task.content, task.beside | ({"let": own} if own else {}))
