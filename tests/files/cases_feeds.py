"""How to draw each option of the steps of feeds."""


def cases(d):
    duration = d.of(0.25, 30, "5m")
    timed = {"time": d.text, "ahead": d.of(None, "1h")}
    source = {
        **dict.fromkeys(["state", "profiles"], d.path),
        **dict.fromkeys(["definition", "input_column", "arrival_column", "group_by"], d.text),
        **dict.fromkeys(["every", "silence", "history"], duration),
        "columns": d.columns,
        "format": d.of("csv", "json", "fixed_width"),
        "delimiter": d.of(",", "\t", "1"),
        "quote": d.of("'", ""),
        "nulls": d.names,
        "encoding": d.of("latin-1", "1252"),
        "pad": d.flag,
        "trim": d.flag,
        "widths": lambda: d.mapping(d.count),
        "layouts": lambda: {d.choice(["1", "007", "no"]): d.texts()},
        "layout_field": d.count,
        "parse": d.function,
        "groups": lambda: d.choice([4, {"01": d.names(), "no": "*"}]),
    }
    topic = {"connection": d.text, "topic": d.text}
    return {
        "watch": {
            **source,
            **dict.fromkeys(["path", "archive", "failed", "duplicates"], d.path),
            **dict.fromkeys(["settle", "repeats"], duration),
            **dict.fromkeys(["skip", "footer"], d.count),
            "order": d.of("name", "time"),
            "order_key": d.of(r"_(\d+)$", "(${x})"),
            "marker": d.text,
            "header": d.flag,
        },
        "read_kafka": {
            **source | topic,
            **dict.fromkeys(["key_column", "time_column"], d.text),
            "start": d.of("earliest", "latest"),
        },
        "write_kafka": {**topic, "key": d.text, "format": d.of("csv"), "delimiter": d.of("\t")},
        "deduplicate": {"key": d.names, "keep_for": duration, "reject": d.flag},
        "lookup_profile": {
            "profile": d.of("007", "no", "a.b-c"),
            "key": d.keys,
            "table": d.stream,
            "take": d.keys,
            "missing": d.of("keep", "drop", "reject"),
        },
        "aggregate": {
            **timed,
            **dict.fromkeys(["window", "key_window"], d.count),
            "by": d.names,
            "columns": d.mapping,
            "bucket": d.of("minute", "month"),
            "zone": d.text,
        },
        "trigger": {
            **dict.fromkeys(["condition", "becomes", "into"], d.text),
            **dict.fromkeys(["reaches", "falls_below"], d.mapping),
            "by": d.names,
            "keep_for": duration,
        },
        "contact_policy": {**timed, "by": d.names, "at_most": d.count, "per": duration},
        "count": {"counters": lambda: {d.choice(["007", "no", "é"]): d.text()}},
        "python_keyed": {
            **timed,
            **dict.fromkeys(["adds", "columns"], d.columns),
            "function": d.function,
            "by": d.names,
            "idle": duration,
        },
    }
