"""The command import."""

import json as json_text
import sys
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rowmill.display import aligned, one_line
from rowmill.model.errors import CheckError, ParamError, counted

if TYPE_CHECKING:
    from rowmill.importers.importing import Outcome

_MOST_KINDS = 15


def import_(*paths: Path, out: Path, json: bool = False, force: bool = False) -> None:
    """Turn Kettle, Hop and Talend files into YAML. Nothing is run, or connected to.

    Args:
        paths: Files, folders to search, or zips exported from Talend. The files that they run are
            imported too.
        out: The folder for the YAML files and rowmill.yaml.
        json: Print a JSON object for each file.
        force: Replace YAML files that are there and differ.
    """
    from rowmill.importers.importing import Import
    from rowmill.importers.sources import Sources

    if not paths:
        raise ParamError("name at least one file or folder to import")
    with closing(Sources(paths)) as sources:
        work = Import(sources, out)
        outcomes = work.translate()
        work.write(force=force)
    for each in outcomes:
        if json:
            print(json_text.dumps(_record(each), ensure_ascii=False))
        for gap in [] if json else each.gaps:
            step = gap.step and f"{gap.step!r}{gap.type and f' ({gap.type})'}: "
            print(one_line(f"{each.source}: {step}{gap.reason}"), file=sys.stderr)
    for line in work.warnings:
        print(one_line(f"warning: {line}"), file=sys.stderr)
    print(_summary(outcomes, out, work.environment), file=sys.stderr)
    if unread := sum(each.output is None for each in outcomes):
        raise CheckError(f"{counted(unread, 'file')} could not be read")


def _record(outcome: "Outcome") -> dict[str, object]:
    return {
        "source": str(outcome.source),
        "output": outcome.output and str(outcome.output),
        "whole": not outcome.gaps,
        "gaps": [{k: v for k, v in asdict(gap).items() if k != "kind"} for gap in outcome.gaps],
    }


def _summary(outcomes: list["Outcome"], out: Path, environment: set[str]) -> str:
    whole = sum(not each.gaps for each in outcomes)
    lines = [f"{whole:,} of {counted(len(outcomes), 'file')} imported whole, into {out}"]
    kinds = [{f"{gap.type}: {gap.kind}".removeprefix(": ") for gap in e.gaps} for e in outcomes]
    blocked = Counter(kind for each in kinds for kind in sorted(each))
    if blocked and len(outcomes) > 1:
        rows = [["", f"{n:,}", one_line(kind)] for kind, n in blocked.most_common(_MOST_KINDS)]
        lines += ["the gaps that block the most files:", aligned(rows)]
    if environment:
        lines.append(f"environment variables to set: {', '.join(sorted(environment))}")
    return "\n".join(lines)
