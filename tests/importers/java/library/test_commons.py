import pytest
from java_expressions import answers, translated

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
