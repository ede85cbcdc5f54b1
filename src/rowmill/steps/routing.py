"""Steps that send each row one way or another."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field

from rowmill.model import sql
from rowmill.model.errors import CheckError
from rowmill.model.operations import Test
from rowmill.model.options import Expression
from rowmill.model.query import Query
from rowmill.model.step import MAIN, Ports, Transform, check_port_names, step
from rowmill.steps.operands import NonEmpty


@step
class Filter(Transform):
    """Keep the rows for which a condition is true. The others, null ones too, go to `otherwise`.

    >>> large = Rows(n=[1, 5, None]) >> Filter("n > 2")
    >>> show(large.otherwise)
    n
    1
    null
    """

    condition: Expression
    """An expression that is true for the rows to keep."""

    @property
    def ports(self) -> tuple[str, ...]:
        return ("otherwise",)

    def query(self, rows: Query) -> Ports:
        rows, holds = rows.test(self.condition)
        return {MAIN: rows.keep(holds), "otherwise": rows.keep(holds, Test.NOT_TRUE)}


@step
class Switch(Transform):
    """Send each row to the first case that is true for it. The rest leave by the main output.

    >>> sizes = Rows(n=[1, 50, 500]) >> Switch(large="n > 100", medium="n > 10")
    >>> show(sizes.medium)
    n
    50
    """

    bare: ClassVar[bool] = True
    cases: dict[str, Expression]
    """A condition for each output, in the order they are tried."""

    def __init__(self, cases: Mapping[str, str] | None = None, /, **more: str) -> None:
        super().__init__({**(cases or {}), **more})

    def validate(self) -> None:
        check_port_names(self.cases)
        if MAIN in self.cases:
            raise CheckError(f"no case can be named {MAIN}: that output is for the rest")

    @property
    def ports(self) -> tuple[str, ...]:
        return tuple(self.cases)

    def query(self, rows: Query) -> Ports:
        outputs = {}
        for name, condition in self.cases.items():
            rows, holds = rows.test(condition)
            outputs[name], rows = rows.keep(holds), rows.keep(holds, Test.NOT_TRUE)
        return {**outputs, MAIN: rows}


@step
class Distribute(Transform):
    """Deal the rows out to several outputs in turn. The first output is also the main one.

    >>> show((Generate(5) >> Distribute(["odd", "even"])).even)
    n
    2
    4
    """

    outputs: Annotated[list[str], Field(min_length=1)]
    """Their names."""

    def validate(self) -> None:
        check_port_names(self.outputs)
        if len({MAIN, *self.outputs}) <= len(self.outputs):
            raise CheckError(f"each output needs a name of its own, other than {MAIN}")

    @property
    def ports(self) -> tuple[str, ...]:
        return tuple(self.outputs)

    def query(self, rows: Query) -> Ports:
        from rowmill.steps.order import counted  # A filter starts sooner without it.

        rows, turn = counted(rows)
        dealt = {
            name: rows.where(f"{sql.name(turn)} % {len(self.outputs)} = {number}")
            for number, name in enumerate(self.outputs)
        }
        return {**dealt, MAIN: dealt[self.outputs[0]]}


@step
class Validate(Transform):
    """Reject each row for which some condition is false or null, with every reason that applies.

    >>> checked = Rows(age=[30, -1]) >> Validate({"age is negative": "age >= 0"})
    >>> show(checked.rejects >> Select("age", "reason"))
    age  reason
    -1   age is negative
    """

    bare: ClassVar[bool] = True
    rules: dict[NonEmpty, Expression]
    """What must be true, by the reason to give where it is not."""

    def __init__(self, rules: Mapping[str, str] | None = None, /, **more: str) -> None:
        super().__init__({**(rules or {}), **more})

    def query(self, rows: Query) -> Ports:
        tests = {reason: rows.context.hidden("value") for reason in self.rules}
        rows = rows.tests({holds: self.rules[reason] for reason, holds in tests.items()})
        reasons = [f"CASE WHEN {h} IS NOT TRUE THEN {sql.literal(r)} END" for r, h in tests.items()]
        all_hold, joined = " AND ".join(["true", *tests.values()]), ", ".join(["NULL", *reasons])
        return rows.reject(f"CASE WHEN ({all_hold}) IS NOT TRUE THEN concat_ws('; ', {joined}) END")
