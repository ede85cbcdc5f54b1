"""The tasks that jobs are made of."""

from rowmill.jobs.actions import Fail, Log, Set
from rowmill.jobs.calling import Call
from rowmill.jobs.file_actions import Copy, Delete, Move, Unzip, WaitForFile, Zip
from rowmill.jobs.mail_action import Mail
from rowmill.jobs.nested import Run
from rowmill.jobs.program import Program
from rowmill.jobs.sql_action import Sql

__all__ = [
    "Call",
    "Copy",
    "Delete",
    "Fail",
    "Log",
    "Mail",
    "Move",
    "Program",
    "Run",
    "Set",
    "Sql",
    "Unzip",
    "WaitForFile",
    "Zip",
]
