"""What Kettle's Calculator tells of the file that a field names."""

import hashlib
import zlib
from pathlib import Path

from rowmill.model.functions import pure
from rowmill.model.locations import without_file_scheme

_CHECKSUMS = {"crc32": zlib.crc32, "adler32": zlib.adler32}


@pure("binary")
def kettle_file(name: str, required: bool) -> bytes | None:
    """The content of a local file."""
    path = without_file_scheme(name)
    if "://" in path:
        raise ValueError(f"{name} is no local file")
    try:
        return Path(path).read_bytes()
    except OSError as error:
        if required or not isinstance(error, FileNotFoundError):
            raise ValueError(f"{name}: {error.strerror}") from None
    return None


@pure("text")
def kettle_content_digest(content: bytes, algorithm: str) -> str:
    """A hash in hexadecimal, or a checksum in decimal."""
    if algorithm in _CHECKSUMS:
        return str(_CHECKSUMS[algorithm](content))
    return hashlib.new(algorithm, content, usedforsecurity=False).hexdigest()


@pure("boolean")
def kettle_is_xml(content: bytes) -> bool:
    from lxml import etree

    try:
        etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return False
    return True
