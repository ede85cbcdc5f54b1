import json
from datetime import datetime
from decimal import Decimal

import pytest

import rowmill as rm

ROW = {
    "s": "abc",
    "t": "abc",
    "n": 5,
    "f": 1.5,
    "big": Decimal("1.50"),
    "no": False,
    "none": None,
    "d": datetime(2021, 1, 31, 13, 5, 9, 250000),
    "ts": datetime(2021, 3, 1),
}
MOMENT = ", 'yyyy-MM-dd HH:mm')"

FIELDS = {
    "[typeof s, s == t, s == 'abc', s === 'abc', s.equals(t)]": "object,false,true,false,true",
    "[s.equalsIgnoreCase('ABC'), s.length, n + 1, big + 1, big]": "true,3,6,2.5,1.5",
    "[Boolean(no), no == false, none === null]": "true,true,true",
    "d + '|' + ts": "Sun Jan 31 13:05:09 UTC 2021|2021-03-01 00:00:00.0",
    "[d.getYear(), d.getDay(), d.before(ts), ts - d, d instanceof Date]": "121,0,true,NaN,false",
    "new Date(d).toLocaleDateString()": "January 31, 2021",
    "String(new Date(0))": "Thu Jan 01 1970 00:00:00 GMT-0000 (UTC)",
    "[parseInt('010'), parseInt('08'), parseInt('08', 10), parseInt('0')]": "8,NaN,8,0",
    "/(0\\d)-(.)/.test('07-x') && [parseInt(RegExp.$1), trim(' a'), RegExp.$2]": "7,a,x",
    "'a.a'.replace('a', 'b', 'g')": "b.b",
    "[row[2], row[3] * 2, row[0].length(), rowMeta.indexOfValue('F')]": "5,3,3,3",
    "[rowMeta.getValueMeta(7).getTypeDesc(), getOutputRowMeta().size()]": "Date,10",
}
FUNCTIONS = {
    "[upper(s), lower('A'), trim(' a\\t'), ltrim(' a '), rtrim(' a ')]": "ABC,a,a,a , a",
    "[lpad(n, '0', 3), rpad(s, 'xy', 6), fillString('-', 2)]": "005,abcxyxy,--",
    "[substr(s, 1), substr(s, 1, 9), substr(s, 3, 1), substr(none, 1) === null]": "bc,bc,,true",
    "substr(s, 4)": "JavaException",
    "[indexOf(s, 'c'), indexOf(s, 'a', 1), indexOf(none, 'a')]": "2,-1,-1",
    "replace('a.b/c', '(\\\\w)\\\\.', '$1$1', '/', '-')": "aab-c",
    "[str2RegExp('a-12', '(\\\\w)-(\\\\d+)')[1].length(), str2RegExp('a-1x', '(\\\\w)-1')]": "2,",
    "[isRegExp(s, 'b', '(?i)A.*'), isRegExp(s, 'b'), getOcuranceString('a.b', '.')]": "2,-1,3",
    "replace('é a\\u00a0', '[\\\\p{L}&&[^a]]|\\\\s', '_')": "__a\xa0",
    "[isEmpty(none), isEmpty(''), isEmpty(' '), isNum('1e3')]": "true,true,false,true",
    "[getDigitsOnly('a1-2'), removeDigits('a1'), removeCRLF('a\\r\\nb')]": "12,a,ab",
    "initCap('jo-ANN o_x')": "Jo-Ann O_x",
    "escapeXml('<é\\'') + escapeHtml('<é\\'')": "&lt;&#233;&apos;&lt;&eacute;'",
    "unEscapeXml('&lt;&#x41;&eacute;') + unEscapeHtml('&eacute;&#65;')": "<A&eacute;éA",
    "escapeSQL('a\\'') + protectXMLCDATA(s)": "a''<![CDATA[abc]]>",
    "[LuhnCheck('79927398713'), LuhnCheck('1'), isMailValid('a@b.c')]": "true,false,true",
    "[isCodepage('é', 'ASCII'), isCodepage(s, 'ASCII'), Alert(s)]": "false,true,",
    "[decode('b', 'a', 1, 'b', 2), decode('c', 'a', 1), decode(s, 'abc', 1, 0)]": "2,c,0",
    "[abs(-1), ceil(f), floor(f), trunc(-f), abs(none)]": "1,2,1,-2,NaN",
    "[num2str(1234.5), num2str(f, '0.00'), num2str(f, '0.00', 'DE')]": "1,234.5,1.50,1,50",
    "[str2num(' 1,234.5x'), str2num('1,5', '0.0', 'fr'), str2num(none)]": "1234.5,1.5,NaN",
    "str2num(s)": "Error",
    "[year(d), month(d), quarter(d), week(d), getDayNumber(d, 'w')]": "2021,0,1,6,1",
    "[isDate(d), isDate(s), isWorkingDay(d), date2str(d)]": "true,false,false,1/31/21 1:05 PM",
    "date2str(dateAdd(d, 'm', 1)" + MOMENT: "2021-02-28 13:05",
    "date2str(dateAdd(d, 'wd', 6)" + MOMENT: "2021-02-08 13:05",
    "date2str(getNextWorkingDay(truncDate(d, 3))" + MOMENT: "2021-02-01 00:00",
    "date2str(getFiscalDate(d, '01.07.')" + MOMENT: "2021-08-04 00:00",
    "date2str(str2date('31.02.2020 x', 'dd.MM.yyyy')" + MOMENT: "2020-03-02 00:00",
    "date2str(d, 'HH:mm', 'en', 'Asia/Tokyo')": "22:05",
    "['y', 'm', 'w', 'd', 'wd', 'hh'].map((unit) => dateDiff(d, ts, unit))": "0,2,4,28,21,682",
    "[getVariable('set', 'x'), getVariable('unset', 'x'), getProcessCount('r')]": "1,x,1",
}
JAVA = {
    "new java.lang.String('a.b..').split('\\\\.').length": "2",
    "java.lang.String.valueOf(s) == new java.lang.String(t)": "true",
    "[java.lang.String.valueOf(5), java.lang.Double.toString(1e7)]": "5.0,1.0E7",
    "[java.lang.Integer.valueOf('ff', 16).intValue(), java.lang.Long.parseLong('-3')]": "255,-3",
    "java.lang.Integer.parseInt('1.5')": "JavaException",
    "Packages.java.util.UUID.randomUUID().toString().length()": "36",
    "new java.text.SimpleDateFormat('EEE d').format(new java.util.Date(120, 1, 2))": "Sun 2",
    "new java.text.DecimalFormat('#,##0.00').format(1234.565)": "1,234.57",
    "java.net.URLEncoder.encode('a é~', 'UTF-8')": "a+%C3%A9%7E",
    "org.apache.commons.codec.binary.Base64.encodeBase64String(row[0].getBytes())": "YWJj",
    "(c = java.util.Calendar.getInstance(), c.setTime(d), c.add(2, 1), c.get(5))": "28",
}
OLD_VALUES = {
    "[s + '|', n + '|', f + '|', no].join('')": "abc  | 005| 001.50|false",
    "[n * 2, n > 4, t == 'abc', none == null, none.isNull()]": "10,true,true,false,true",
    "[s.getString() == t.getString(), s.getString().substr(1)]": "true,bc",
    "[f.getInteger(), n.getString(), f.getString(), no.getString(), s.getNumber()]": "2,5,1.5,N,0",
    "d.getString()": "2021/01/31 13:05:09.250",
    "d.Clone().add_months(1).first_day().trunc().dat2str('M/d H').getString()": "2/1 0",
    "s.Clone().upper().lpad(5, '*').rightstr(4).replace('B', '').getString()": "*AC",
    "[n.Clone().divide(2).getString(), n.Clone().multiply(f).getString()]": "2,7.5",
    "n.Clone().num2str('0.0', ',').str2num('0.0', ',', '.').power(2).getNumber()": "25",
    "[s.equals(t), s.compare(none), row.searchValue('N').getInteger()]": "true,1,5",
    "s.Clone().add_days(1)": "Error",
}


