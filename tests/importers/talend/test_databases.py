import json
from datetime import datetime
from itertools import pairwise

import pytest
from servers.databases import execute
from talend_databases import ERRORS, PEOPLE, Shop
from talend_files import (
    chain,
    columns,
    fixed,
    gaps,
    item,
    java,
    kept,
    node,
    on,
    row,
    run,
    tables,
    through,
    yaml_of,
)

from rowmill.importers.talend.library import Library
from rowmill.model.errors import RowmillError


def in_order(*subjobs):
    """Each is a node or a chain."""
    firsts = [(each[0] if isinstance(each, list) else each).name for each in subjobs]
    return [*subjobs, *(on("SUBJOB_OK", a, b) for a, b in pairwise(firsts))]


def reading(*keys):
    """A node that copies numbers of the globalMap to tHashOutput_9."""
    schema = ", ".join(f"n{n}:Integer" for n in range(len(keys)))
    values = [[f'(Integer) globalMap.get("{key}")'] for key in keys]
    return chain(fixed(schema, values, name="tFixedFlowInput_9"), kept(schema, 9))


def test_every_type_goes_into_a_new_table_and_comes_back(each_shop):
    schema = columns(
        "*id:int, n:Long, x:Double, f:Float, ok:Boolean, c:Character, at:Date, sum:BigDecimal, Note"
    )
    schema[7] |= {"length": "9", "precision": "2"}
    day = ['TalendDate.parseDate("yyyy-MM-dd HH:mm", "2024-02-29 10:30")']
    full = [1, ["5L"], 0.1, ["0.5f"], True, ["'c'"], day, ['new BigDecimal("1.245")'], "it's"]
    making = each_shop.output(schema=schema, TABLE_ACTION="DROP_IF_EXISTS_AND_CREATE")
    query = each_shop.node("Input", schema, QUERY='"select *\r\nfrom people -- all\r\norder by id"')
    each_shop.fill()
    found = tables(
        *in_order(chain(fixed(schema, full, [2, *[None] * 8]), making), chain(query, kept(schema)))
    )
    assert found[1] == [
        (1, 5, 0.1, 0.5, True, "c", datetime(2024, 2, 29, 10, 30), "1.25", "it's"),
        (2, *[None] * 8),
    ]


def test_columns_are_read_by_position_as_the_schema_types_them(each_shop):
    query = java("select 7.9 as b, '12' as a, 3, ' x ', ' y ', 1, '2024-01-05', 'more'")
    schema = "a:Integer, b:Long, c, d, e, f:Boolean, g:Date"
    trim = [{"SCHEMA_COLUMN": "d", "TRIM": True}]
    assert through(each_shop.node("Input", schema, QUERY=query, TRIM_COLUMN=trim)) == [
        (7, 12, "3", "x", " y ", True, datetime(2024, 1, 5))
    ]


def test_a_null_in_a_primitive_column_fails(shop):
    with pytest.raises(RowmillError, match="null, but not nullable"):
        through(shop.node("Input", "a:int", QUERY='"select null"'))


def test_values_in_a_query_are_bound_and_names_are_pasted(each_shop):
    each_shop.fill("(1, 'O''Neil')", "(2, 'ann')", "(3, 'O''Neil')")
    query = (
        '"select id from " + context.table + " where name like \'" + context.who + "%\'"'
        ' + " and id > " + (context.n - 1) + " and id in (" + context.ids + ")"'
    )
    context = {"table": "people", "who": "O'N", "n:Integer": 2, "ids": "1, 2, 3"}
    source = each_shop.node("Input", "id:int", QUERY=query)
    assert through(source, contexts={"Default": context}) == [(3,)]


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ('"select 1 where a = \'" + context.a + "\'"', "sql: select 1 where a = $a"),
        ('"select date \'" + context.a + "\'"', "select date '${a}'"),
        ('"select 1 where a in (\'" + context.a + "\')"', "in ('${a}')"),
        ('"select 1 where a = " + context.a', "where a = ${a}"),
        ('"select 1 where a = \'" + context.a.replace("\'", "\'\'") + "\'"', "a = '${"),
        ('1 + 2 + "" == "" ? "select 1" : "select 2"', "select 2"),
    ],
)
def test_only_what_is_sure_to_be_one_value_is_bound(query, written):
    source = node("tMysqlInput_1", "a", QUERY=query, HOST='"db"')
    assert written in yaml_of(chain(source, kept("a")), contexts={"Default": {"a": "x"}})


