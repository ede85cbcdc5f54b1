"""The routines Mathematical, DataOperation, Numeric and Relational, most of them as Java."""

from rowmill.importers.java.forms import fixed, forms
from rowmill.importers.java.library.decimals import from_text
from rowmill.importers.java.methods import call, method
from rowmill.importers.java.rewritten import rewritten
from rowmill.importers.java.values import CHAR, DECIMAL, Kind, Type, Value, constant

_AS_IN_MATH = (
    "abs",
    "acos",
    "asin",
    "atan",
    "cos",
    "cosh",
    "exp",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
)
_A, _B = "Double.parseDouble(a)", "Double.parseDouble(b)"
_IN_JAVA = {
    **{f"Mathematical.{name.upper()}(double)": f"Math.{name}(a)" for name in _AS_IN_MATH},
    "Mathematical.BITAND(int, int)": "a & b",
    "Mathematical.BITOR(int, int)": "a | b",
    "Mathematical.BITXOR(int, int)": "a ^ b",
    "Mathematical.BITNOT(int)": "~a",
    "Mathematical.DIV(double, double)": "(int) (a / b)",
    "Mathematical.SDIV(int, int)": "a / b",
    "Mathematical.MOD(double, double)": "a % b",
    "Mathematical.NEG(double)": "-a",
    "Mathematical.LN(double)": "Math.log(a) / Math.E",  # No logarithm, but it is what Talend gives.
    "Mathematical.RND(double)": "Math.random() * a",
    "Mathematical.FFIX(double, int)": '"" + Math.round(a * Math.pow(10, b)) / Math.pow(10, b)',
    "Mathematical.FFLT(double)": '"" + Math.round(a * 1e14) / 1e14',
    "Mathematical.INT(String)": "Integer.parseInt(a)",
    "Mathematical.NUM(String)": 'a.matches("[0-9]+") ? 1 : 0',
    "Mathematical.REAL(String)": _A,
    "Mathematical.SADD(String, String)": f"{_A} + {_B}",
    "Mathematical.SMUL(String, String)": f"{_A} * {_B}",
    "Mathematical.SSUB(String, String)": f'"" + ({_A} - {_B})',
    "Mathematical.SCMP(String, String)": f"{_A} > {_B} ? 1 : {_A} == {_B} ? 0 : -1",
    "DataOperation.DTX(int)": 'String.format("%x", a)',
    "DataOperation.FIX(double)": "Math.round(a)",
    "DataOperation.XTD(String)": "Integer.parseInt(a, 16)",
    "Numeric.convertImpliedDecimalFormat(String, String)": (
        "(Float) (float) Numeric.convertString2BigDecimal(a, b).doubleValue()"
    ),
    "Relational.ISNULL(Object)": "(Object) a == null",
    "Relational.isNull(Object)": "(Object) a == null ? 1 : 0",
    "Relational.NOT(boolean)": "!a",
}


rewritten(_IN_JAVA)
forms(Type(Kind.INT), {"Numeric.random(Integer, Integer)": "talend_random({0}, {1})"})
forms(
    CHAR,
    {"DataOperation.CHAR(int)": "rpad('0123456789'[greatest({0}, -1) + 1], 1, chr(0))"},
)


@method("Numeric.convertString2BigDecimal(String, String)")
def with_implied_point(picture: Value, digits: Value) -> Value:
    """The picture is COBOL's, as in 9V99."""
    places = fixed(picture, "a picture of a number").partition("V")[2].count("9")
    return call(from_text(digits), "divide", [constant(str(10**places), DECIMAL)])
