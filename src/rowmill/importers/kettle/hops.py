"""The steps around a step, by the hops that are enabled."""

from collections.abc import Iterable

from rowmill.importers.kettle.settings import Settings
from rowmill.importers.kettle.source_file import SourceFile


def before(file: SourceFile, names: Iterable[str]) -> list[Settings]:
    """These steps, and all whose rows reach them."""
    return _reached(file, names, "to", "from")


def after(file: SourceFile, names: Iterable[str]) -> list[Settings]:
    """These steps, and all that their rows reach."""
    return _reached(file, names, "from", "to")


def named(file: SourceFile, name: str) -> Settings:
    steps = Settings(file.root.element).each("step|transform")
    return next(each for each in steps if each.text("name", "unnamed") == name)


def into(file: SourceFile, step: Settings) -> set[str]:
    """The names of the steps whose hops lead straight to this one."""
    return {hop.text("from") for hop in _enabled(file.root) if hop.text("to") == step.text("name")}


def _enabled(root: Settings) -> list[Settings]:
    return [hop for hop in root.each("order/hop") if hop.flag("enabled", default=True)]


def _reached(file: SourceFile, names: Iterable[str], near: str, far: str) -> list[Settings]:
    # Settings of its own, as to look at a step here is not to honour what it says.
    root, found = Settings(file.root.element), set(names)
    hops = _enabled(root)
    while more := {hop.text(far) for hop in hops if hop.text(near) in found} - found:
        found |= more
    return [each for each in root.each("step|transform") if each.text("name") in found]


def copies(step: Settings) -> str:
    """How many of a step run side by side, as it is written."""
    is_parted = step.text("partitioning/method", "none").lower() != "none"
    return "partitioned" if is_parted else step.text("copies", "1").strip()
