"""The call campaign in Flink SQL, with checkpoints. A parallelism of 1 keeps the records' order.

    python with_flink.py INBOX CRM OUT SCRATCH

It prints the seconds of the job, less those of the same job on one record. No Python runs for a
record. Flink SQL cannot express three things, and only the last is bridged within that time:

- Reading files in order, with line numbers. They are joined beforehand into one, in which each
  record has its group, file and line.
- Naming output files, and merging branches in order. Rows say which file they are for, and are
  dealt out and put in order afterwards.
- A lookup in a file: there is only a regular join, which would race the customers against the
  calls. IsCustomer.java holds them in a set, as the full cache of a lookup join would.

Like Bytewax it is spared expiry, a ledger, an archive, counters and holding rejects.
"""

import csv
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pyflink
from pyflink.common import Configuration
from pyflink.table import EnvironmentSettings, TableEnvironment

GROUPS = {"RGN1": "01", "RGN2": "02"}
LEVELS = [
    ("Threshold1", "talked", 900),
    ("Threshold2", "talked", 1800),
    ("DroppedCalls", "drops", 5),
]
HOSTS = ["jobmanager.bind-host", "taskmanager.bind-host", "rest.bind-address"]
HOSTS += ["jobmanager.rpc.address", "taskmanager.host", "rest.address"]
SETTINGS = {
    "parallelism.default": "1",
    "pipeline.object-reuse": "true",
    "state.backend.type": "hashmap",
    "execution.checkpointing.interval": "10 s",
    "restart-strategy.type": "none",
    "table.optimizer.reuse-optimize-block-with-digest-enabled": "true",
    **dict.fromkeys(HOSTS, "127.0.0.1"),
}
SO_FAR = "ORDER BY arrived ROWS UNBOUNDED PRECEDING"
VIEWS = {
    "laid_out": """
        SELECT grp, file, line, arrived, f1 = '1' AS is_voice, f2 AS number, f4 AS caller,
            f6 AS calling_no, f7 AS callee, IF(f1 = '1', f11, f9) AS called_no,
            IF(f1 = '1', f14, f11) AS cause, TRY_CAST(IF(f1 = '1', f15, f12) AS INT) AS kind,
            IF(f1 = '1', TRY_CAST(f16 AS INT), 0) AS talk,
            CASE WHEN f1 = '1' AND f20 IS NOT NULL AND f21 IS NULL THEN f19
                WHEN f1 = '2' AND f16 IS NULL THEN f15 END AS t
        FROM records
    """,
    "dated": """
        SELECT *, TRY_CAST(CONCAT(
            SUBSTR(t, 13, 2), SUBSTR(t, 11, 2), '-', SUBSTR(t, 9, 2), '-', SUBSTR(t, 7, 2)
        ) AS DATE) AS dated
        FROM laid_out
    """,
    "judged": """
        SELECT grp, file, line, arrived, dated,
            CONCAT_WS(',', grp, number, calling_no, called_no, t) AS id,
            CASE WHEN dated IS NULL OR kind IS NULL OR talk IS NULL THEN 1
                WHEN is_customer(IF(is_voice AND kind = 0, callee, caller)) THEN 0
                ELSE 4 END AS code,
            CASE WHEN is_voice AND kind = 3 THEN caller
                WHEN is_voice AND kind IN (1, 2, 4, 6) THEN callee END AS subscriber,
            IF(kind = 3, talk, 0) AS talked,
            IF(TRIM(LEADING '0' FROM cause) IN ('10', '1F'), 0, 1) AS drops
        FROM dated
    """,
    # Deduplication by ROW_NUMBER would not give the duplicates.
    "counted": f"""
        SELECT grp, file, line, arrived, dated, subscriber, talked, drops,
            COUNT(*) OVER (PARTITION BY id {SO_FAR}) AS seen
        FROM judged WHERE code = 0
    """,
    "calls": f"""
        SELECT grp, arrived, dated, subscriber, talked, drops,
            MAX(dated) OVER (PARTITION BY grp, subscriber {SO_FAR}) AS newest
        FROM counted WHERE seen = 1 AND subscriber IS NOT NULL
    """,
    "totals": f"""
        SELECT grp, dated, subscriber, talked, drops,
            SUM(talked) OVER same_day AS all_talked, SUM(drops) OVER same_day AS all_drops
        FROM calls WHERE TIMESTAMPDIFF(DAY, dated, newest) < 5 AND talked + drops > 0
        WINDOW same_day AS (PARTITION BY grp, subscriber, dated {SO_FAR})
    """,
}
IMSI = ", ".join(f"SUBSTR(subscriber, {(place ^ 1) + 1}, 1)" for place in range(14))
EVENTS = " UNION ALL ".join(
    f"""
    SELECT CONCAT('{name}_CDR-', grp, '.csv'), CONCAT({IMSI}), dated, all_{what}
    FROM totals WHERE all_{what} >= {level} AND all_{what} - {what} < {level}
    """
    for name, what, level in LEVELS
)
REJECTS = """
    SELECT file, line, code FROM judged WHERE code > 0
    UNION ALL SELECT file, line, 2 FROM counted WHERE seen > 1
"""


