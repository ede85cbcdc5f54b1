"""When a step may use the transaction of its flow, whose one connection all share."""

from typing import Annotated

from rowmill.connectors.databases.addresses import Database
from rowmill.connectors.databases.holding import Held, Share
from rowmill.connectors.databases.transactions import Transaction
from rowmill.model.options import one_or_more
from rowmill.model.project import Connection
from rowmill.model.query import Query, StepContext
from rowmill.model.step import Input

After = Annotated[list[Input] | Input, one_or_more(Input)]
"""An option that names steps which must have passed on all their rows first."""


def transaction_of(
    connection: Connection | str, name: str | None, context: StepContext
) -> Transaction:
    """The flow's own, or its share in the job's of this name. A mere check has none of those."""
    if name and (context.writes or context.run.held is not None):
        return Share.within(Held.named(name, context.run), context)
    return Transaction.of(Database.of_step(connection, context), context)


def once_done(steps: After | None, transaction: Transaction, context: StepContext) -> Transaction:
    """The transaction, once these steps have run."""
    for each in steps if isinstance(steps, list) else [steps] if steps else []:
        if Transaction.any_reshapes(context):
            context.require_data()
        context.fetch_small(context.input(each), 0)
    return transaction


def in_turn(rows: Query, transaction: Transaction) -> Query:
    """The rows, held back until the flow's earlier steps in this transaction are done."""
    transaction.sinks += 1
    return rows.gather("FROM input_1") if transaction.sinks > 1 else rows


def lent_after(steps: After | None, database: Database, context: StepContext) -> Transaction | None:
    """For a step that reads: the transaction in which these steps wrote, if they wrote here."""
    if not steps:
        return None
    if not (transaction := once_done(steps, Transaction.of(database, context), context)).is_open:
        return None
    transaction.sinks += 1
    return transaction


def place_to_read(
    connection: Connection | str,
    transaction: str | None,
    after: After | None,
    context: StepContext,
    *,
    writes: bool = False,
) -> tuple[Database, Transaction | None]:
    """The database of a query, and the transaction whose work it must see, if there is one."""
    own = transaction_of(connection, transaction, context)
    if isinstance(own, Share) and (own.held.is_used or after or writes):
        return own.database, once_done(after, own, context)
    database = own.database if transaction else Database.of_step(connection, context)
    return database, lent_after(after, database, context)
