"""Text as bytes and in other spellings: Charset, Base64, URLEncoder and Normalizer."""

import codecs

from rowmill.dialects.java_encodings import ENCODINGS
from rowmill.importers.java.conversions import dereferenced
from rowmill.importers.java.forms import fixed, forms
from rowmill.importers.java.methods import FIELDS, method
from rowmill.importers.java.values import STRING, Kind, Type, Value, constant
from rowmill.importers.translated import Untranslatable

_BYTES = Type(Kind.BYTES)

forms(Type(Kind.ENCODER), {"Base64.getEncoder()": "''"})
forms(Type(Kind.DECODER), {"Base64.getDecoder()": "''"})
forms(
    STRING,
    {
        "String.new(byte[])": "java_decoded({0}, 'utf-8')",
        f"{Kind.ENCODER}#encodeToString(byte[])": "to_base64({1})",
        "Normalizer.normalize(String, Normalizer.Form)": "java_normalized({0}, {1})",
    },
)
forms(
    _BYTES,
    {
        "String#getBytes()": "encode({0})",
        f"{Kind.ENCODER}#encode(byte[])": "encode(to_base64({1}))",
        f"{Kind.DECODER}#decode(String)": "java_from_base64({1})",
    },
)


def _encoding(name: Value) -> str:
    written = fixed(name, "an encoding")
    try:
        known = codecs.lookup(written).name
    except LookupError:
        known = ""
    if known not in ENCODINGS:
        kind = "an encoding is not supported"
        raise Untranslatable(f"the encoding {written} is not supported", kind)
    return known


@method("Charset.forName(String)")
def charset(name: Value) -> Value:
    return constant(_encoding(name), Type(Kind.CHARSET))


@method("String#getBytes(String)", "String#getBytes(Charset)")
def encoded(text: Value, name: Value) -> Value:
    known = _encoding(name)
    sql = f"encode({text.sql})" if known == "utf-8" else f"java_encoded({text.sql}, '{known}')"
    return Value(sql, _BYTES, never_null=True)


@method("String.new(byte[], String)", "String.new(byte[], Charset)")
def decoded(data: Value, name: Value) -> Value:
    sql = f"java_decoded({dereferenced(data).sql}, '{_encoding(name)}')"
    return Value(sql, STRING, never_null=True)


@method("URLEncoder.encode(String)")
@method("URLEncoder.encode(String, String)", "URLEncoder.encode(String, Charset)")
def for_a_url(text: Value, name: Value | None = None) -> Value:
    if name and _encoding(name) != "utf-8":
        raise Untranslatable("URLEncoder is only supported for UTF-8")
    return Value(f"java_encode({dereferenced(text).sql}, 'url')", STRING, never_null=True)


for _name in ("UTF_8", "US_ASCII", "ISO_8859_1", "UTF_16BE", "UTF_16LE"):
    FIELDS[f"StandardCharsets.{_name}"] = charset(constant(_name, STRING))
for _name in ("NFC", "NFD", "NFKC", "NFKD"):
    FIELDS[f"Normalizer.Form.{_name}"] = constant(_name, Type(Kind.NORMAL_FORM))
