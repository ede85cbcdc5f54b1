"""Rows as the page shows them: the first few, and what each column holds."""

from collections import Counter
from typing import Any

import numpy as np

from rowmill import display
from rowmill.engine.collecting import Collected
from rowmill.model import schema, session, sql

SHOWN_ROWS = 100
PROFILED_ROWS = 10_000
"""How many rows to collect for `sample`."""
_BINS = 12
_COMMONEST = 5
_LONGEST_CELL = 2000
_MOMENTS = (schema.DATE, schema.TIME, schema.TIMESTAMP, schema.TIMESTAMPTZ)


def columns(types: dict[str, str]) -> list[dict[str, Any]]:
    return [{"name": name, "type": schema.type_name(kind)} for name, kind in types.items()]


def sample(rows: Collected) -> dict[str, Any]:
    """Every value is text, as files show it, or null: JSON's numbers would lose digits."""
    texts = [each.to_pylist() for each in display.text_columns(rows)]
    profiles = [
        {"nulls": values.count(None), **(_spread(rows, name, values) or _commonest(values))}
        for name, values in zip(rows.types, texts, strict=True)
    ]
    return {
        "columns": [a | b for a, b in zip(columns(rows.types), profiles, strict=True)],
        "rows": list(zip(*(map(_cut, each[:SHOWN_ROWS]) for each in texts), strict=True)),
        "profiled": len(rows.table),
    }


def plain(rows: Collected) -> dict[str, Any]:
    """A few rows, with nothing about their columns but the types."""
    texts = (map(_cut, each.to_pylist()) for each in display.text_columns(rows))
    return {"columns": columns(rows.types), "rows": list(zip(*texts, strict=True))}


def _spread(rows: Collected, name: str, texts: list[str | None]) -> dict[str, Any] | None:
    """A histogram of numbers or times, each bar labelled with its least and greatest value."""
    kind = rows.types[name]
    if not (schema.is_number(kind) or kind in _MOMENTS):
        return None
    measure = f"epoch({sql.name(name)})" if kind in _MOMENTS else f"{sql.name(name)}::DOUBLE"
    query = f"SELECT {measure} FROM {session.restored({name: kind})}"
    measured = session.query(query, rows.table.select([name])).column(0).to_pylist()
    values = np.array(measured, float) / 2  # So that the range of any two is finite.
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    order = order[np.isfinite(values[order])]
    if not len(order) or (low := values[order[0]]) == (high := values[order[-1]]):
        return None
    bins = min(_BINS, int(2 * (high - low)) + 1) if schema.is_integer(kind) else _BINS
    places = np.minimum((values[order] - low) / (high - low) * bins, bins - 1).astype(int)
    bars = [order[places == each] for each in range(bins)]
    ends = [dict.fromkeys(texts[bar[n]] or "" for n in (0, -1) if len(bar)) for bar in bars]
    return {
        "range": [texts[order[0]], texts[order[-1]]],
        "bars": [
            {"label": " to ".join(end), "rows": len(bar)}
            for end, bar in zip(ends, bars, strict=True)
        ],
    }


def _commonest(texts: list[str | None]) -> dict[str, Any]:
    counts = Counter(each for each in texts if each is not None)
    bars = [{"label": text[:80], "rows": rows} for text, rows in counts.most_common(_COMMONEST)]
    return {"distinct": len(counts), "bars": bars}


def _cut(text: str | None) -> str | None:
    return text[:_LONGEST_CELL] + "…" if text and len(text) > _LONGEST_CELL else text
