"""A job's subjobs, in the order that Talend runs them.

Talend runs one thing at a time: a trigger is a call, and a failure ends all that its root subjob
has started. Then the handlers of the component at fault run, and the next root subjob starts.
"""

import re
from collections import Counter
from dataclasses import replace

from rowmill.files.yaml_text import FORMAT_VERSION
from rowmill.files.yaml_writing import Block
from rowmill.importers.java import syntax
from rowmill.importers.java.values import BOOLEAN
from rowmill.importers.marks import parameter
from rowmill.importers.talend import sequences
from rowmill.importers.talend.draft import Draft, Repeat, work
from rowmill.importers.talend.items import Link, Node, Style
from rowmill.importers.talend.parts import Part, tasks_of
from rowmill.importers.talend.program import Attempt, Do, ForEach, If, Item, Linker
from rowmill.importers.talend.source_job import SourceJob
from rowmill.importers.talend.variables import ERROR_MESSAGE, Learned, Place
from rowmill.importers.talend.wiring import Group
from rowmill.importers.translated import Untranslatable
from rowmill.model import sql
from rowmill.model.errors import CheckError

MAX_COPIES = 50
"""How often one subjob may be written out, once for each way that triggers lead to it."""
_PASSES = 12
_AT_FAULT = (
    r"regexp_extract(concat_ws('/', $failed_task, nullif($failed_step, '')), '(\w+)[^/]*$', 1)"
)
_MAY_FAIL = re.compile(r"\b(java_|talend_|error\()|\bcast\(")
_Plan = tuple[tuple[Link | Node, frozenset[Node] | None], ...]
"""Error links, and nodes whose message is read. Each has those it is for, unless that is all."""


def translate(job: SourceJob) -> None:
    earlier = list[Learned]()
    for _ in range(_PASSES):
        try:
            linker = Linker(subjobs := _Subjobs(job))
            tasks = linker.tasks(subjobs.all())
        except Untranslatable as error:
            tasks = _refusal(job, linker := Linker(_Subjobs(job)), error)
            break
        if job.variables.learning == job.variables.known:
            break
        if job.variables.learning in earlier:  # A gap hides its own cause from the next pass.
            job.lasting_gaps |= job.refusals
        earlier.append(job.variables.learning)
        job.start_pass(job.variables.learning)
    else:
        tasks = _refusal(job, linker, Untranslatable("its variables depend on one another"))
    if initial := job.variables.at_start():
        tasks[:0] = Linker(subjobs).tasks([Do("globalMap", work("set", initial))])
        linker.lines.insert(0, 1)
    tasks += [Block(name=name, **each.entry(), always="last") for name, each in job.at_end.items()]
    job.result.lines.update({("job", n): line for n, line in enumerate(linker.lines)})
    notes = "\n\n".join(filter(None, [*job.item.about, *job.process.notes]))
    content = {
        "rowmill": FORMAT_VERSION,
        "description": "\n".join(line.rstrip().expandtabs(4) for line in notes.splitlines()),
        "params": Block(job.contexts.params() | sequences.params(job)),
        "inherit": job.inherits,
        "functions": sorted(job.functions.values()),
        "job": tasks,
    }
    job.result.content.update({key: value for key, value in content.items() if value})


def _refusal(job: SourceJob, linker: Linker, error: Untranslatable) -> list[Block]:
    job.note_gap(job.name, "", error)
    linker.lines.clear()
    return linker.tasks([Do(job.name, work("gap", {"reason": error.cause}))])


