import json
from pathlib import Path

import pytest
from kettle_files import ktr, step, xml
from kettle_jobs import kjb, run, setting
from support import write

from rowmill.importers.kettle.connections import Dialect, connection
from rowmill.importers.kettle.library import Library
from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.kettle.sql_text import sql_text
from rowmill.importers.marks import written
from rowmill.importers.translated import Untranslatable

ODBC = "?driver=ODBC+Driver+18+for+SQL+Server&Encrypt=no"


@pytest.fixture(autouse=True)
def _no_home(monkeypatch, tmp_path):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))


def block(kind, database="shop", attributes=None, **more):
    pairs = [{"code": code, "attribute": value} for code, value in (attributes or {}).items()]
    place = {"server": "db", "database": database, "attributes": {"attribute": pairs}}
    return {"name": "Shop", "type": kind, **place, **more}


def generic(url):
    return block("GENERIC", attributes={"CUSTOM_URL": url})


def source(*blocks, library=None):
    return SourceFile(Path(ktr(connection=list(blocks))), library or Library())


def whole_option(*blocks):
    return written(connection(source(*blocks), "shop"))


def option(*blocks):
    found = whole_option(*blocks)
    return found if isinstance(found, str) else {k: found[k] for k in found if k != "options"}


@pytest.mark.parametrize(
    ("given", "url"),
    [
        (block("MYSQL", "shop?useUnicode=true", port=3306), "mysql://db:3306/shop"),
        (block("MARIADB", port=-1), "mariadb://db/shop"),
        (block("GREENPLUM", "${DB}", port="${db.port}"), "postgresql://db:${db.port}/${DB}"),
        (block("SQLITE", "/data/shop.db", username="x"), "sqlite:////data/shop.db"),
        (block("ORACLE", "XE", port=1521), "oracle://db:1521/XE"),
        (block("ORACLE", "/sales"), "oracle://db/?service_name=sales"),
        (
            block("MSSQL", attributes={"EXTRA_OPTION_MSSQL.instance": "a"}),
            rf"mssql://db\a/shop{ODBC}",
        ),
        (generic("jdbc:postgresql://${H}:5433/a"), "postgresql://${H}:5433/a"),
        (generic("jdbc:sqlserver://h:1;databaseName=a"), f"mssql://h:1/a{ODBC}"),
        (generic("jdbc:oracle:thin:@//h:1/a"), "oracle://h:1/?service_name=a"),
        (generic("jdbc:sqlite:a.db"), "sqlite:///a.db"),
    ],
)
def test_a_connection_becomes_a_url(given, url):
    assert option(given) == {"url": url}


@pytest.mark.parametrize(
    ("given", "variable"),
    [
        (block("MYSQL", username="ann", password="Encrypted 2be98af"), "SHOP_PASSWORD"),
        (block("MYSQL", username="ann", password="${db.pass}"), "DB_PASS"),
        (generic("jdbc:mysql://db/shop?user=ann&password=hunter2"), "SHOP_PASSWORD"),
    ],
)
def test_a_password_comes_from_the_environment(given, variable):
    login = {"user": "ann", "password": f"${{env.{variable}}}"}
    assert option(given) == {"url": "mysql://db/shop", **login}


def test_what_the_files_do_not_tell_is_a_name_to_define():
    assert option() == "shop"
    assert option(block("H2")) == "Shop"
    assert option(block("MYSQL", "sales", access="JNDI")) == "sales"


def test_a_connection_of_the_project_comes_first():
    file = source(block("MYSQL", access="JNDI"), library=Library(defined=["Shop"]))
    assert connection(file, "Shop") == "Shop"


def test_a_jndi_name_is_found_in_its_properties():
    write("simple-jndi/jdbc.properties", "sales/url=jdbc:mysql://h/a\nsales/user=ann\n")
    assert option(block("MYSQL", "sales", access="JNDI")) == {"url": "mysql://h/a", "user": "ann"}


