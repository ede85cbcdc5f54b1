"""The names of files, and their encodings, as Kettle writes them."""

import re

from rowmill.importers.kettle.source_file import SourceFile
from rowmill.importers.marks import python_encoding
from rowmill.importers.translated import Untranslatable
from rowmill.model.locations import without_file_scheme

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+]+):(?=/|\w+:)")
_SFTP = re.compile(r"(?i)sftp://(?:([^:/@]*)(?::(.*))?@)?([^/@]*)/*(.*)")


def file_name(file: SourceFile, text: str) -> str:
    """A name, for an option. Kettle takes a backslash for a slash on any system."""
    text = without_file_scheme(text.replace("\\", "/"))
    scheme = found[1].lower() if (found := _SCHEME.match(text)) else ""
    if login := _SFTP.fullmatch(text):
        return _on_sftp(file, *login.groups(""))
    if scheme in ("s3", "s3n", "s3a") and "@" not in text:
        text = re.sub(r"(?i)^s3[na]?://(s3[na]?/)?", "s3://", text)
    elif scheme:
        raise Untranslatable(f"a file at {scheme}: is not supported")
    return file.variables.option(text)


def file_to_read(file: SourceFile, text: str) -> str:
    """As `file_name`, for a reader, which would see a wildcard where Kettle sees none."""
    if re.search(r"[*?]", name := file_name(file, text)):
        raise Untranslatable("the name of its file has a * or a ?, which is no wildcard there")
    return name


def _on_sftp(file: SourceFile, user: str, stored: str, host: str, path: str) -> str:
    """Kettle's paths start in the folder where the login does."""
    option, password = file.variables.option, file.password("sftp", stored)
    login = f"{option(user)}{f':{password}' if password else ''}@" if user else ""
    return f"sftp://{login}{option(host)}/~/{option(path)}"


def may_be_folder(text: str) -> bool:
    """Whether a name has no extension that shows."""
    return not re.search(r"\.[A-Za-z]\w{0,7}$", text)


def name_pattern(file: SourceFile, mask: str) -> str | None:
    """A mask for the names in a folder, for an option."""
    pattern = file.variables.option(mask)
    pattern = re.sub(r"\\Q(.*?)(?:\\E|$)", lambda quoted: re.escape(quoted[1]), pattern)
    if not _is_as_in_python(re.sub("\0[^\0]+\0", "x", pattern)):
        raise Untranslatable(f"the mask {mask} is not supported", "a file mask is not supported")
    return pattern or None


def _is_as_in_python(pattern: str) -> bool:
    if re.search(r"\[[^\]]*(?<!\\)(\[|&&)", pattern):  # In Java, classes nest.
        return False
    try:
        return bool(re.compile(pattern))
    except re.error:
        return False


def encoding_of(file: SourceFile, name: str) -> str:
    """Python's name for one of Java's encodings. With none, Kettle takes the system's."""
    given = file.variables.option(name.strip() or file.variables.known.get("file.encoding", ""))
    return python_encoding(given)
