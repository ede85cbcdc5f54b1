"""The Python for a body prints what a JDK does."""

import ast
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from rowmill.importers.java import syntax
from rowmill.importers.java.python.expressions import Expressions
from rowmill.importers.java.python.module import Module, suite
from rowmill.importers.java.python.statements import Body
from rowmill.importers.translated import Untranslatable

NUMBERS = (
    "int i = -2147483647, j = 46341; long l = 9007199254740993L; byte b = -128; char c = 'z';"
    "float f = 0.3f; double d = -2.5; Integer n = 7; short s = 0;"
)


def arithmetic(draw, depth):
    if not depth or draw.random() < 0.15:
        return draw.choice([*"ijlbcfdns", "3", "-1", "1000000", "2L", "0.5"])
    a, b = arithmetic(draw, depth - 1), arithmetic(draw, depth - 1)
    whole = draw.choice(["int", "long", "short", "char"])
    return draw.choice(
        [
            *(f"({a} {operator} {b})" for operator in "+-**/%"),
            f"(({whole}) (+ {a}) {draw.choice(['&', '|', '^', '<<', '>>', '>>>'])} (int) ({b}))",
            f"(({draw.choice(['int', 'long', 'byte', 'float', 'double'])}) (- {a}))",
            f"({a} {draw.choice(['<', '>=', '!='])} + {b} ? {b} : {a})",
        ]
    )


def generated(seed):
    """Floats print as their hundredths, since JDK 17 prints some with a digit too many."""
    draw = random.Random(seed)
    caught = 'catch (ArithmeticException e) { p("/"); }'
    lines = (f"try {{ p((long) ({arithmetic(draw, 3)} * 100)); }} {caught}" for _ in range(60))
    return "\n".join([NUMBERS, *lines])


_, *PARTS = re.split(r"// == (.*)\n", Path(__file__).with_name("bodies.txt").read_text("utf-8"))
BODIES = dict(zip(PARTS[::2], PARTS[1::2], strict=True))
BODIES |= {f"arithmetic {seed}": generated(seed) for seed in range(3)}
BODIES = {name: re.sub(r"\bp\(", "System.out.println(", code) for name, code in BODIES.items()}


class Nothing:
    def place(self, *_):
        return None

    call = place


def python_of(code):
    module = Module("A test.")
    body = Body(Expressions(Nothing(), module, module.local_names()))
    module.functions.append(suite("def main()", body.lines(syntax.block(code).named_children)))
    return module.text()


def run(code):
    exec(python_of(code), names := {})
    names["main"]()


@pytest.fixture(scope="module")
def printed_by_java(tmp_path_factory):
    if not shutil.which("javac"):
        pytest.skip("needs a JDK")
    methods = [
        f"static void m{n}() throws Exception {{{c}\n}}" for n, c in enumerate(BODIES.values())
    ]
    caught = 'catch (Exception e) { System.out.println("failed"); }'
    calls = [f'try {{ m{n}(); }} {caught} System.out.print("\\f");' for n in range(len(BODIES))]
    file = tmp_path_factory.mktemp("java") / "Bodies.java"
    imports = "".join(
        f"import java.{each}.*;" for each in ("util", "util.regex", "math", "text", "io")
    )
    main = f"public static void main(String[] arguments) {{ {' '.join(calls)} }}"
    file.write_text(f"{imports} class Bodies {{ {main} {' '.join(methods)} }}", "utf-8")
    options = ["-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"]
    command = ["java", *options, "-Duser.language=en", "-Duser.country=US", file]
    done = subprocess.run(
        command, cwd=file.parent, capture_output=True, encoding="utf-8", check=False
    )
    assert not done.returncode, done.stderr
    return dict(zip(BODIES, done.stdout.split("\f"), strict=False))


@pytest.mark.parametrize("name", BODIES)
def test_a_body_prints_what_java_does(name, printed_by_java, capsys):
    try:
        run(BODIES[name])
    except RuntimeError as error:
        assert str(error) == "ends"  # noqa: PT017
        print("failed")
    assert capsys.readouterr().out.split("\n") == printed_by_java[name].split("\n")


def test_the_python_reads_as_a_person_would_write_it():
    code = """
        // The longest first.
        List<String> words = new ArrayList<>();
        int count = 0;

        for (int i = 0; i < words.size(); i++) {
            if (!words.get(i).startsWith("#") && words.get(i) != null) count++;
            else if (count > 2) System.out.println("line " + (i + 1) + " of " + count);
        }"""
    assert python_of(code).splitlines()[5:] == [
        "def main():",
        "    # The longest first.",
        "    words = java.ArrayList()",
        "    count = 0",
        "",
        "    for i in range(len(words)):",
        '        if not words[i].startswith("#") and words[i] is not None:',
        "            count += 1",
        "        elif count > 2:",
        '            java.write(f"line {i + 1} of {count}")',
    ]


@pytest.mark.parametrize(
    "text",
    ["{__import__('os')}", '" + exit() + "', "\\", "'''\"\"\"", "a\nexit()\r\0\x0c\u2028", "}{"],
)
def test_text_from_a_job_stays_text(text, capsys):
    written = '"' + "".join(f"\\{ord(c):03o}" if ord(c) < 127 else c for c in text) + '"'
    remark = text.replace("\0", "")
    printed = f"{written} + n + ({written} + n).concat({written})"
    code = f"int n = 1; /* {remark} */ System.out.print({printed});"
    assert len(ast.parse(python_of(code)).body[-1].body) == 2
    run(code)
    assert capsys.readouterr().out == f"{text}1{text}1{text}"


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ('String a = "x".trim(); boolean b = a == "x";', "one object"),
        ("int[] a = {1}; System.out.println(a);", r"int\[\] as text"),
        ("Map<Long, String> m = new HashMap<>(); m.get(1);", r"Map.get\(int\)"),
        ("Set<BigDecimal> s = new HashSet<>(); s.add(new BigDecimal(1));", "BigDecimal"),
        ("boolean b = \"a\".equals('a');", "never equals"),
        ("int[] a = {0, 0}; int i = 0; a[i] = i++;", "its own place"),
        ("List<String> l = null; l.forEach(x -> x.trim());", "lambda"),
        ('Runtime.getRuntime().exec("ls");', "Runtime.getRuntime"),
        ("Object o = 1; boolean b = o instanceof Long;", "instanceof"),
        ("while (true) { return; }", "return"),
        ("Object o = Calendar.SECOND;", "cannot assign"),
        ('String s = "" + (true ? "a" : Calendar.SECOND);', "DatePart"),
        ("boolean b = BigInteger.ONE.equals(1);", "never equals"),
        ("boolean b = BigInteger.valueOf(1) == BigInteger.ONE;", "one object"),
        ("break;", "a jump"),
    ],
)
def test_what_python_would_do_otherwise_is_refused(code, reason):
    with pytest.raises(Untranslatable, match=reason):
        python_of(code)
