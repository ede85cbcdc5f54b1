"""Which nodes of a job run together, and in what order."""

import re
from collections.abc import Callable, Iterable
from graphlib import CycleError, TopologicalSorter

from rowmill.importers.talend import implicit_load
from rowmill.importers.talend.items import ROWS, Link, Node, Process, Style
from rowmill.importers.translated import Untranslatable

Group = tuple[Node, ...]
ON_OK = (Style.SUBJOB_OK, Style.COMPONENT_OK, Style.RUN_IF)
TRIGGERS = (*ON_OK, Style.SUBJOB_ERROR, Style.COMPONENT_ERROR)
_OF_SUBJOB = (Style.MAIN, Style.MERGE, Style.ITERATE)
_RANK = {"tPrejob": -1, "tPostjob": 1}


class Wiring:
    """A subjob is the nodes that main rows and iterations join. A part is those of one flow.

    The rows of a `collected` link wait in memory for a later part.
    """

    def __init__(self, process: Process) -> None:
        self.process = process
        self._refuse_cycles()
        self.subjobs = self._grouped(lambda link: link.style in _OF_SUBJOB)
        self.collected = {link for link in process.links if self._is_collected(link)}
        self.parts = self._grouped(lambda link: link.style in ROWS and link not in self.collected)

    def roots(self) -> list[Group]:
        """The subjobs that nothing else starts."""
        process, subjobs = self.process, dict.fromkeys(self.subjobs.values())
        free = [
            subjob
            for subjob in subjobs
            if not any(
                process.into(n, *TRIGGERS) or process.out_of(n, Style.LOOKUP) for n in subjob
            )
        ]
        free.sort(key=lambda s: (_RANK.get(s[0].type, 0), process.nodes.index(s[0])))
        return sorted(free, key=lambda s: s[-1].name != implicit_load.NAME)

    def starters(self, node: Node) -> list[Group]:
        """The root subjobs from which triggers lead to its own."""
        subjob = self.subjobs[node]
        links = [link for each in subjob for link in self.process.into(each, *TRIGGERS)]
        found = (root for link in links for root in self.starters(link.source))
        return list(dict.fromkeys(found)) or [subjob]

    def leaving(self, nodes: Iterable[Node], *styles: Style) -> list[Link]:
        return [link for node in nodes for link in self.process.out_of(node, *styles)]

    def is_iterated(self, nodes: Iterable[Node]) -> bool:
        return any(self.process.into(node, Style.ITERATE) for node in nodes)

    def upstream(self, node: Node) -> list[Link]:
        """The links that one of its rows has come by, within its flow."""
        links = [e for e in self.process.into(node, Style.MAIN) if e not in self.collected][:1]
        return links and [*links, *self.upstream(links[0].source)]

    def _is_collected(self, link: Link) -> bool:
        source = link.source
        if link.style is Style.LOOKUP:
            starts = self.leaving(self.subjobs[source], Style.ITERATE, *ON_OK)
            return bool(starts) or self._reads_what_is_emptied(link)
        if link.style in ROWS and (link.style is Style.MERGE or link.target.type == "tUnite"):
            return self.is_iterated(self._before(source, Style.MAIN))
        return link.style in ROWS and source.type == "tIterateToFlow" and self.is_iterated([source])

    def _reads_what_is_emptied(self, lookup: Link) -> bool:
        """Talend has loaded its lookups by the time that an output drops or empties a table."""
        queries = " ".join(each.settings.text("QUERY") for each in self.subjobs[lookup.source])
        return any(
            re.match("DROP|CLEAR|TRUNCATE", each.settings.text("TABLE_ACTION"))
            and each.settings.text("TABLE").strip('" ').lower() in queries.lower()
            for each in self.subjobs[lookup.target]
        )

    def _before(self, node: Node, *styles: Style) -> list[Node]:
        links = self.process.into(node, *styles)
        return [*(each for link in links for each in self._before(link.source, *styles)), node]

    def _grouped(self, joins: Callable[[Link], bool]) -> dict[Node, Group]:
        """Each group starts where Talend does, and has every node after those that feed it."""
        members = {node: {node} for node in self.process.nodes}
        for link in filter(joins, self.process.links):
            both = members[link.source] | members[link.target]
            members.update(dict.fromkeys(both, both))
        order = self._in_order()
        return {node: tuple(n for n in order if n in members[node]) for node in order}

    def _in_order(self) -> list[Node]:
        process, order = self.process, dict[Node, None]()

        def place(node: Node) -> None:
            if node not in order:
                for link in process.into(node, *ROWS, Style.ITERATE):
                    place(link.source)
                order[node] = None

        # By links first, so that branches come in their order.
        for node in [*(link.target for link in process.links), *process.nodes]:
            if not process.out_of(node, *ROWS, Style.ITERATE):
                place(node)
        return list(order)

    def _refuse_cycles(self) -> None:
        before = {n: [e.source for e in self.process.into(n, *Style)] for n in self.process.nodes}
        try:
            TopologicalSorter(before).prepare()
        except CycleError as error:
            names = ", ".join(node.name for node in error.args[1])
            raise Untranslatable(f"its links lead in a circle: {names}", "a circle") from None
