"""How to draw the options of the steps for XML and for programs, and some of HTTP and Kafka."""


def cases(d):
    encoding = d.of("utf-8", "cp1252")
    finding = {
        "several": d.of("reject", "first"),
        "namespaces": d.of("document", {"a": "urn:a"}),
        "markup": d.names,
    }
    return {
        "call_http": {
            "accept": d.of("400-599", [304, "500-599"]),
            "encoding": encoding,
            "headers_as_sent": d.flag,
            "milliseconds_into": d.text,
            "reject_response": d.flag,
        },
        "write_http": {"encoding": encoding},
        "write_kafka": {"value": d.text},
        "call_program": {
            "command": d.of(["'ls'"], ["a", "1", "no"]),
            **dict.fromkeys(["into", "stderr_into", "exit_code_into"], d.text),
            "accept": d.of("any", 3, [0, 1]),
            "folder": d.path,
            "environment": d.mapping,
        },
        "read_xml": finding,
        "write_xml": {"members": d.mapping, "namespace": d.text},
        "extract_xml": {
            **finding,
            "column": d.text,
            "paths": d.mapping,
            "loop": d.text,
            "columns": d.columns,
            "keep_empty": d.flag,
        },
        "build_xml": {"into": d.text, "members": d.mapping, "root": d.text},
        "read_xml_events": {
            **dict.fromkeys(["pattern", "exclude"], d.of("a|b", "007")),
            "path": d.path,
            "subfolders": d.flag,
            "missing": d.of("fail", "ignore"),
            "unpack": d.of("gzip", "zip"),
            "file_column": d.text,
            "prefixes": d.flag,
            "encoding": encoding,
        },
    }
