"""Where `then` and `otherwise` lead, in a job whose tasks have such links."""

from collections.abc import Sequence

from rowmill.jobs.job import TaskNode
from rowmill.model.errors import unknown
from rowmill.model.options import each


class Routes:
    """Raises a CheckError for links that cannot be followed."""

    def __init__(self, nodes: Sequence[TaskNode]) -> None:
        self.start = nodes[0].name
        below = [*([node.name] for node in nodes[1:]), []]
        self.then = {
            node.name: default if node.settings.then is None else each(node.settings.then)
            for node, default in zip(nodes, below, strict=True)
        }
        self.otherwise = {node.name: each(node.settings.otherwise or []) for node in nodes}
        self.leads = {name: [*self.then[name], *self.otherwise[name]] for name in self.then}
        for node in nodes:
            for name in sorted(set(self.leads[node.name]) - set(self.leads)):
                raise node.fault(f"to go on with, there is {unknown('task', name, self.leads)}")
        self.in_turn = self._in_turn()
        """The tasks that can be reached, each after those that lead to it, loops apart."""
        for node in nodes:
            if node.name not in self.in_turn and node.settings.enabled is not False:
                raise node.fault("no `then` or `otherwise` leads to it, so it would never run")

    def _in_turn(self) -> list[str]:
        finished, entered, path = [], {self.start}, [self.start]
        while path:
            if ahead := [name for name in self.leads[path[-1]] if name not in entered]:
                entered.add(ahead[-1])
                path.append(ahead[-1])
            else:
                finished.append(path.pop())
        return finished[::-1]
