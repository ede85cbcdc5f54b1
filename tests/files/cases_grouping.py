"""How to draw the options for adjacent rows, sorted streams and waiting."""


def cases(d):
    return {
        "compare": {"take": d.mapping, "merge": d.flag},
        "delay": {"seconds": d.text},
        "group_by": {"adjacent": d.flag},
        "limit": {"last": d.flag},
        "lookup": {"defaults": d.mapping, "suffix": d.text, "cast_key": d.flag},
        "merge_join": {
            "other": d.stream,
            "key": d.names,
            "other_key": d.names,
            "how": d.of("left", "right", "full"),
        },
        "next_value": {"connection": d.text, "sequence": d.text, "into": d.text},
        "sequence": {"end": d.of(0, 9), "adjacent": d.flag, "counter": d.text},
        "sort": {"within": d.names},
        "unique": {"adjacent": d.flag},
        "wait_for": {"streams": d.stream, "commit": d.flag},
        "window": {"adjacent": d.flag},
    }
