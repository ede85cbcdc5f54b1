"""How a feed is doing, read from its state, whether it is running or not."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from rowmill.feeds import held
from rowmill.feeds.remembered import saved_states
from rowmill.feeds.store import StateFolder, Store
from rowmill.model.memory import clock
from rowmill.steps.counters import BUILT_IN


def status(state: StateFolder, names: Sequence[str] = ()) -> dict[str, Any]:
    about = state.description
    groups = {n: _of_group(state.store(n), about.silence) for n in names or about.grouping.names}
    healthy = all(each["healthy"] for each in groups.values())
    return {"feed": about.name, "healthy": healthy, "groups": groups}


def _of_group(store: Store, silence: float | None) -> dict[str, Any]:
    running = store.is_served()
    with store.transaction(writes=False):
        counters = dict(store.rows("SELECT name, value FROM counters ORDER BY name"))
        states, rejects = saved_states(store), held.counts(store)
        facts = {name: store.fact(name) for name in ("last_input", "since", "error", "waiting")}
        more = {"backlog": store.fact("backlog") or 0, "profiles": store.fact("profiles") or {}}
        undelivered = store.value("SELECT count(*) FROM outbox")
    problems = [f"it stopped: {facts['error']}"] if facts["error"] else []
    if running:
        problems += [f"{step} is waiting: {why}" for step, why in (facts["waiting"] or {}).items()]
    elif undelivered:
        problems.append("it stopped before all its output had been delivered")
    quiet = (clock() - (facts["last_input"] or facts["since"])) / 1e6
    if silence is not None and quiet > silence:
        problems.append(f"it has had no input for {span(quiet)}")
    return {
        "running": running,
        "healthy": not problems,
        "problems": problems,
        "last_input": facts["last_input"] and moment(facts["last_input"]).isoformat(),
        **more,
        "outbox": undelivered,
        "metrics": dict.fromkeys(BUILT_IN, 0) | counters,
        "state": {
            f"{n}.{table}": rows for n, s in states.items() for table, rows in s["held"].items()
        },
        "rejects_held": rejects,
    }


def moment(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds // 1_000_000, UTC)


def span(seconds: float) -> str:
    """
    >>> span(75), span(7300)
    ('75 s', '2 h')
    """
    for unit, size in {"d": 86_400, "h": 3600, "min": 60}.items():
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} s"