class _Subjobs:
    def __init__(self, job: SourceJob) -> None:
        self.job, self.process = job, job.process
        self._copies = Counter[Group]()

    def all(self) -> list[Item]:
        roots = self.job.wiring.roots()
        return [Attempt(self._subjob(each, Place(is_last=each is roots[-1]))[0]) for each in roots]

    def _subjob(self, nodes: Group, place: Place) -> tuple[list[Item], Place]:
        """With the place after it."""
        wiring = self.job.wiring
        self._copies[nodes] += 1
        if self._copies[nodes] > MAX_COPIES:
            raise Untranslatable(
                f"more than {MAX_COPIES} ways lead to {nodes[0].name}", "many ways"
            )
        is_handled = wiring.leaving(nodes, Style.SUBJOB_ERROR, Style.COMPONENT_ERROR)
        inner = replace(place, is_last=place.is_last and not is_handled)
        items = self._forgetting(nodes, place)
        for part in reversed(dict.fromkeys(wiring.parts[node] for node in reversed(nodes))):
            if not wiring.is_iterated(part):
                more, inner = self._part(part, inner)
                items += more
        if nodes[0].name not in inner.done:
            return [], place
        place = replace(place, done=inner.done)
        for link in wiring.leaving(nodes, Style.SUBJOB_OK):
            more, place = self._subjob(wiring.subjobs[link.target], place)
            items += more
        return items, place

    def _forgetting(self, nodes: Group, place: Place) -> list[Item]:
        """What an earlier run of the subjob has collected."""
        wiring = self.job.wiring
        links = wiring.leaving(nodes, Style.MAIN, Style.MERGE)
        tables = [each.label for each in links if each in wiring.collected]
        is_again = place.loops or self._copies[nodes] > 1
        return (
            [Do(nodes[0].name, work("forget", {"tables": tables}))] if tables and is_again else []
        )

    def _part(self, nodes: Group, place: Place) -> tuple[list[Item], Place]:
        wiring, items = self.job.wiring, list[Item]()
        for link in (each for node in nodes for each in self.process.into(node, Style.LOOKUP)):
            if link in wiring.collected:
                more, place = self._subjob(wiring.subjobs[link.source], place)
                items += more
        part = Part(self.job, nodes, place)
        items += [*part.before(), *part.flow()]
        for draft in part.drafts.values():
            items += self._loop(part, draft)
        for draft in part.drafts.values():
            items += [] if draft.node in part.per_row else tasks_of(draft, draft.later)
        place = replace(
            place, done=place.done | {e.name for e in part.drafts.keys() - part.per_row}
        )
        for link in wiring.leaving(part.drafts, Style.COMPONENT_OK, Style.RUN_IF):
            more, after = self._subjob(wiring.subjobs[link.target], place)
            if link.style is Style.RUN_IF:
                items += self._run_if(link, more, place)
            else:
                items, place = items + more, after
        return items, place

    def _loop(self, part: Part, draft: Draft) -> list[Item]:
        node, variables = draft.node, self.job.variables
        place = replace(part.place, loops=(*part.place.loops, node))
        body = list[Item]()
        if kept := [key for key in part.turns.get(node, ()) if key in variables.known.outliving]:
            same = {name: parameter(name) for name in map(variables.name, kept)}
            body += tasks_of(draft, [work("set", same)])
        if node in part.per_row:
            body += tasks_of(draft, draft.tasks) + tasks_of(draft, draft.later)
        if not draft.loop:  # It has one turn, after its own work.
            place = replace(part.place, done=part.place.done | {node.name})
        for link in self.process.out_of(node, Style.ITERATE):
            more, place = self._part(self.job.wiring.parts[link.target], place)
            body += more
        if isinstance(repeat := draft.loop, Repeat):
            [test] = tasks_of(draft, [work("if", {"condition": repeat.condition})])
            body = [*tasks_of(draft, repeat.before), *body, *tasks_of(draft, repeat.after)]
            return [If(test, body, repeats=True)]
        return [ForEach(node, node.name, body)] if node in part.turns else body

    def _run_if(self, link: Link, body: list[Item], place: Place) -> list[Item]:
        """A condition that fails is not one that is false, so such a one is evaluated first."""
        node, draft = link.source, Draft(link.source, self.job, place)
        name, nodes = f"{node.name} to {link.target.name}", frozenset({node})
        try:
            if syntax.is_blank(code := link.settings.text("CONDITION")):
                raise Untranslatable("it has no condition")
            condition = draft.java(code, BOOLEAN).sql
        except CheckError as error:
            self.job.note_gap(name, "RunIf", error)
            options = {"reason": error.cause, "type": "RunIf", "settings": link.settings.plain()}
            return [Do(name, work("gap", options), nodes), *body]
        if _MAY_FAIL.search(condition):
            draft.task("set", {(holds := self.job.variables.name("run if")): condition})
            condition = parameter(holds)
        test = Do(name, work("if", {"condition": condition}), nodes)
        return [*(Do(name, each, nodes) for each in draft.tasks), If(test, body)]

    def plan(self, nodes: frozenset[Node]) -> _Plan:
        wiring, plan = self.job.wiring, list[tuple[Link | Node, frozenset[Node]]]()
        ordered, read = [n for n in self.process.nodes if n in nodes], self.job.variables.known.read
        plan += [(n, frozenset({n})) for n in ordered if f"{n.name}_{ERROR_MESSAGE}" in read]
        plan += [(e, frozenset({e.source})) for e in wiring.leaving(ordered, Style.COMPONENT_ERROR)]
        for subjob in dict.fromkeys(wiring.subjobs[node] for node in ordered):
            plan += [(e, frozenset(subjob)) for e in wiring.leaving(subjob, Style.SUBJOB_ERROR)]
        return tuple((what, None if nodes <= own else own & nodes) for what, own in plan)

    def items(self, plan: _Plan) -> list[Item]:
        variables, wiring, items = self.job.variables, self.job.wiring, list[Item]()
        if not plan:
            return items
        first = plan[0][0].name if isinstance(plan[0][0], Node) else plan[0][0].source.name
        culprit = variables.name(f"{first}.at_fault")
        noted = {culprit: _AT_FAULT} if any(own for _, own in plan) else {}
        for what, own in plan:
            names = ", ".join(sorted(sql.literal(each.name) for each in own or ()))
            guard = own and f"{parameter(culprit)} in ({names})"
            if isinstance(what, Node):
                message = f"if({guard}, $error, null)" if guard else "$error"
                noted[variables.name(f"{what.name}_{ERROR_MESSAGE}")] = message
                continue
            is_last = what is plan[-1][0] and wiring.starters(what.source) == wiring.roots()[-1:]
            place = Place(is_last=is_last)
            handler: Item = Attempt(self._subjob(wiring.subjobs[what.target], place)[0])
            if guard:
                name = f"{what.source.name} to {what.target.name}"
                handler = If(Do(name, work("if", {"condition": guard})), [handler])
            items.append(handler)
        return [Do(f"{first} failed", work("set", noted)), *items] if noted else items