def compiled(scratch: Path) -> Path:
    jar, source = scratch / "functions.jar", Path(__file__).with_name("IsCustomer.java")
    libraries = Path(pyflink.__file__).parent / "lib" / "*"
    subprocess.run(["javac", "-proc:none", "-cp", libraries, "-d", scratch, source], check=True)
    subprocess.run(["jar", "cf", jar, "-C", scratch, "IsCustomer.class"], check=True)
    return jar


def join(inbox: Path, joined: Path) -> None:
    with joined.open("w") as file:
        for path in sorted(inbox.iterdir(), key=lambda each: each.name.split("_")[2]):
            start = f"{GROUPS.get(path.name.split('_')[1], '00')},{path.name}"
            lines = enumerate(path.read_text().splitlines(), 1)
            file.writelines(f"{start},{number},{line}\n" for number, line in lines if line)


def run(records: Path, crm: Path, jar: Path, folder: Path) -> float:
    """The seconds for which the job ran."""
    settings = Configuration()
    for name, value in SETTINGS.items():
        settings.set_string(name, value)
    settings.set_string("execution.checkpointing.dir", (folder / "checkpoints").as_uri())
    settings.set_string("pipeline.global-job-parameters", f"crm:{crm}")
    flink = TableEnvironment.create(
        EnvironmentSettings.new_instance().with_configuration(settings).build()
    )
    flink.execute_sql(f"CREATE TEMPORARY FUNCTION is_customer AS 'IsCustomer' USING JAR '{jar}'")

    def table(name: str, columns: str, path: Path) -> None:
        # A record that is short has nulls in the columns that it lacks.
        flink.execute_sql(f"""
            CREATE TABLE {name} ({columns}) WITH (
                'connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv',
                'csv.ignore-parse-errors' = 'true', 'csv.disable-quote-character' = 'true'
            )
        """)

    fields = ", ".join(f"f{number} STRING" for number in range(1, 22))
    table("records", f"grp STRING, file STRING, line INT, {fields}, arrived AS PROCTIME()", records)
    table("events", "file STRING, imsi STRING, dated DATE, total INT", folder / "events")
    table("rejects", "file STRING, line INT, code INT", folder / "rejects")
    for name, query in VIEWS.items():
        flink.execute_sql(f"CREATE TEMPORARY VIEW {name} AS {query}")
    job = flink.create_statement_set()
    job.add_insert_sql(f"INSERT INTO events {EVENTS}")
    job.add_insert_sql(f"INSERT INTO rejects {REJECTS}")
    result = job.execute().get_job_client().get_job_execution_result().result()
    return result.get_net_runtime() / 1000


def deal_out(folder: Path, out: Path) -> None:
    def rows(table: str) -> list[list[str]]:
        parts = sorted((folder / table).glob("part-*"), key=lambda p: int(p.name.split("-")[-1]))
        return [row for part in parts for row in csv.reader(part.read_text().splitlines())]

    files = defaultdict(list)
    for file, imsi, day, total in rows("events"):
        files[file].append(f'"{imsi}","{".".join(reversed(day.split("-")))}",{total}\n')
    for file, line, code in sorted(rows("rejects"), key=lambda row: int(row[1])):
        files[f"{file}.rej.csv"].append(f"{code},rejected,{line}\n")
    for name, lines in files.items():
        (out / name).write_text("".join(lines))


def main(inbox: Path, crm: Path, out: Path, scratch: Path) -> None:
    # Or else PyFlink listens on every interface, for Python functions that this job does not have.
    os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112
    os.environ["JVM_ARGS"] = "-XX:+UseParallelGC -Xms4g"  # For throughput.
    jar, every, one = compiled(scratch), scratch / "every.csv", scratch / "one.csv"
    join(inbox, every)
    with every.open() as file:
        one.write_text(file.readline())
    run(one, crm, jar, scratch / "warming")
    start_up = run(one, crm, jar, scratch / "starting")
    seconds = run(every, crm, jar, scratch / "whole")
    deal_out(scratch / "whole", out)
    print(seconds - start_up)


if __name__ == "__main__":
    main(*(Path(each).absolute() for each in sys.argv[1:]))
