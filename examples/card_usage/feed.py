from datetime import datetime
from decimal import Decimal
from pathlib import Path

import rowmill as rm

TRANSACTION = {
    "customer_id": "text",
    "holder": "text",
    "time": "timestamp",
    "amount": "decimal(12,2)",
}
PROFILE = {"customer_id": "text", "segment": "text", "daily_limit": "decimal(12,2)"}


def transaction(fields: list[str]) -> dict:
    _, _, customer, _, holder, _, _, time, amount, _ = fields
    return {
        "customer_id": customer,
        "holder": holder,
        "time": datetime.strptime(time, "%m/%d/%Y %H:%M:%S"),
        "amount": Decimal(amount.removeprefix("$")),
    }


@rm.flow
def card_usage(
    inbox: Path = Path("inbox"),
    archive: Path = Path("archive"),
    state: Path = Path("state"),
    profiles: Path = Path(__file__).parent / "data" / "profiles.csv",
    out: Path = Path("out"),
) -> rm.Outputs:
    """Tell a campaign system when a customer's card spending reaches their daily limit."""
    transactions = rm.Watch(
        inbox / "*.csv", parse=transaction, columns=TRANSACTION, archive=archive, state=state
    ).named("transactions")
    customers = rm.ReadCsv(profiles, columns=PROFILE)
    events = (
        transactions
        >> rm.LookupProfile("customers", "customer_id", table=customers)
        >> rm.Aggregate(
            "customer_id",
            time="time",
            bucket="day",
            window=60,
            day_total="sum(amount)",
            week_count="count(*) over last 7",
        ).named("spending")
        >> rm.Trigger(reaches={"day_total": "daily_limit"}).named("over_limit")
        >> rm.ContactPolicy("customer_id", at_most=2, per="7d", time="time").named("contacts")
        >> rm.Derive(holder="upper(holder)")
        >> rm.Select("event_id", "customer_id", "holder", "segment", "day_total", "week_count")
    )
    return [
        events >> rm.WriteJson(out / "events.jsonl"),
        transactions.rejects >> rm.WriteCsv(out / "rejects.csv"),
    ]
