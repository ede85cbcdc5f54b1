"""Where in a file new steps and tasks go, so that it reads from top to bottom."""

from collections.abc import Collection

from rowmill.files.job_format import INLINE
from rowmill.model import templates
from rowmill.model.flow import Incoming
from rowmill.model.step import REJECTS
from rowmill.web.designer import drafts
from rowmill.web.designer.drafts import Item, Level


def mentioned(item: Item, names: Collection[str], *keys: str) -> list[str]:
    """The names that its texts may mean, as `name`, `step.output` or `task/step`."""
    values = [item.get(key) for key in keys or [key for key in item if key not in ("name", "note")]]
    forms = (
        form
        for text in templates.each_text(values)
        for form in (text, text.rpartition(".")[0], text.partition("/")[0])
    )
    return [form for form in dict.fromkeys(forms) if form in names]


def order(items: list[Item], is_old: list[bool], level: Level) -> list[int]:
    """Old items keep their order. A new one goes just before the first that needs it, or last."""
    places = {item["name"]: place for place, item in enumerate(items)}
    is_routed = level != INLINE and drafts.has_routes(items)
    needs: list[list[int]] = [[] for _ in items]
    for place, item in enumerate(items):
        own = (drafts.kind_of(item, level), "from") if level == INLINE else ("after", "on_error")
        # Side inputs first, so that the main one can stand right above.
        needs[place] += [places[name] for key in own for name in mentioned(item, places, key)]
        for name in mentioned(item, places, "then", "otherwise") if is_routed else ():
            needs[places[name]].append(place)

    placed: dict[int, None] = {}
    entered = {place for place, old in enumerate(is_old) if old}

    def put(place: int) -> None:
        entered.add(place)
        for need in needs[place]:
            if need not in entered:
                put(need)
        placed[place] = None

    olds = sorted(entered)
    needed = {need for each in needs for need in each}
    ends = sorted(set(range(len(items))) - entered, key=lambda place: (place in needed, place))
    for place in [*olds, *ends]:
        if place not in placed:
            put(place)
    if is_routed:
        return _start_first(list(placed), items, needs)
    if any(Incoming.kind in item for item in items):
        return _result_last(list(placed), olds, items)
    return list(placed)


def _start_first(places: list[int], items: list[Item], needs: list[list[int]]) -> list[int]:
    """A job with routes starts at its first task, or at the head of what is drawn before that."""
    route = [place for place in places if drafts.is_on_route(items[place])]
    if not route:
        return places
    before = [min(route)]
    for place in before:
        before += set(needs[place]) - set(before)
    heads = [p for p in before if p in route and not needs[p] and items[p].get("enabled", True)]
    if (start := heads[0] if len(heads) == 1 else before[0]) != route[0]:
        places.remove(start)
        places.insert(places.index(route[0]), start)
    return places


def _result_last(places: list[int], olds: list[int], items: list[Item]) -> list[int]:
    """A subflow gives the rows of its last step, which no new side branch or rejects may become."""
    end = olds[-1] if olds else next(p for p in places if Incoming.kind in items[p])
    following = {items[end]["name"]: end}
    for place in places[places.index(end) + 1 :]:
        item = items[place]
        streams = templates.each_text([item.get("from"), item.get(drafts.kind_of(item, "flow"))])
        rows = [stream for stream in streams if not stream.endswith(f".{REJECTS}")]
        if mentioned({"from": rows}, following):
            following[item["name"]] = place
    last = list(following.values())
    return [place for place in places if place not in last] + last