def test_a_shared_connection_comes_before_the_own_and_a_repositorys_after_it():
    write("Shop.kdb", xml("connection", block("MYSQL", "stored")))
    assert option() == {"url": "mysql://db/stored"}
    assert option(block("MYSQL")) == {"url": "mysql://db/shop"}
    write(".kettle/shared.xml", xml("sharedobjects", {"connection": block("MYSQL", "shared")}))
    assert option(block("MYSQL")) == {"url": "mysql://db/shared"}


def test_hop_keeps_connections_in_its_metadata():
    given = {"POSTGRESQL": {"hostname": "${HOST}", "databaseName": "a", "port": "5432"}}
    write("metadata/rdbms/shop.json", json.dumps({"name": "shop", "rdbms": given}))
    file = SourceFile(Path(write("flow.hpl", "<pipeline/>")), Library())
    assert written(connection(file, "shop"))["url"] == "postgresql://${HOST}:5432/a"


def test_settings_at_the_opening_go_to_the_driver_and_other_statements_are_a_gap():
    opening = {"SQL_CONNECT": "SET NAMES 'utf8'; set search_path to a, b;"}
    found = whole_option(block("POSTGRESQL", attributes=opening))
    assert found["options"] == {"local_time": True, "options": "-c search_path=a,b"}
    with pytest.raises(Untranslatable, match="statements of its own"):
        option(block("POSTGRESQL", attributes={"SQL_CONNECT": "call setup()"}))


def test_names_are_quoted_as_in_kettle():
    mysql, postgres = (Dialect.of(source(block(kind)), "Shop") for kind in ("MYSQL", "POSTGRESQL"))
    assert [mysql.quoted(name) for name in ("Id", "key", "a b")] == ["Id", "`key`", "`a b`"]
    assert [postgres.quoted(name) for name in ("Orders", "user")] == ["Orders", '"user"']


@pytest.mark.parametrize(
    ("given", "switches"),
    [
        (block("POSTGRESQL"), "local_time"),
        (block("MYSQL"), "local_time booleans"),
        (block("MARIADB"), "local_time booleans null_zero_dates"),
        (block("MYSQL", attributes={"EXTRA_OPTION_MYSQL.tinyInt1isBit": "false"}), "local_time"),
        (
            generic("jdbc:mysql://db/a?zeroDateTimeBehavior=CONVERT_TO_NULL"),
            "local_time booleans null_zero_dates",
        ),
    ],
)
def test_values_are_read_as_the_jdbc_driver_gives_them(given, switches):
    zeros = ["number_zeros"] * (given["type"] != "POSTGRESQL")
    assert whole_option(given)["options"] == dict.fromkeys([*switches.split(), *zeros], True)


def test_sql_is_marked_for_pasting_only_if_it_has_a_variable():
    plain, pasted = "select '$x ?', ? from v$session -- $y", "select '${a.b}' from ${s}.t"
    assert written(sql_text(source(), plain, "shop")) == plain
    assert written(sql_text(source(), pasted, "shop")) == {"paste": pasted}


def test_variables_stay_text_unless_kettle_substitutes_them():
    assert sql_text(source(), "select '${x}'", "shop", substitutes=False) == "select '${x}'"


def test_a_variable_that_is_a_password_is_never_copied_whatever_its_name(cli):
    shop = block("MYSQL", username="ann", password="${senha}")
    query = step("TableInput", connection="Shop", sql="select 1")
    ktr(query, connection=shop, params={"senha": "hunter1"}, path="etl/flow.ktr")
    entries = setting(senha="hunter2"), run("flow.ktr", given=[("senha", "hunter3")])
    kjb(*entries, params={"senha": "hunter4"}, path="etl/job.kjb")
    assert "to set: SENHA" in cli("import etl --out yaml").err
    assert "hunter" not in "".join(each.read_text() for each in Path("yaml").iterdir())
