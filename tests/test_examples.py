from pathlib import Path

from support import ROOT

import rowmill as rm
from rowmill.testing import Trial

EXAMPLES = ROOT / "examples"


def test_flight_delays_accounts_for_every_flight_that_arrived():
    summary = rm.run(EXAMPLES / "flight_delays" / "flow.py")
    flights = (EXAMPLES / "flight_delays" / "data" / "flights.csv").read_text().splitlines()[1:]
    arrived = [line for line in flights if line.split(",")[8] != "NA"]
    known, unknown, airlines = (
        Path("out", f"{name}.csv").read_text().splitlines()[1:]
        for name in ("flights", "unknown_planes", "by_airline")
    )
    assert len(known) + len(unknown) == len(arrived)
    assert summary.rejected == {"known": len(unknown)}
    assert sum(int(line.split(",")[1]) for line in airlines) == len(known)
    assert known[0] == (
        "2013-01-01,United Air Lines Inc.,1545,N14228,BOEING,George Bush Intercontinental,11"
    )


def test_fund_sources_takes_the_first_rule_that_holds():
    funds = Trial(EXAMPLES / "fund_sources" / "flow.py")["rule_lookup"]
    assert [fund["VALUE"] for fund in funds] == [
        *("FEDERAL_GOVERNMENT", "STATE_GOVERNMENT", "LOCAL_GOVERNMENT", "UNRESTRICTED"),
        *("LARGE_RESTRICTED", None),
    ]


def test_order_lines_gives_each_line_its_order():
    rm.run(EXAMPLES / "order_lines" / "flow.py")
    assert (
        Path("out/lines.csv")
        .read_text()
        .endswith("042,Corner & Co,2024-11-28,roaster,1,1234.50,1234.50\n")
    )
    assert Path("out/by_shop.csv").read_text().splitlines()[1] == "Café Nord,913.50"
