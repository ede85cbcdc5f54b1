"""How to draw each option of the steps that read databases, and of cursors."""


def cases(d):
    def cursor():
        more = d.choice([{}, {"key": d.names(), "start": d.value()}])
        return {"name": d.choice(["orders", "007", "no", "a.b-c"]), "column": d.text(), **more}

    shared = {"connection": d.text, "columns": d.columns}
    adding = {**shared, "sql": d.text, "take": d.keys, "missing": d.of("keep", "drop", "reject")}
    return {
        "read_database": {**shared, "sql": d.text, "table": d.text, "cursor": cursor},
        "query_database": adding,
        "lookup_database": {
            **adding,
            "table": d.text,
            "key": d.keys,
            "match": d.of("unique", "first", "last", "all"),
            "match_nulls": d.flag,
        },
        "new_rows": {"cursor": cursor},
    }
