"""How to draw the options by which files are chosen, taken by position, and described."""

FORMATS = ("excel", "fixed_width", "json", "lines", "parquet", "xml")


def cases(d):
    def path():
        listed = {"stream": d.stream(), "column": d.text(), "keep_columns": d.flag()}
        return d.choice([d.path(), d.path(), [d.path(), d.path()], listed])

    def facts():
        return d.mapping(d.of("path", "size", "exists"))

    pattern = d.of(r".*\.csv", "a|b", "007")
    chosen = {"path": path, "pattern": pattern, "exclude": pattern, "subfolders": d.flag}
    chosen["missing"] = d.of("fail", "ignore")
    read = {**chosen, "unpack": d.of("gzip", "zip")}
    whole = {**read, "file_column": d.text, "encoding": d.of("utf-8", "1252")}
    return {
        **{f"read_{name}": read for name in FORMATS},
        **{f"write_{name}": {"skip_empty": d.flag} for name in FORMATS},
        "read_csv": {
            **read,
            "fields": d.of([], [], ["a", "007"]),
            "keep_empty": d.flag,
            "line_end": d.of("\n", "|", "\r\n"),
            "width_column": d.of(None, None, "width"),
            "backslashes": d.flag,
        },
        "write_csv": {
            "skip_empty": d.flag,
            "quote_if": d.of("needed", "marks", "never"),
            "footer_text": d.text,
        },
        "read_content": {**whole, "column": d.text, "binary": d.flag},
        "read_properties": {**whole, "sections": d.flag},
        "read_cells": {
            **read,
            **dict.fromkeys(["file_column", "sheet_column", "row_column"], d.text),
            **dict.fromkeys(["skip_blank", "stop_at_blank", "required"], d.flag),
            "footer": d.of(0, 2),
            "fields": d.of(["first"], ["first", "2nd"]),
            "sheets": lambda: d.mapping(d.of("A1", "B2:C9")),
        },
        "process_files": {
            "action": d.of("copy", "move"),
            "source": d.text,
            "target": d.text,
            "existing": d.of("fail", "skip", "replace"),
        },
        "list_files": {**chosen, "include": d.of("files", "folders", "both"), "columns": facts},
        "describe_file": {"column": d.text, "columns": facts},
    }
