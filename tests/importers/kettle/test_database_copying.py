import pytest
from importers.kettle.database_files import db, key, value
from kettle_files import ktr
from servers.databases import execute

import rowmill as rm

SHARED = {
    "int": "7",
    "numeric(10,0)": "12",
    "numeric(9,2)": "4.50",
    "real": "0.1",
    "double precision": "0.30000000000000004",
    "date": "'2024-02-29'",
    "time": "'10:30:00'",
    "char(3)": "'a'",
    "boolean": "true",
    "json": "'[1, 2]'",
}
OWN = {
    "POSTGRESQL": {
        "timestamptz": "'2024-03-31 01:30:00.5+02'",
        "numeric": "1.12345",
        "uuid": "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
        "bytea": "'a'",
        "int[]": "'{1,2}'",
        "interval": "'1 day 2 hours'",
    },
    "MARIADB": {
        "timestamp(3) null": "'2024-03-31 01:30:00.5'",
        "datetime": "'2024-03-31 01:30:00'",
        "bigint unsigned": "18446744073709551615",
        "bit(1)": "1",
        "year": "2024",
        "blob": "'a'",
        "enum('x','y')": "'y'",
    },
}


@pytest.mark.parametrize(("kind", "server"), [("POSTGRESQL", "postgres"), ("MARIADB", "mariadb")])
def test_a_files_own_connection_copies_every_common_type(kind, server, request):
    url, types = request.getfixturevalue(server), SHARED | OWN[kind]
    names = [f"c{n}" for n in range(len(types))]
    columns = ", ".join(map(" ".join, zip(names, types, strict=True)))
    execute(url, *(f"create table {name} ({columns})" for name in "abc"))
    execute(url, f"insert into a values ({', '.join(types.values())})")
    execute(url, "insert into a (c0) values (8)")
    user, _, place = url.partition("//")[2].partition("@")
    port, database = place.partition(":")[2].split("/")
    connection = {"name": "db", "type": kind, "server": "127.0.0.1", "username": user}
    upsert = {"table": "c", "key": key("c0"), "value": [value(name) for name in names]}
    path = ktr(
        db("TableInput", sql="select * from a"),
        db("TableOutput", table="b"),
        db("InsertUpdate", lookup=upsert),
        connection=connection | {"port": "${db.port}", "database": database},
    )
    rm.run(path, {"db.port": port})
    original, *copies = (execute(url, f"select * from {name} order by c0") for name in "abc")
    assert copies == [original, original]