def outcomes(expressions, library, **options):
    """The text of each expression, or the name of its exception."""
    each = "".join(
        f"try {{ all.push(String({text})) }} catch (e) {{ all.push(e.name) }}\n"
        for text in expressions
    )
    script = f"var all = []\n{each} var out = JSON.stringify(all)"
    step = rm.JavaScript(script, library=library, adds={"out": "text"}, **options)
    [found] = rm.to_arrow(rm.Rows([ROW]) >> step)["out"].to_pylist()
    return dict(zip(expressions, json.loads(found), strict=True))


@pytest.mark.parametrize("table", [FIELDS, FUNCTIONS, JAVA], ids=["fields", "functions", "java"])
def test_expressions_give_what_they_give_in_kettle(table):
    params = {"set": 1, "unset": "${unset}"}
    assert outcomes(table, "kettle", field_types={"d": "Date"}, params=params) == table


def test_old_value_objects_act_as_in_kettle():
    types = {"s": "String(5)", "n": "Integer(3)", "f": "Number(5,2)"}
    assert outcomes(OLD_VALUES, "kettle_compatible", field_types=types) == OLD_VALUES


def rows(script, data, **options):
    step = rm.JavaScript(script, **{"library": "kettle", **options})
    return rm.to_arrow(rm.Rows(**data) >> step).to_pylist()


