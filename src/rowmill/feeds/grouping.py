"""Which group each input, or each record, belongs to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from rowmill.model import conversion, sql

ONLY_GROUP = "main"


@dataclass(frozen=True)
class Grouping:
    patterns: Mapping[str, Sequence[str]]
    """Globs by group, in the order they are tried. Groups by hash have none."""
    by: str | None = None
    """The expression that they are tried on; otherwise it is the input's name."""

    @property
    def names(self) -> list[str]:
        return list(self.patterns)

    def readers(self, name: str) -> list[str]:
        """The groups that read an input of this name."""
        if self.by:
            return self.names
        globs = ((group, each) for group, own in self.patterns.items() for each in own)
        return next(([group] for group, each in globs if fnmatchcase(name, each)), [])

    def number(self, value: str, kind: str) -> str:
        """SQL for the place of a value's group among `names`, or null."""
        text = f"coalesce({conversion.to_text(value, kind)}, '')"
        if not any(self.patterns.values()):
            return f"CAST('0x' || left(md5({text}), 8) AS BIGINT) % {len(self.patterns)}"
        cases = [
            f"WHEN {text} GLOB {sql.literal(each)} THEN {number}"
            for number, own in enumerate(self.patterns.values())
            for each in own
        ]
        return f"CAST(CASE {' '.join(cases)} END AS BIGINT)"

    def continues(self, earlier: "Grouping") -> bool:
        """Whether the state of the earlier groups still holds what these would look for there."""
        mine = [(name, list(own)) for name, own in self.patterns.items()]
        theirs = [(name, list(own)) for name, own in earlier.patterns.items()]
        kept = mine if self.by else [each for each in mine if each[0] in earlier.patterns]
        return (self.by, kept) == (earlier.by, theirs)
