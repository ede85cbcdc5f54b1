"""Cut a pass where a stage cannot run in the same tasks as the one before it."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from rowmill.engine.fusion import Fused
from rowmill.engine.layout import Branch
from rowmill.engine.spark.placing import Placer, travelling
from rowmill.engine.spark.supplies import Supply
from rowmill.model.operations import Number, Reach


@dataclass
class Segment:
    """The stages that one round of tasks does. The rows that others wait for are stored."""

    whole: Branch
    supply: Supply
    placer: Placer
    folder: Path
    originals: list[Branch] = field(default_factory=list)
    """Of its branches, in the order of `Branch.walk`."""
    later: dict[int, list[Branch]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.root = replace(self.whole, branches=[])
        pending = [(self.whole, self.root)]
        while pending:
            original, copy = pending.pop()
            is_chosen = original is self.whole and original.stage is None
            staying = [each for each in original.branches if self._stays(each, is_chosen)]
            if leaving := [each for each in original.branches if each not in staying]:
                self.later[len(self.originals)], copy.stored = leaving, original.columns
            self.originals.append(original)
            copy.branches = list(map(self._copy, staying))
            pending += reversed(list(zip(staying, copy.branches, strict=True)))

    def _copy(self, branch: Branch) -> Branch:
        assert branch.stage
        stage = branch.stage if self.supply.at_home else travelling(branch.stage, self.folder)
        return replace(branch, stage=stage, branches=[])

    def _stays(self, branch: Branch, is_chosen: bool) -> bool:
        """`is_chosen` if the supply was made for this very stage."""
        assert branch.stage
        supply = self.supply
        if supply.at_home and not supply.is_narrow:
            return True
        reach = self.placer.of(branch.stage).reach
        if reach is Reach.HOME:
            return supply.at_home
        if is_chosen or _is_trifling(branch):
            return True
        if reach is Reach.ONE:
            return len(supply.inlets) == 1 and not supply.at_home
        return not supply.is_narrow and (reach is Reach.ANY or len(supply.inlets) == 1)


def _is_trifling(branch: Branch) -> bool:
    stage = branch.stage
    return isinstance(stage, Number) or (isinstance(stage, Fused) and not stage.shown())
