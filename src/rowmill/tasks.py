"""The tasks that jobs are made of."""

from rowmill.jobs.actions import Fail, Forget, If, Log, Pass, Print, Set
from rowmill.jobs.calling import Call
from rowmill.jobs.file_actions import Copy, Delete, Move, Unzip, WaitForFile, Zip
from rowmill.jobs.file_making import MakeFolder, WriteFile
from rowmill.jobs.file_questions import IfFile
from rowmill.jobs.gaps import Gap
from rowmill.jobs.mail_action import Mail
from rowmill.jobs.nested import Run
from rowmill.jobs.program import Program
from rowmill.jobs.scripting import JavaScript
from rowmill.jobs.shell import Shell
from rowmill.jobs.sql_action import Sql
from rowmill.jobs.transaction_actions import Begin, Commit, Rollback
from rowmill.jobs.variable_files import ReadVariables
from rowmill.jobs.waiting import Wait

__all__ = [
    "Begin",
    "Call",
    "Commit",
    "Copy",
    "Delete",
    "Fail",
    "Forget",
    "Gap",
    "If",
    "IfFile",
    "JavaScript",
    "Log",
    "Mail",
    "MakeFolder",
    "Move",
    "Pass",
    "Print",
    "Program",
    "ReadVariables",
    "Rollback",
    "Run",
    "Set",
    "Shell",
    "Sql",
    "Unzip",
    "Wait",
    "WaitForFile",
    "WriteFile",
    "Zip",
]
