"""Flatten orders that arrive as XML into one row for each line, and total them by shop."""

from pathlib import Path

import rowmill as rm

SAMPLE = Path(__file__).parent / "data"


@rm.flow
def order_lines(orders: Path = SAMPLE / "orders.xml", out: Path = Path("out")) -> rm.Outputs:
    lines = rm.ReadXml(
        orders,
        loop="//line",
        paths={"order": "../@id", "shop": "../shop", "day": "../day"}
        | {name: name for name in ("item", "count", "price")},
        columns={"order": "text", "day": "date", "count": "integer", "price": "decimal(9,2)"},
    ) >> rm.Derive(amount="count * price")
    return [
        lines >> rm.WriteCsv(out / "lines.csv"),
        lines >> rm.GroupBy("shop", amount="sum(amount)") >> rm.WriteCsv(out / "by_shop.csv"),
    ]
