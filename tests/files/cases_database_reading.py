"""How to draw each option of the steps that read databases, and of cursors."""


def cases(d):
    def cursor():
        more = d.choice([{}, {"key": d.names(), "start": d.value()}])
        return {"name": d.choice(["orders", "007", "no", "a.b-c"]), "column": d.text(), **more}

    shared = {"connection": d.text, "columns": d.columns, "sql": d.text, "after": d.stream}
    missing, limit = d.of("keep", "drop", "reject"), d.of(0, 7)
    adding = {**shared, "take": d.keys, "missing": missing, "found_into": d.text}
    flags = dict.fromkeys(["keep_columns", "unique", "cache"], d.flag)
    naming = dict.fromkeys(["connection", "table", "column", "into"], d.text)
    return {
        "read_database": {
            "number_from": limit,
            **shared,
            "table": d.text,
            "cursor": cursor,
            "writes": d.flag,
            "transaction": d.text,
            "fields": d.names,
            "verbatim": d.names,
            "arguments": d.stream,
            "limit": limit,
        },
        "query_database": {
            "number_from": limit,
            **adding,
            **flags,
            "arguments": d.names,
            **dict.fromkeys(["suffix", "transaction"], d.text),
            **dict.fromkeys(["fields", "verbatim"], d.names),
            "limit": limit,
        },
        "exists_in_database": {**naming, "after": d.stream},
        "lookup_database": {
            **adding,
            "table": d.text,
            "key": d.keys,
            "match": d.of("unique", "first", "last", "all"),
            **dict.fromkeys(["match_nulls", "strict", "collate"], d.flag),
        },
        "new_rows": {"cursor": cursor},
    }