def test_a_column_is_known_by_the_case_that_the_script_gives_it():
    script = "var name = FIRST + ' ' + Last, Id = 2; var last_seen = this['Seen on'] + Id + id"
    data = {"first": ["a"], "LAST": ["b"], "id": [1], "Seen on": [10], "NAME": ["kept"]}
    [row] = rows(script, data, adds={"name": "text", "last_seen": "integer"})
    assert (row["NAME"], row["name_1"], row["last_seen"]) == ("kept", "a b", 13)


def test_what_eval_declares_is_global():
    [row] = rows("var m; eval('var m = ' + n + ' * 2')", {"n": [4]}, adds={"m": "integer"})
    assert row["m"] == 8


def test_a_script_may_put_its_own_functions_in_the_place_of_the_languages():
    script = "String.prototype.replaceAll = null; s = java.lang.String.valueOf(s).replace('.', '')"
    assert rows(script, {"s": ["a.b."]}, adds={"s": "text"}, replaces=["s"]) == [{"s": "ab"}]


def test_a_column_may_hide_a_name_that_the_library_needs():
    data = {"Date": [datetime(2020, 1, 2)], "String": ["x"]}
    [row] = rows("var out = year(Date) + upper(String)", data, adds={"out": "text"})
    assert row["out"] == "2020X"


def test_null_is_empty_text_only_where_kettle_would_have_failed_on_it():
    script = "var size = a.length; var both = a + '|' + b"
    data = {"a": ["x", None], "b": [None, "y"]}
    found = rows(script, data, adds={"size": "integer", "both": "text"})
    assert [tuple(row.values())[2:] for row in found] == [(1, "x|null"), (0, "|y")]


def test_what_the_library_lacks_fails_the_run_though_the_script_catches_it():
    with pytest.raises(rm.RunError, match=r"not supported: the regular expression a\+\+"):
        rows("try { replace(s, s + '++', '') } catch (e) {}", {"s": ["a"]})


def test_an_endless_loop_is_ended():
    with pytest.raises(rm.RunError, match=r"ran for more than 0.1 s"):
        rows("while (true) date2str(null)", {"n": [1]}, time_limit="100ms")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tabs": {"a": "1"}, "library": None}, "`tabs` needs a `library`"),
        ({"replaces": ["n"]}, "n is not in `adds`"),
        ({"replaces": ["m"], "adds": {"m": "text"}}, "no column 'm'"),
        ({"field_types": {"n": "long"}}, "'long' is no type of Kettle's"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    with pytest.raises(rm.CheckError, match=cause):
        rows("n", {"n": [1]}, **options)


def test_params_may_be_given_to_the_step():
    [row] = rows("n = params.rate", {"n": [1]}, library=None, params={"rate": 3})
    assert row == {"n": 3}
