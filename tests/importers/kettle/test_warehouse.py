from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from importers.kettle import warehouse
from servers.databases import execute

SHOP = (
    "create table stores (id int unsigned, opened date)",
    "insert into stores values (1, '2020-02-29'), (2, null)",
    """create table customers (id int, name varchar(40), country_code char(2), active tinyint(1),
        born date, changed datetime)""",
    """insert into customers values (1, ' ann ', 'NL', 1, '1990-05-17', '2024-03-02'),
        (2, '', 'XX', 0, null, '2024-03-02'), (3, 'old', 'NL', 1, null, '2024-02-01')""",
    """create table orders (id bigint, store int, customer int, status enum('paid', 'open'),
        total decimal(10,2), placed timestamp)""",
    """insert into orders values (1, 1, 1, 'paid', 10.10, '2024-03-02 08:00:01'),
        (2, 1, 2, 'open', 5, '2024-03-02'), (3, 1, 9, 'paid', 7, '2024-03-02'),
        (4, 1, 2, 'paid', 0.25, '2024-03-03'), (5, 2, 1, 'paid', 99, '2024-03-04')""",
)
WAREHOUSE = """
create table loads (id int, until timestamp); insert into loads values (41, '2024-03-01');
create table countries (code char(2), name text); insert into countries values ('NL', 'Holland');
create table customers (customer_id int primary key, name varchar(40), country text,
    is_active boolean, born date, first_batch int);
insert into customers values (1, 'Anne', null, false, null, 7);
create sequence fact_seq start 100;
create table orders (fact bigint, order_id int, store smallint,
    customer_id int references customers, total numeric(12,2), placed timestamp);
insert into orders values (1, 1, 1, 1, 1000, '2024-03-02');
create table refusals (order_id int, code text);
create table totals (batch int, store int, total numeric, opened text)
"""
LINES = [
    "run nightly/load.kjb",
    "run yaml/load.yaml",
    "kitchen -file=nightly/load.kjb -param:FIRST_STORE=1 -level=Detailed",
]


@pytest.fixture(autouse=True)
def _imported(cli, mariadb, postgres, smtp, tmp_path, monkeypatch):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    monkeypatch.setenv("DWH_PASSWORD", "open-sesame")
    execute(mariadb, *SHOP)
    execute(postgres, WAREHOUSE)
    warehouse.save(mariadb, postgres, smtp)
    result = cli("import nightly --out yaml")
    assert "6 of 6 files imported whole" in result.err, result


def test_the_yaml_passes_its_check_and_holds_no_password(cli):
    result = cli("check yaml/load.yaml")
    assert result.code == 0, result.err
    written = "".join(each.read_text() for each in Path("yaml").rglob("*.yaml"))
    assert warehouse.STORED_PASSWORD[-12:] not in written


@pytest.mark.parametrize("line", LINES)
def test_the_night_brings_what_has_changed(line, cli, postgres, smtp):
    result = cli(line)
    assert (result.code, smtp.mails) == (0, []), result.out + result.err

    def rows(table):
        return execute(postgres, f"select * from {table} order by 1, 2")

    assert rows("customers") == [
        (1, "Ann", "Holland", True, date(1990, 5, 17), 7),
        (2, "Unknown", "Elsewhere", False, None, 42),
    ]
    assert rows("orders") == [
        (100, 1, 1, 1, Decimal("10.10"), datetime(2024, 3, 2, 8, 0, 1)),
        (102, 4, 1, 2, Decimal("0.25"), datetime(2024, 3, 3)),
        (103, 5, 2, 1, Decimal("99"), datetime(2024, 3, 4)),
    ]
    assert rows("refusals") == [(3, "TOP001")]
    assert rows("totals") == [(42, 1, Decimal("10.35"), "2020/02/29 00:00:00.000"), (42, 2, 99, "")]
    assert rows("loads")[-1] == (42, datetime(2024, 3, 4))


@pytest.mark.parametrize("line", LINES)
def test_a_failure_is_mailed_and_ends_the_job(line, cli, postgres, smtp):
    execute(postgres, "alter table totals add check (store = 1)")
    result = cli(line)
    assert result.code == 1
    (mail,) = smtp.mails
    assert mail.recipients == ["ann@example.org", "bob@example.org"]
    assert mail.message["Subject"] == "load 42 failed"
    assert "totals_store_check" in mail.text()
    assert "open-sesame" not in result.out + result.err + mail.text()
    assert execute(postgres, "select max(id) from loads") == [(41,)]
    assert execute(postgres, "select store from totals") == [(1,)]
