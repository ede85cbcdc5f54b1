"""How to draw each option of the steps that write to databases."""

from datetime import date, datetime


def cases(d):
    sink = {"connection": d.text, "after": d.stream, "transaction": d.text}
    keyed = {**sink, "table": d.text, "key": d.keys, "strict": d.flag}
    place = {**keyed, "columns": d.keys}
    own = dict.fromkeys(["valid_from", "valid_to", "current", "at"], d.text)
    optional = dict.fromkeys(["surrogate", "version"], lambda: d.choice([d.text(), None]))
    return {
        "write_database": {
            **place,
            "mode": d.of("insert", "upsert", "update", "delete"),
            **dict.fromkeys(
                ["table_from", "where", "found_into", "count_into", "generated_into"], d.text
            ),
            "arguments": d.names,
            "insert_only": d.names,
            "update_only": d.names,
            "missing": d.of("keep", "drop", "reject"),
            "create": d.flag,
            "truncate": d.flag,
        },
        "write_dimension": {
            **place,
            **own,
            **optional,
            **dict.fromkeys(["overwrite", "update"], d.keys),
            **dict.fromkeys(["inserted_at", "updated_at"], d.names),
            "first_start": d.of(date(1900, 1, 1)),
            "open_end": d.of(date(9999, 12, 31), datetime(2199, 12, 31, 23, 59, 59, 999_000)),
            "numbering": d.text,
            "into": d.text,
            "unknown": d.of(0, -1),
            "create": d.flag,
        },
        "write_keys": {
            **keyed,
            **dict.fromkeys(["into", "surrogate", "numbering", "inserted_at"], d.text),
            "create": d.flag,
        },
        "execute_database": {
            **sink,
            **dict.fromkeys(["statements", "statements_from"], d.text),
            "arguments": d.names,
            "split": d.flag,
            "counts": d.of({"n": "updated"}, {"no": "read", "1": "deleted"}),
        },
    }
