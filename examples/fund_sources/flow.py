"""Classify funds with a table of regular expressions that someone keeps in a spreadsheet."""

from pathlib import Path

import rowmill as rm

SAMPLE = Path(__file__).parent / "data"


@rm.flow
def fund_sources(
    rules: Path = SAMPLE / "rules.xlsx",
    funds: Path = SAMPLE / "funds.xlsx",
    out: Path = Path("out/funds.csv"),
) -> rm.Outputs:
    return (
        rm.ReadExcel(funds).named("funds")
        >> rm.RuleLookup(
            rm.ReadExcel(rules).named("rules"),
            "SYSTEM_FUND_SOURCE_NM",
            pattern="REGEXP",
            condition="CONDITION",
            take={"FUND_SOURCE_NM": "VALUE"},
        )
        >> rm.WriteCsv(out)
    )
