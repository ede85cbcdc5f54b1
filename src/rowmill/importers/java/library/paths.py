"""The parts of a path, as java.io.File gives them where folders are separated by slashes."""

from rowmill.importers.java.forms import forms, forms_for_null
from rowmill.importers.java.methods import FIELDS
from rowmill.importers.java.values import STRING, Kind, Type, constant

_FILE = Kind.FILE

FIELDS["File.separator"] = constant("/", STRING)
forms(
    Type(_FILE),
    {"File.new(String)": r"regexp_replace({0}, '(^/)/*|(/)/*([^/])|/+$', '\1\2\3', 'g')"},
)
forms(STRING, {f"{_FILE}#getPath()": "{0}", f"{_FILE}#getName()": "regexp_extract({0}, '[^/]*$')"})
forms_for_null(
    STRING,
    {f"{_FILE}#getParent()": r"nullif(regexp_replace({0}, '^(/)[^/]+$|/?[^/]*$', '\1'), '')"},
    makes_null=True,
)
