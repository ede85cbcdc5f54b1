import hashlib

import pytest
from java_expressions import THROWS, answers, translated

from rowmill.importers.translated import Untranslatable

TEXTS = {"String s": [None, "", " ", "12", "a-b-c"]}
CALLS = {
    "isBlank(row1.s)": [True, True, True, False, False],
    "isNumeric(row1.s)": [False, False, False, True, False],
    'defaultIfEmpty(row1.s, "?")': ["?", "?", " ", "12", "a-b-c"],
    "trimToNull(row1.s)": [None, None, None, "12", "a-b-c"],
    "leftPad(row1.s, 3, '0')": [None, "000", "00 ", "012", "a-b-c"],
    'rightPad("a", 4, row1.s)': ["a   ", "a   ", "a   ", "a121", "aa-b"],
    'substringBefore(row1.s, "-")': [None, "", " ", "12", "a"],
    'substringAfterLast(row1.s, "-")': [None, "", "", "", "c"],
    'stripStart(row1.s, "1a-")': [None, "", " ", "2", "b-c"],
    'stripEnd(row1.s, "-c ")': [None, "", "", "12", "a-b"],
    "capitalize(row1.s)": [None, "", " ", "12", "A-b-c"],
}


@pytest.mark.parametrize("call", CALLS)
def test_string_utils_take_null(call):
    assert answers(f"org.apache.commons.lang3.StringUtils.{call}", TEXTS) == CALLS[call]


def test_the_short_name_is_left_to_a_routine():
    with pytest.raises(Untranslatable, match="is a routine"):
        translated("StringUtils.isBlank(row1.s)", "String s")


def test_a_random_argument_is_never_drawn_twice():
    with pytest.raises(Untranslatable, match="drawn twice"):
        translated(
            "org.apache.commons.lang3.StringUtils.trimToNull(TalendDataGenerator.getUsCity())"
        )


@pytest.mark.parametrize("name", ["md5", "sha1", "sha256"])
@pytest.mark.parametrize("given", ["row1.s", "row1.s.getBytes()"])
def test_a_digest_is_of_utf_8(name, given):
    code = f"org.apache.commons.codec.digest.DigestUtils.{name}Hex({given})"
    digest = hashlib.new(name, "é".encode()).hexdigest()
    assert answers(code, {"String s": ["é", None]}) == [digest, THROWS]
