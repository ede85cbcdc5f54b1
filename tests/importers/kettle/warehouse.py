"""A nightly load from a shop's MariaDB into PostgreSQL, with all the tags that Spoon saves."""

from itertools import pairwise
from urllib.parse import urlsplit

from kettle_files import fields, ktr, step, xml
from kettle_jobs import entry, kjb
from support import write

STORED_PASSWORD = "Encrypted 2be98afc86aa7f2e4cb79ce10bec3fd89"
_ATTRIBUTES = {
    **dict.fromkeys(["IS_CLUSTERED", "QUOTE_ALL_FIELDS", "USE_POOLING"], "N"),
    **dict.fromkeys(["PRESERVE_RESERVED_WORD_CASE", "STREAM_RESULTS"], "Y"),
    **dict.fromkeys(["SUPPORTS_BOOLEAN_DATA_TYPE", "SUPPORTS_TIMESTAMP_DATA_TYPE"], "Y"),
    "EXTRA_OPTION_MYSQL.defaultFetchSize": 500,
    "EXTRA_OPTION_MYSQL.useCursorFetch": "true",
}


def _connection(name, kind, password):
    label = name.upper()
    pairs = _ATTRIBUTES | {"PORT_NUMBER": f"${{{label}_PORT}}"}
    return {
        "name": name,
        "server": "127.0.0.1",
        "type": kind,
        "access": "Native",
        **{tag: f"${{{label}_{tag.upper()}}}" for tag in ("database", "port", "username")},
        "password": password,
        "attributes": {"attribute": [{"code": k, "attribute": v} for k, v in pairs.items()]},
    }


CONNECTIONS = [
    _connection("shop", "MYSQL", "Encrypted "),
    _connection("dwh", "POSTGRESQL", STORED_PASSWORD),
]


def saved(kind, name, /, **settings):
    common = {"distribute": True, "copies": 1, "partitioning": {"method": "none"}}
    return step(kind, name, **common | settings, GUI={"xloc": 96, "yloc": 64, "draw": True})


def query(name, connection, sql, **more):
    flags = {"execute_each_row": False, "variables_active": True, "lazy_conversion_active": False}
    return saved("TableInput", name, connection=connection, sql=sql, limit=0, **flags | more)


def script(name, sql, **more):
    flags = {"execute_each_row": False, "single_statement": False, "replace_variables": True}
    return saved("ExecSQL", name, connection="dwh", sql=sql, **flags | more)


def output(name, table, **columns):
    listed = [{"column_name": column, "stream_name": field} for column, field in columns.items()]
    flags = dict.fromkeys(["use_batch", "specify_fields", "partitioning_monthly"], True)
    place = {"connection": "dwh", "schema": "public", "table": table, "tablename_in_table": True}
    return saved("TableOutput", name, **place, **flags, commit=1000, fields=fields(*listed))


def called(kind, name, *given, **more):
    listed = [{"name": parameter, "stream_name": field} for parameter, field in given]
    return entry(
        kind,
        name,
        specification_method="rep_name",
        directory="/nightly/parts",
        **{"transname" if kind == "TRANS" else "jobname": name},
        loglevel="Basic",
        wait_until_finished=True,
        run_configuration="Pentaho local",
        draw=True,
        nr=0,
        parameters={"pass_all_parameters": True, "parameter": listed},
        **more,
    )


def part(name, *steps, **options):
    ktr(*steps, path=f"nightly/parts/{name}.ktr", connection=CONNECTIONS, **options)


def _window():
    variables = [
        {"field_name": name, "variable_name": name.upper(), "variable_type": "ROOT_JOB"}
        for name in ("since", "batch")
    ]
    part(
        "window",
        query("last load", "dwh", "select max(until) as since, max(id) + 1 as batch from loads"),
        saved("SetVariable", "set", fields=fields(*variables), use_formatting=True),
    )


def _customers():
    key = {"name": "customer_id", "field": "customer_id", "condition": "="}
    values = [
        {"name": name, "rename": name, "update": name not in ("customer_id", "first_batch")}
        for name in ("customer_id", "name", "country", "is_active", "born", "first_batch")
    ]
    country = {"name": "name", "rename": "country", "default": "Elsewhere", "type": "String"}
    code = (
        "var name = initCap(trim(raw_name)); var first_batch = str2num(getVariable('BATCH', ''));"
    )
    part(
        "customers",
        query("customers", "shop", "SELECT *\r\nFROM `customers`\r\nWHERE changed > '${SINCE}';"),
        saved(
            "SelectValues",
            "names",
            fields={
                "field": [
                    {"name": "ID", "rename": "customer_id", "length": -2, "precision": -2},
                    {"name": "name", "rename": "raw_name"},
                    {"name": "country_code"},
                    {"name": "active", "rename": "is_active"},
                    {"name": "born"},
                ],
                "select_unspecified": False,
            },
        ),
        saved(
            "IfNull",
            "unnamed",
            selectFields=True,
            fields=fields({"name": "raw_name", "value": "unknown", "set_empty_string": False}),
        ),
        saved(
            "DBLookup",
            "country",
            connection="dwh",
            cache=True,
            cache_size=0,
            lookup={
                "table": "countries",
                "key": {"name": "country_code", "field": "code", "condition": "="},
                "value": country,
            },
        ),
        saved(
            "ScriptValueMod",
            "tidy",
            compatible=False,
            optimizationLevel=9,
            jsScripts={
                "jsScript": {
                    "jsScript_type": 0,
                    "jsScript_name": "Script 1",
                    "jsScript_script": code,
                }
            },
            fields=fields(
                {"name": "name", "rename": "name", "type": "String", "length": -1},
                {"name": "first_batch", "rename": "first_batch", "type": "Integer", "length": 9},
            ),
        ),
        saved(
            "InsertUpdate",
            "store",
            connection="dwh",
            commit=100,
            update_bypassed=False,
            lookup={"schema": "public", "table": "customers", "key": key, "value": values},
        ),
    )


