"""Rank the cards of a city-building game by how fast they pay back, for one player."""

from pathlib import Path

import rowmill as rm

SAMPLE = Path(__file__).parent / "data"
STATS = ["income", "population", "popularity"]
INTEGERS = dict.fromkeys(STATS, "integer")


@rm.flow
def sum_boosts(api: str, user: str, technologies: Path) -> rm.Outputs:
    """What the player's technologies add to each card."""
    stats = rm.ReadHttp(f"{api}/stats", params={"user": user}, into="body").named("stats")
    owned = stats >> rm.ExtractJson(
        "body",
        {"owned": "$"},
        loop="$.last.active_cards.*",
        key_into="id",
        columns={"owned": "integer"},
    )
    types = {"id": "text", "impacts_id": "text", "stackable": "integer", **INTEGERS}
    return (
        rm.ReadExcel(technologies, columns=types).named("technologies")
        >> rm.Filter("impacts_id is not null")
        >> rm.Lookup(owned, "id", take="owned", missing="drop")
        >> rm.Derive(times="least(owned, coalesce(stackable, 0))")
        >> rm.GroupBy("impacts_id", {f"{stat}_boost": f"sum({stat} * times)" for stat in STATS})
        >> rm.WriteMemory("boosts")
    )


@rm.flow
def rank_cards(api: str, cards: Path, out: Path) -> rm.Outputs:
    """Every card on the market, with its boosts and a year's income as a share of its price."""
    market = rm.ReadHttp(f"{api}/market_cards", into="body").named("market")
    prices = market >> rm.ExtractJson(
        "body", {"price": "$.ask"}, loop="$.*", key_into="card_id", columns={"price": "float"}
    )
    return (
        rm.ReadJson(cards, columns={"id": "text", **INTEGERS}).named("cards")
        >> rm.Rename(id="card_id")
        >> rm.Lookup(prices, "card_id", take="price", missing="drop")
        >> rm.Lookup(rm.ReadMemory("boosts"), {"card_id": "impacts_id"})
        >> rm.Derive({stat: f"{stat} + coalesce({stat}_boost, 0)" for stat in STATS})
        # The game rounds a half up, where round() would take -2.5 to -3.
        >> rm.Derive(apr="if(price = 0, 0, floor(income * 365 / price * 100 + 0.5))::bigint")
        >> rm.Sort("apr desc", "card_id")
        >> rm.Select("card_id", "name", "price", *STATS, "apr")
        >> rm.WriteCsv(out)
    )


@rm.job
def card_roi(
    api: str,
    user: str,
    cards: Path = SAMPLE / "cards.json",
    technologies: Path = SAMPLE / "technologies.xlsx",
    out: Path = Path("out/roi.csv"),
) -> rm.Tasks:
    """Each flow takes its parameters from the job's, by name."""
    return rm.tasks.Run(sum_boosts) >> rm.tasks.Run(rank_cards)
