from pathlib import Path

import rowmill as rm

VOICE = [
    *("type", "number", "reference", "calling_imsi", "calling_imei", "calling_no", "called_imsi"),
    *("called_imei", "called_ton", "called_npi", "called_no", "lac", "ci", "cause", "call_type"),
    *("seconds", "calling_ton", "calling_npi", "time", "mcc"),
]
ONLY_VOICE = ("called_imsi", "called_imei", "lac", "seconds", "mcc")
SMS = [name for name in VOICE if name not in ONLY_VOICE]
TYPES = {
    "cause": rm.Column(type="integer", format="hex"),
    "call_type": "integer",
    "seconds": "integer",
}
IN_ORDER = "concat(left(time, 10), right(time, -12), substr(time, 11, 2))"
"""The time with its century moved before its year."""
RULES = {
    "the time is not valid": "time is not null",
    "a number is missing": "cause + call_type + if(type = '1', seconds, 0) is not null",
}
IDENTITY = ["number", "calling_no", "called_no", "time"]
REGIONS = {"01": "CDR_RGN1_*", "02": "CDR_RGN2_*", "00": "*"}


def swapped(imsi: str) -> str:
    """SQL that swaps each pair of digits, as the network codes an IMSI, or back again."""
    pairs = (f"reverse(substr({imsi}, {place}, 2))" for place in range(1, 16, 2))
    return f"concat({', '.join(pairs)})"


@rm.flow
def call_campaign(
    inbox: Path = Path("inbox"),
    archive: Path = Path("archive"),
    state: Path = Path("state"),
    crm: Path = Path(__file__).parent / "data" / "crm.csv",
    out: Path = Path("out"),
    window: int = 5,
    seconds_1: int = 900,
    seconds_2: int = 1800,
    drops: int = 5,
    seconds_1_file: str = "Threshold1_CDR-{group}.csv",
    seconds_2_file: str = "Threshold2_CDR-{group}.csv",
    drops_file: str = "DroppedCalls_CDR-{group}.csv",
    rejects_file: str = "{input}.rej.csv",
) -> rm.Outputs:
    """Find subscribers with many dropped calls, or many voice minutes, in a day."""
    records = rm.Watch(
        inbox / "CDR_RGN*.csv",
        order_key=r"_(\d+)\.csv",
        layouts={"1": VOICE, "2": SMS},
        columns=TYPES,
        quote="",
        groups=REGIONS,
        archive=archive,
        state=state,
    ).named("records")
    customers = rm.ReadCsv(crm, columns={"imsi": "text", "customer_id": "text"})
    party = "if(type = '1' and call_type = 0, called_imsi, calling_imsi)"
    valid = (
        records
        >> rm.Derive(time=IN_ORDER, party=party)
        >> rm.Derive(party=swapped("party"))
        >> rm.Derive(time="try_strptime(time, '%S%M%H%d%m%Y')")
        >> rm.Validate(RULES).named("valid")
    )
    known = valid >> rm.LookupProfile(
        "crm", {"party": "imsi"}, table=customers, take=[], missing="reject"
    ).named("known")
    fresh = (
        known
        >> rm.Count(cdrs="true", sms="type = '2'")
        >> rm.Deduplicate(IDENTITY, keep_for="3d", reject=True).named("fresh")
    )
    days = (
        fresh
        >> rm.Filter("type = '1' and call_type in (1, 2, 3, 4, 6)")
        >> rm.Derive(
            subscriber="if(call_type = 3, calling_imsi, called_imsi)",
            is_dropped="cause not in (16, 31)",
        )
        >> rm.Aggregate(
            "subscriber",
            time="time",
            bucket="day",
            key_window=window,
            window=30,
            talked="sum(seconds) filter (where call_type = 3)",
            dropped="count(*) filter (where is_dropped)",
        ).named("days")
    )

    def events(total: str, level: int, file: str) -> rm.Stream:
        return (
            days
            >> rm.Trigger(reaches={total: level})
            >> rm.Derive(imsi=swapped("subscriber"), day="strftime(time, '%d.%m.%Y')")
            >> rm.Select("imsi", "day", total)
            >> rm.WriteCsv(out / file, header=False, quote_all="but numbers")
        )

    def coded(rows: rm.Stream, code: int) -> rm.Stream:
        return rows >> rm.Derive(code=str(code)) >> rm.Select("code", "reason", "line")

    rejects = coded(records.rejects, 1) >> rm.Union(
        [coded(valid.rejects, 1), coded(known.rejects, 4), coded(fresh.rejects, 2)]
    )
    return [
        events("talked", seconds_1, seconds_1_file),
        events("talked", seconds_2, seconds_2_file),
        events("dropped", drops, drops_file),
        fresh.rejects >> rm.Count(duplicates="true"),
        days >> rm.Count(dropped="is_dropped"),
        days.late >> rm.Count(ignored="true"),
        rejects >> rm.WriteCsv(out / rejects_file, header=False, roll="input"),
    ]
