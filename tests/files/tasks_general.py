"""Tasks for the YAML round trip. Every `tasks_*.py` here adds its own."""

import platform
from pathlib import Path

import rowmill as rm
from rowmill import tasks
from rowmill.jobs.actions import Forget, If, Pass
from rowmill.jobs.gaps import Gap
from rowmill.jobs.variable_files import ReadVariables
from rowmill.jobs.waiting import Wait


def examples():
    return [
        tasks.Call(platform.node),
        tasks.Copy(["a", "b"], Path("c/"), existing="fail"),
        tasks.Delete("a/*", folders=True),
        tasks.Fail("no: ${luck}", abort=True),
        Gap("it calls Java", type="EVAL", settings={"script": "${a}"}),
        If("$a > 1"),
        tasks.Log(rm.Template("${a} $${b}")),
        tasks.Mail("post", to=["a@example.org", "b@example.org"], attach=["a.csv"]),
        tasks.Mail("post", missing="ignore", folders=True, must_succeed=False, error_into="why"),
        tasks.Move("a", "s3://bucket/b"),
        Pass(),
        tasks.Print("'a' || $b", end=""),
        Forget(["orders", "items"]),
        ReadVariables("a.properties"),
        tasks.Program(["ls", "007"], accept=[0, 1], into="listing"),
        tasks.Run("child.yaml", {"a": 1}, take="b", hide=["c", "d"], tables={"e": "g", "f": None}),
        tasks.Run("a.yaml", defaults={"a": 1}, share=[], take_tables={"b": "c"}),
        tasks.Run("b.yaml", share=["tables"], exit_code_into="code", error_into="why"),
        tasks.Set(a="'x'", name="1"),
        tasks.Sql("shop", "delete from a where b = $b"),
        tasks.Begin("shop", "load", join=True),
        tasks.Sql("shop", "drop table a", transaction="load", must_succeed=False, error_into="why"),
        tasks.Commit("load"),
        tasks.Rollback("load", close=False),
        tasks.Unzip("a.zip", "b"),
        Wait("5m"),
        Wait(until="06:30", day="monday"),
        tasks.WaitForFile("a", settle=0.5),
        tasks.Zip("a", "b.zip"),
    ]