@pytest.mark.parametrize(
    ("action", "stored", "counts"),
    [
        ("INSERT_OR_UPDATE", [(1, "new"), (2, "old"), (3, "new")], (2, 1, 1, 0)),
        ("UPDATE", [(1, "new"), (2, "old")], (2, 0, 1, 0)),
        ("DELETE", [(2, "old")], (2, 0, 0, 1)),
    ],
)
def test_each_data_action_passes_all_rows_on_and_counts(shop, action, stored, counts):
    shop.fill("(1, 'old')", "(2, 'old')")
    loading = chain(fixed(PEOPLE, [1, "new"], [3, "new"]), shop.output(action), kept(PEOPLE))
    keys = [f"tSQLiteOutput_1_NB_LINE{n}" for n in ("", "_INSERTED", "_UPDATED", "_DELETED")]
    found = tables(*in_order(loading, reading(*keys)))
    assert (shop.people(), found[1], found[9]) == (stored, [(1, "new"), (3, "new")], [counts])


def test_refused_rows_are_rejected_or_skipped_unless_it_is_to_die(shop):
    shop.fill("(1, 'old')")
    given = fixed(PEOPLE, [1, "again"], [2, "new"])
    with pytest.raises(RowmillError, match="UNIQUE"):
        run(chain(given, shop.output()))
    output = shop.output(DIE_ON_ERROR=False, rejects=True)
    rejecting = [kept(PEOPLE + ERRORS), row(output.name, "tHashOutput_1", connector="REJECT")]
    counting = reading("tSQLiteOutput_1_NB_LINE_INSERTED", "tSQLiteOutput_1_NB_LINE_REJECTED")
    found = tables(*in_order(chain(given, output), counting), rejecting)
    assert found[1] == [(1, "again", None, "UNIQUE constraint failed: people.id")]
    assert found[9] == [(1, 1)]
    run(chain(fixed(PEOPLE, [2, "again"], [3, "new"]), shop.output(DIE_ON_ERROR=False)))
    assert shop.people() == [(1, "old"), (2, "new"), (3, "new")]


def test_field_options_choose_keys_and_columns_under_their_names_in_the_table(shop):
    execute(shop.url, "create table people (id integer primary key, full_name, made, seen)")
    schema = columns("*id:int, name, made, seen")
    schema[1]["originalDbColumnName"] = "full_name"
    switches = {"id": (), "name": ("UPDATE_KEY", "INSERTABLE"), "made": ("INSERTABLE",)}
    switches["seen"] = ("UPDATABLE",)
    chosen = [
        {"SCHEMA_COLUMN": name} | {n: n in on for n in ("UPDATE_KEY", "INSERTABLE", "UPDATABLE")}
        for name, on in switches.items()
    ]
    options = {"USE_FIELD_OPTIONS": True, "FIELD_OPTIONS": chosen, "SUPPORT_NULL_WHERE": True}
    given = fixed(schema, [9, None, "a", "a"], [9, None, "b", "b"], [9, "bob", "c", "c"])
    run(chain(given, shop.output("UPDATE_OR_INSERT", schema, **options)))
    assert shop.people() == [(1, None, "a", "b"), (2, "bob", "c", None)]


def test_the_own_actions_of_mysql_and_additional_columns(mariadb):
    shop = Shop(mariadb).fill("(1, 'old')", "(2, 'old')", "(3, 'old')")
    upper = [{"NAME": '"name"', "SQL": '"upper(?)"', "POS": "REPLACE", "REFCOL": "name"}]
    outputs = [
        shop.output("INSERT_IGNORE", number=1),
        shop.output("REPLACE", number=2),
        shop.output("INSERT_ON_DUPLICATE_KEY_UPDATE", number=3),
        shop.output("INSERT", number=4, ADD_COLS=upper),
    ]
    givens = [fixed(PEOPLE, [n, "new"], name=f"tFixedFlowInput_{n}") for n in range(1, 5)]
    run(*in_order(*map(chain, givens, outputs)))
    assert shop.people() == [(1, "old"), (2, "new"), (3, "new"), (4, "NEW")]