def _orders():
    is_paid = {"negated": False, "leftvalue": "status", "function": "="}
    is_paid["value"] = {
        "name": "constant",
        "type": "String",
        "text": "paid",
        "length": -1,
        "isnull": False,
    }
    steps = [
        script("clear", "DELETE FROM orders WHERE store = ${STORE} AND placed > '${SINCE}';"),
        query(
            "orders",
            "shop",
            "select * from orders where store = ${STORE} and placed > '${SINCE}' order by id",
        ),
        saved(
            "FilterRows",
            "paid",
            send_true_to="number",
            send_false_to="unpaid",
            compare={"condition": is_paid},
        ),
        saved("Dummy", "unpaid"),
        saved(
            "Sequence",
            "number",
            valuename="fact",
            use_database=True,
            connection="dwh",
            seqname="Fact_Seq",
            use_counter=False,
            start_at=1,
            increment_by=1,
            max_value=999999999,
        ),
        output(
            "store",
            "orders",
            fact="fact",
            order_id="id",
            store="store",
            customer_id="customer",
            total="total",
            placed="placed",
        ),
        output("refused", "refusals", order_id="id", code="code"),
        saved(
            "RowGenerator",
            "once",
            limit=1,
            never_ending=False,
            interval_in_ms=5000,
            row_time_field="now",
            last_time_field="FiveSecondsAgo",
        ),
        saved(
            "BlockUntilStepsFinish",
            "wait",
            steps={"step": [{"name": name, "CopyNr": 0} for name in ("store", "refused")]},
        ),
        script(
            "sum up",
            "insert into totals select ${BATCH}, ${STORE}, sum(total), '${OPENED}' "
            "from orders where store = ${STORE}",
            execute_each_row=True,
        ),
    ]
    chains = [("orders", "paid", "number", "store"), ("paid", "unpaid"), ("once", "wait", "sum up")]
    hops = [hop for chain in chains for hop in pairwise(chain)]
    part("orders", *steps, hops=hops, errors=[("store", "refused")])


def _mail(server):
    return entry(
        "MAIL",
        "mail",
        server="127.0.0.1",
        port=server.port,
        destination="${ADMINS}",
        replyto="etl@example.org",
        replytoname="ETL",
        subject="${Internal.Job.Name} ${BATCH} failed",
        include_date=True,
        comment="See the log.",
        include_files=False,
        use_auth=False,
        auth_password=STORED_PASSWORD,
        encoding="UTF-8",
        priority="normal",
        importance="normal",
        sensitivity="normal",
        secureconnectiontype="SSL",
    )


def save(shop, dwh, mail_server):
    """Write the repository `nightly`, and a kettle.properties for these servers."""
    lines = ["ADMINS=ann@example.org bob@example.org"]
    for label, url in {"SHOP": urlsplit(shop), "DWH": urlsplit(dwh)}.items():
        values = {"PORT": url.port, "DATABASE": url.path[1:], "USERNAME": url.username}
        lines += [f"{label}_{name}={value}" for name, value in values.items()]
    write(".kettle/kettle.properties", "\n".join(lines))
    _window()
    _customers()
    _orders()
    stores = query(
        "stores", "shop", "select id, opened from stores where id >= ${FIRST_STORE} order by id"
    )
    part("stores", stores, saved("RowsToResult", "to result"))
    kjb(
        called("TRANS", "orders"),
        params={"STORE": "", "OPENED": ""},
        path="nightly/parts/store.kjb",
    )
    done = "insert into loads select ${BATCH}, max(placed) from orders;\r\nanalyze orders;"
    entries = [
        *(called("TRANS", name) for name in ("window", "customers", "stores")),
        called(
            "JOB",
            "store",
            ("STORE", "id"),
            ("OPENED", "opened"),
            exec_per_row=True,
            params_from_previous=True,
        ),
        entry(
            "SQL",
            "done",
            connection="dwh",
            sql=done,
            useVariableSubstitution="T",
            sqlfromfile="F",
            sendOneStatement="F",
        ),
    ]
    names = [each["name"] for each in entries]
    hops = [f"{a} + {b}, {a} - mail" for a, b in zip(names, [*names[1:], "ok"], strict=True)]
    path = kjb(
        *entries,
        entry("SUCCESS", "ok"),
        _mail(mail_server),
        entry("ABORT", "abort"),
        hops=", ".join(["start > window", *hops, "mail > abort"]),
        params={"FIRST_STORE": 1},
        path="nightly/load.kjb",
    )
    write(path, path.read_text().replace("<entries>", xml("connection", CONNECTIONS) + "<entries>"))
