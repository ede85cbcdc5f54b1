"""The ways in which Kettle writes a digest."""

import re

from rowmill.model.built_ins import Argument, built_in
from rowmill.model.functions import pure


@built_in
def kettle_byte_list(digest: Argument) -> str:
    """The bytes of a hexadecimal digest as numbers, with dashes between them."""
    pairs = f"regexp_extract_all({digest}, '..')"
    numbers = f"list_transform({pairs}, lambda pair: from_hex(pair)::bit::utinyint)"
    return f"array_to_string({numbers}, '-')"


@pure("text")
def kettle_old_hex(digest: str) -> str:
    """Old releases read a digest's bytes as UTF-8, and wrote the low byte of each character."""
    # Java takes an encoded surrogate for one fault, where Python sees one in each byte.
    data = re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", bytes.fromhex(digest))
    return data.decode(errors="replace").encode("utf-16-le")[::2].hex().upper()