def test_a_table_that_is_cleared_keeps_its_rows_if_the_load_fails(shop):
    shop.fill("(1, 'old')")
    with pytest.raises(RowmillError):
        run(chain(fixed(PEOPLE, [2, "a"], [2, "b"]), shop.output(TABLE_ACTION="CLEAR")))
    assert shop.people() == [(1, "old")]


def test_a_statement_runs_for_each_row_with_its_values_bound(each_shop):
    each_shop.fill()
    insert = '"insert into people values (" + row1.id + ", \'" + row1.name + "\')"'
    values = [{"PARAMETER_INDEX": 1, "PARAMETER_VALUE": "row2.id"}]
    adding = each_shop.node("Row", PEOPLE, QUERY=insert, USE_NB_LINE="NB_LINE_INSERTED")
    marking = each_shop.node(
        "Row",
        PEOPLE,
        2,
        QUERY='"update people set id = id + 10 where id = ?"',
        USE_PREPAREDSTATEMENT=True,
        SET_PREPAREDSTATEMENT_PARAMETERS=values,
    )
    loading = chain(fixed(PEOPLE, [1, "O'Neil"], [1, "again"], [2, None]), adding, marking)
    found = tables(*in_order(loading, reading(f"{adding.name}_NB_LINE_INSERTED")))
    assert (each_shop.people(), found[9]) == ([(11, "O'Neil"), (12, "null")], [(2,)])


def test_a_statement_that_fails_is_only_told_of_unless_it_is_to_die(shop):
    dropping = {"QUERY": '"drop table absent"'}
    keys = [[f'(String) globalMap.get("tSQLiteRow_1_{n}")'] for n in ("QUERY", "ERROR_MESSAGE")]
    [(query, error)] = tables(
        *in_order(shop.node("Row", **dropping), chain(fixed("a, b", keys), kept("a, b")))
    )[1]
    assert query == "drop table absent"
    assert "no such table" in error
    with pytest.raises(RowmillError, match="no such table"):
        run(shop.node("Row", DIE_ON_ERROR=True, **dropping))


def two_loads(shop, second, **settings):
    copying = shop.node("Input", PEOPLE, within=True, QUERY=java(second))
    ending = {"CONNECTION": f"t{shop.product}Connection_1"}
    return [
        *in_order(
            shop.node("Connection", **settings),
            chain(fixed(PEOPLE, [1, "ann"]), shop.output(within=True)),
            chain(copying, shop.output(number=2, within=True)),
            node(f"t{shop.product}Commit_1", **ending),
        ),
        node(f"t{shop.product}Rollback_1", **ending),
        on("SUBJOB_ERROR", copying.name, f"t{shop.product}Rollback_1"),
    ]


def test_subjobs_share_the_transaction_of_a_connection(each_shop):
    each_shop.fill()
    with pytest.raises(RowmillError):
        run(*two_loads(each_shop, "select id, name from people"))
    assert each_shop.people() == []
    run(*two_loads(each_shop, "select id + 1, name from people"))
    assert each_shop.people() == [(1, "ann"), (2, "ann")]


def test_with_auto_commit_a_rollback_undoes_nothing(shop):
    with pytest.raises(RowmillError):
        run(*two_loads(shop.fill(), "select id, name from people", AUTO_COMMIT=True))
    assert shop.people() == [(1, "ann")]


def test_a_temporary_table_outlasts_its_subjob_under_auto_commit(shop):
    statements = ["create temp table t as select 1, 'ann'", "insert into people select * from t"]
    steps = [shop.node("Row", "", n, within=True, QUERY=java(s)) for n, s in enumerate(statements)]
    run(*in_order(shop.fill().node("Connection", AUTO_COMMIT=True), *steps))
    assert shop.people() == [(1, "ann")]


def connections(*nodes, **options):
    library = Library(output=lambda path: path)
    assert not library.translate(item(*nodes, **options)).result.gaps
    return json.loads(json.dumps(library.connections).replace("\\u0000", "%"))


