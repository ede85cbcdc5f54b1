"""Variables and tables that pass from one task of a job to later ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from rowmill.model.session import Types


@dataclass(frozen=True)
class Kept:
    """A table, with the types that Arrow alone would not tell."""

    rows: pa.Table
    types: Types
    appends: bool = False
    """Whether the rows go after those of an earlier table of that name."""


@dataclass
class Handover:
    earlier: Mapping[str, Kept] = field(default_factory=dict)
    """The tables that earlier tasks left."""
    tables: dict[str, Kept] = field(default_factory=dict)
    variables: dict[str, Any] = field(default_factory=dict)
