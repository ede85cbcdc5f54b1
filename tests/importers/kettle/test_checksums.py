import hashlib
import zlib

import pytest
from importers.kettle.one_step import last_column, table, texts
from kettle_files import fields, gaps, grid, step

import rowmill as rm

MD5 = hashlib.md5("é".encode()).digest()


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


def checksum(algorithm, *names, **settings):
    settings = {"resultType": "hexadecimal", "compatibilityMode": False, **settings}
    chosen = fields(*({"name": name} for name in names))
    return step(
        "CheckSum", checksumtype=algorithm, resultfieldName="sum", fields=chosen, **settings
    )


@pytest.mark.parametrize(
    ("algorithm", "settings", "expected"),
    [
        ("CRC32", {}, zlib.crc32("é".encode())),
        ("ADLER32", {"resultType": "string"}, zlib.adler32("é".encode())),
        ("SHA-1", {}, hashlib.sha1("é".encode()).hexdigest()),
        ("SHA-512", {}, hashlib.sha512("é".encode()).hexdigest()),
        ("MD5", {"resultType": "binary"}, MD5),
        ("MD5", {"resultType": "string"}, "-".join(map(str, MD5))),
        ("MD5", {"compatibilityMode": True}, "66FD57FDABFDFDFDFDFDFD4BFD6F"),
    ],
)
def test_a_digest_is_written_in_the_chosen_form(algorithm, settings, expected):
    assert last_column(texts("é"), checksum(algorithm, **settings)) == [expected]


@pytest.mark.parametrize(
    ("settings", "data"),
    [
        ({}, "null20000000.0Y"),
        ({"oldChecksumBehaviour": False}, "2.0E7true"),
        ({"evaluationMethod": "NATIVE_STRINGS", "fieldSeparatorString": "|"}, "null|2.0E7|true"),
    ],
)
def test_fields_are_taken_as_the_release_that_wrote_the_file_takes_them(source, settings, data):
    rows = source({"s": "String", "x": "Number", "ok": "Boolean"}, ["", "20000000", "Y"])
    summed = checksum("SHA-256", "s", "x", "ok", **settings)
    assert last_column(*rows, summed) == [hashlib.sha256(data.encode()).hexdigest()]


def test_hop_takes_bytes_as_they_are_and_gives_null_for_nothing_but_nulls():
    rows = grid({"b": "Binary", "n": "Integer"}, ["é", ""], ["", ""])
    assert last_column(rows, checksum("MD5", "b", "n"), hop=True) == [MD5.hex(), None]


@pytest.mark.parametrize(("hop", "of_null"), [(True, None), (False, md5("null"))])
@pytest.mark.parametrize(
    ("kind", "emptying"),
    [
        ("ReplaceString", {"replace_string": "7", "set_empty_string": True}),
        ("StringOperations", {"digits": "remove_digits"}),
        ("StringCut", {"cut_from": 1, "cut_to": 2}),
    ],
)
def test_text_that_the_step_before_has_emptied_is_not_summed_as_null(kind, emptying, hop, of_null):
    change = step(kind, fields=fields({"in_stream_name": "a", **emptying}))
    rows = table(texts("7", ""), change, checksum("MD5", "a"), hop=hop)
    assert rows[1:] == [(None, md5("")), (None, of_null)]


def test_a_date_without_its_mask_is_a_gap():
    summed = checksum("MD5", evaluationMethod="BYTES")
    assert gaps(grid({"day": "Date"}), summed) == ["it takes a Date as Java prints it"]


def test_values_are_printed_as_java_prints_them():
    printed = {
        "0.001": "0.001",
        "-0.00012": "-1.2E-4",
        "1e22": "1.0E22",
        "12345678.9": "1.23456789E7",
    }
    printed = {f"'{number}'::double": text for number, text in printed.items()}
    printed |= {"1.50::decimal(9,2)": "1.5", "1.50::decimal(20,2)": "1.50"}
    printed |= {"timestamp '2024-01-02 03:04:00'": "2024-01-02 03:04:00.0"}
    rows = rm.Rows([{}]) >> rm.Derive(
        {text: f"java_text({value})" for value, text in printed.items()}
    )
    assert rm.to_arrow(rows).to_pylist() == [{text: text for text in printed.values()}]