@pytest.mark.parametrize(
    ("product", "settings", "url"),
    [
        ("Mysql", {"DB_VERSION": "MARIADB"}, "mariadb://%host%:1/shop"),
        (
            "Oracle",
            {"CONNECTION_TYPE": "ORACLE_SERVICE_NAME"},
            "oracle://%host%:1/?service_name=shop",
        ),
        ("MSSql", {}, "mssql://%host%:1/shop?driver="),
        ("JDBC", {"URL": '"jdbc:postgresql://" + context.host + "/a"'}, "postgresql://%host%/a"),
    ],
)
def test_a_connection_keeps_its_variables_and_leaves_its_password_behind(product, settings, url):
    login = {"HOST": "context.host", "PORT": '"1"', "DBNAME": '"shop"', "USER": '"ann"'}
    made = node(f"t{product}Connection_1", PASS="enc:system:abc", **login, **settings)
    found = connections(made, contexts={"Default": {"host": "db"}})["shop"]
    assert found["url"].startswith(url)
    assert (found["user"], found["password"]) == ("ann", "%env.SHOP_PASSWORD%")


def stored(**values):
    """As Studio 7 keeps the settings of a JDBC or a Snowflake node."""
    return {
        n: v if isinstance(v, dict) and "@type" not in v else {"storedValue": v}
        for n, v in values.items()
    }


def test_a_jdbc_node_may_have_its_settings_as_json(shop):
    shop.fill("(1, 'old')")
    place = stored(jdbcUrl=java(shop.url.replace("sqlite:///", "jdbc:sqlite:")))
    kind = {"@id": 4, "@type": "ReferenceType", "name": "COMPONENT_INSTANCE"}
    refers = stored(referenceType={"@type": "", "@ref": 4}, componentInstanceId="tJDBCConnection_1")
    refers["referenceType"]["possibleValues"] = {"@items": [kind]}
    writing = stored(
        tableSelection=stored(tablename="people"),
        dataAction={"@type": "DataAction", "name": "INSERT"},
        clearDataInTable={"@type": "boolean", "value": True},
    )

    def made(role, schema="", **own):
        return node(f"tJDBC{role}_1", schema, PROPERTIES=json.dumps(own))

    opening = made("Connection", connection=place, **stored(useAutoCommit=True, autocommit=False))
    loading = [
        fixed(PEOPLE, [2, "new"]),
        made("Output", PEOPLE, referencedComponent=refers, **writing),
    ]
    source = made("Input", PEOPLE, connection=place, **stored(sql='"select * from people"'))
    steps = in_order(
        opening, chain(*loading), made("Commit", referencedComponent=refers), [source, kept(PEOPLE)]
    )
    assert tables(*steps, row(source.name, "tHashOutput_1", connector="MAIN"))[1] == [(2, "new")]


def test_a_snowflake_node_gets_a_url_for_sqlalchemy():
    login = stored(userId='"ann"', password="enc:system:abc")
    own = stored(
        account='"acme"', db='"shop"', schemaName='"raw"', warehouse='"w"', userPassword=login
    )
    found = connections(node("tSnowflakeConnection_1", PROPERTIES=json.dumps(own)))["shop"]
    assert found["url"] == "snowflake://acme/shop/raw?warehouse=w"
    assert "abc" not in str(found)


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        (node("tMysqlRow_1", QUERY='"delete from a; delete from b"'), "several statements"),
        (node("tMysqlOutput_1", "a", TABLE='"t"', DATA_ACTION="UPDATE"), "no key"),
        (node("tMysqlCommit_1", CONNECTION="tMysqlConnection_7"), "names no connection"),
        (node("tMSSqlOutput_1", "a", TABLE='"t"', IDENTITY_INSERT=True), "IDENTITY_INSERT"),
    ],
)
def test_what_would_not_be_the_same_is_a_gap(made, reason):
    assert reason in gaps(chain(fixed("a", ["x"]), made))[made.name]


@pytest.mark.parametrize(("length", "password"), [(40, None), (44, "%env.SHOP_PASSWORD%")])
def test_an_encrypted_password_that_is_empty_is_not_asked_for(length, password):
    stored = "enc:system.encryption.key.v1:" + "A" * length
    made = node("tMysqlConnection_1", HOST='"db"', DBNAME='"shop"', USER='"ann"', PASS=stored)
    assert connections(made)["shop"].get("password") == password
