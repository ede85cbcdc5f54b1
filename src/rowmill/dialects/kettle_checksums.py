"""The checksums that DuckDB lacks, and the ways in which Kettle writes a digest."""

import hashlib
import re
import zlib

from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import in_python


def _bytes(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data


@in_python("integer")
def kettle_checksum(data: str | bytes, algorithm: str) -> int:
    """By `crc32` or `adler32`."""
    return {"crc32": zlib.crc32, "adler32": zlib.adler32}[algorithm](_bytes(data))


@in_python("text")
def kettle_digest(data: str | bytes, algorithm: str) -> str:
    """In hexadecimal, by an algorithm such as `sha512`."""
    return hashlib.new(algorithm, _bytes(data)).hexdigest()


@built_in
def kettle_byte_list(digest: Argument) -> str:
    """The bytes of a hexadecimal digest as numbers, with dashes between them."""
    pairs = f"regexp_extract_all({digest}, '..')"
    numbers = f"list_transform({pairs}, lambda pair: from_hex(pair)::bit::utinyint)"
    return f"array_to_string({numbers}, '-')"


@in_python("text")
def kettle_old_hex(digest: str) -> str:
    """Old releases read a digest's bytes as UTF-8, and wrote the low byte of each character."""
    # Java takes an encoded surrogate for one fault, where Python sees one in each byte.
    data = re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", bytes.fromhex(digest))
    return data.decode(errors="replace").encode("utf-16-le")[::2].hex().upper()
