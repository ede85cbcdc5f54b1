"""How to draw each option of the steps that write to databases."""

from datetime import date


def cases(d):
    place = {"connection": d.text, "table": d.text, "key": d.names, "columns": d.names}
    own = dict.fromkeys(["valid_from", "valid_to", "current", "at"], d.text)
    optional = dict.fromkeys(["surrogate", "version"], lambda: d.choice([d.text(), None]))
    return {
        "write_database": {
            **place,
            "mode": d.of("insert", "upsert", "update", "delete"),
            "insert_only": d.names,
            "missing": d.of("keep", "drop", "reject"),
            "create": d.flag,
            "truncate": d.flag,
        },
        "write_dimension": {
            **place,
            **own,
            **optional,
            "overwrite": d.names,
            "open_end": d.of(date(9999, 12, 31)),
            "create": d.flag,
        },
    }
