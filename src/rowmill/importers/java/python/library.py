"""The methods that are written in Python. Any other is computed by its translation to SQL.

In a template `it` is the object, `It` the same but failing if it is null, and `a`, `b`, `c` and
so on the arguments; `rest` is those for `...`. A second template is for a call whose result is not
used. In a signature `count` is an int that is small, `?` marks a result that may be null, and
`Text` takes anything as text. K, V and E are the arguments of the object's class.
"""

from rowmill.importers.java.python.classes import EXCEPTIONS
from rowmill.importers.java.values import PRIMITIVES

Templates = dict[str, str | tuple[str, str]]


def _made(python: str, *starts: str) -> Templates:
    return {"new()": f"java.{python}()", **{f"new({each})": f"java.{python}(a)" for each in starts}}


def _boxed(primitive: str, name: str, parse: str) -> Templates:
    return {
        f"static {primitive} parse{primitive.title()}(String)": parse,
        f"static {name} valueOf(String)": parse,
        f"static {name} valueOf({primitive})": "a",
        "new(String)": parse,
        f"new({primitive})": "a",
        f"static String toString({primitive})": "java.text(a)",
        f"static int compare({primitive}, {primitive})": "java.compare(a, b)",
        f"int compareTo({name})": "java.compare(it, a)",
    }


def _thrown(python: str) -> Templates:
    return {
        "new()": f"{python}()",
        "new(Throwable)": f"{python}(java.text(a))",
        **dict.fromkeys(["new(String)", "new(String, Throwable)"], f"{python}(a)"),
    }


_LIST: Templates = {
    "new()": "java.ArrayList()",
    "new(int)": "java.ArrayList()",
    "new(Collection)": "java.ArrayList(a)",
}
_COLLECTIONS: dict[str, Templates] = {
    "Iterable": {"Iterator<E> iterator()": "java.Iterator(it)"},
    "Iterator": {
        "boolean hasNext()": "it.has_next()",
        "E next()": "it.next()",
        "void remove()": "it.remove()",
    },
    "Collection": {
        "count size()": "len(it)",
        "boolean isEmpty()": "len(it) == 0",
        "boolean contains(E)": "a in it",
        "boolean add(E)": "it.add(a)",
        "boolean addAll(Collection)": "it.add_all(a)",
        "boolean remove(E)": "it.discard(a)",
        "boolean removeAll(Collection)": "it.sift(a, keep=False)",
        "boolean retainAll(Collection)": "it.sift(a, keep=True)",
        "boolean containsAll(Collection)": "set(it).issuperset(a)",
        "void clear()": "it.clear()",
        "Object[] toArray()": "java.Array(it)",
        "T[] toArray(T[])": "java.to_array(it, a)",
    },
    "List": {
        "E get(int)": "it[a]",
        "E set(int, E)": ("it.set(a, b)", "it[a] = b"),
        "boolean add(E)": ("it.add(a)", "it.append(a)"),
        "void add(int, E)": "it.insert(a, b)",
        "E remove(int)": "it.remove_at(a)",
        "count indexOf(E)": "it.index_of(a)",
    },
    "Queue": {
        "boolean offer(E)": "it.add(a)",
        "E peek()": "it.end(0, or_null=True)",
        "E poll()": "it.end(0, remove=True, or_null=True)",
        "E remove()": "it.end(0, remove=True)",
    },
    "Deque": {
        "void addFirst(E)": "it.insert(0, a)",
        "void push(E)": "it.insert(0, a)",
        "void addLast(E)": "it.append(a)",
        "E getFirst()": "it.end(0)",
        "E getLast()": "it.end(-1)",
        "E pop()": "it.end(0, remove=True)",
        "E removeFirst()": "it.end(0, remove=True)",
        "E removeLast()": "it.end(-1, remove=True)",
    },
    "Stack": {
        **_LIST,
        "void push(E)": "it.append(a)",
        "E pop()": "it.end(-1, remove=True)",
        "E peek()": "it.end(-1)",
        "boolean empty()": "len(it) == 0",
    },
    **dict.fromkeys(["ArrayList", "LinkedList", "Vector", "ArrayDeque"], _LIST),
    "Map": {
        "count size()": "len(it)",
        "boolean isEmpty()": "len(it) == 0",
        "V get(K)": "it.get(a)",
        "V getOrDefault(K, V)": "it.get(a, b)",
        "boolean containsKey(K)": "a in it",
        "boolean containsValue(V)": "a in it.values()",
        "V put(K, V)": ("it.put(a, b)", "it[a] = b"),
        "V putIfAbsent(K, V)": "it.put_if_absent(a, b)",
        "void putAll(Map)": "it.put_all(a)",
        "V remove(K)": "it.pop(a, None)",
        "void clear()": "it.clear()",
        "Set<K> keySet()": "it.keys()",
        "Collection<V> values()": "it.values()",
        "Set<Entry<K, V>> entrySet()": "it.items()",
    },
    "Entry": {"K getKey()": "it.key", "V getValue()": "it.value", "V setValue(V)": "it.set(a)"},
    **{name: _made(name, "int", "Map") for name in ("HashMap", "LinkedHashMap")},
    **{name: _made(name, "int", "Collection") for name in ("HashSet", "LinkedHashSet")},
    "TreeMap": {
        **_made("TreeMap", "Map"),
        "K firstKey()": "java.ArrayList(it).end(0)",
        "K lastKey()": "java.ArrayList(it).end(-1)",
    },
    "TreeSet": {
        **_made("TreeSet", "Collection"),
        "E first()": "java.ArrayList(it).end(0)",
        "E last()": "java.ArrayList(it).end(-1)",
    },
    "Arrays": {
        "static List<T> asList(T[])": "java.ArrayView(a)",
        "static List<T> asList(T...)": "java.ArrayView(java.Array([rest]))",
        "static String toString(Array)": "java.text(a)",
        **{f"static void fill({of}[], {of})": "a.fill(b)" for of in (*PRIMITIVES, "Object")},
        **{
            f"static {of}[] {name}({of}[], {places})": f"a.copy_of({range_}, {zero})"
            for of, zero in {"T": None, "int": 0, "long": 0, "byte": 0, "double": 0.0}.items()
            for name, places, range_ in (
                ("copyOf", "int", "0, b"),
                ("copyOfRange", "int, int", "b, c"),
            )
        },
        "static void sort(Array)": "a.order()",
        "static boolean equals(Array, Array)": "java.same(a, b)",
    },
    "Collections": {
        "static void sort(List)": "a.order()",
        "static void sort(List, ReverseOrder)": "a.order(reverse=b)",
        "static ReverseOrder reverseOrder()": "True",
        "static void reverse(List)": "a.reverse()",
        "static T max(Collection<T>)": "max(a, key=java.natural)",
        "static T min(Collection<T>)": "min(a, key=java.natural)",
        "static count frequency(Collection<T>, T)": "list(a).count(b)",
        "static List<T> emptyList()": "java.ArrayView(java.Array())",
        "static List<T> singletonList(T)": "java.ArrayView(java.Array([a]))",
    },
}
_BUILDER: Templates = {
    **_made("StringBuilder", "String"),
    "new(int)": "java.StringBuilder()",
    "StringBuilder append(char[])": 'it.append(java.join("", a))',
    "StringBuilder append(Text)": "it.append(a)",
    "StringBuilder insert(int, Text)": "it.insert(a, b)",
    "StringBuilder delete(int, int)": "it.replace(a, b)",
    "StringBuilder replace(int, int, String)": "it.replace(a, b, c)",
    "StringBuilder deleteCharAt(int)": "it.replace_char(a)",
    "void setCharAt(int, char)": "it.replace_char(a, b)",
    "void setLength(int)": "it.set_length(a)",
    "StringBuilder reverse()": "it.reverse()",
    "count length()": "len(it)",
    "String toString()": "str(It)",
}
_TEXT: dict[str, Templates] = {
    "String": {
        "new()": '""',
        "new(String)": "A",
        "new(char[])": 'java.join("", a)',
        "new(char[], int, int)": 'java.join("", a.part(b, c))',
        "static String valueOf(char[])": 'java.join("", a)',
        "static String valueOf(Text)": "a",
        "static String join(String, Iterable)": "java.join(a, b)",
        "static String join(String, String[])": "java.join(a, b)",
        "static String join(String, String...)": "java.join(a, [rest])",
        "count length()": "java.length(it)",
        "boolean isEmpty()": "len(it) == 0",
        "boolean equals(Object)": "It == a",
        "boolean equalsIgnoreCase(String)": "java.equals_ignoring_case(it, a)",
        "count compareTo(String)": "java.compare(it, a)",
        "boolean contains(String)": "a in it",
        "boolean startsWith(String)": "it.startswith(a)",
        "boolean endsWith(String)": "it.endswith(a)",
        "char charAt(int)": "java.char_at(it, a)",
        "char[] toCharArray()": "java.chars(it)",
        "String substring(int)": "java.substring(it, a)",
        "String substring(int, int)": "java.substring(it, a, b)",
        **{f"count indexOf({of})": "java.index_of(it, a)" for of in ("String", "char")},
        **{f"count indexOf({of}, int)": "java.index_of(it, a, b)" for of in ("String", "char")},
        **{f"count lastIndexOf({of})": "java.last_index_of(it, a)" for of in ("String", "char")},
        **{f"String replace({of}, {of})": "it.replace(a, b)" for of in ("String", "char")},
        "String concat(String)": "it + a",
        "String trim()": "java.trim(it)",
        "String toUpperCase()": "it.upper()",
        "String toLowerCase()": "it.lower()",
        "String toString()": "It",
        "boolean matches(String)": "java.matches(it, a)",
        "String replaceAll(String, String)": "java.replace_all(it, a, b)",
        "String replaceFirst(String, String)": "java.replace_first(it, a, b)",
        "String[] split(String)": "java.split(it, a)",
        "String[] split(String, int)": "java.split(it, a, b)",
    },
    "StringBuilder": _BUILDER,
    "StringBuffer": _BUILDER,
    "StringTokenizer": {
        "new(String)": "java.tokens(a)",
        "new(String, String)": "java.tokens(a, b)",
        "boolean hasMoreTokens()": "it.has_next()",
        "boolean hasMoreElements()": "it.has_next()",
        "String nextToken()": "it.next()",
        "Object nextElement()": "it.next()",
        "count countTokens()": "it.remaining()",
    },
    "Character": {
        "static boolean isDigit(char)": "a.isdecimal()",
        "static boolean isLetter(char)": "a.isalpha()",
        "static boolean isLetterOrDigit(char)": "java.is_letter_or_digit(a)",
        "static boolean isUpperCase(char)": "a.isupper()",
        "static boolean isLowerCase(char)": "a.islower()",
        "static boolean isWhitespace(char)": "java.is_whitespace(a)",
        "static char toUpperCase(char)": "java.upper_char(a)",
        "static char toLowerCase(char)": "java.lower_char(a)",
        "static String toString(char)": "a",
        "static Character valueOf(char)": "a",
        "char charValue()": "It",
    },
    "Pattern": {
        "static Pattern compile(String)": "java.Pattern(a)",
        "static Pattern compile(String, int)": "java.Pattern(a, b)",
        "static boolean matches(String, String)": "java.Pattern(a).matcher(b).matches()",
        "static String quote(String)": "java.quote(a)",
        "Matcher matcher(String)": "it.matcher(a)",
        "String[] split(String)": "it.split(a)",
        "String pattern()": "it.source",
        "String toString()": "it.source",
    },
    "Matcher": {
        "boolean matches()": "it.matches()",
        "boolean find()": "it.find()",
        "boolean lookingAt()": "it.looking_at()",
        "String group()": "it.group()",
        **{f"String? group({of})": "it.group(a)" for of in ("int", "String")},
        "count groupCount()": "it.pattern.compiled.groups",
        **{f"count {end}()": f"it.{end}()" for end in ("start", "end")},
        **{f"count {end}(int)": f"it.{end}(a)" for end in ("start", "end")},
        "String replaceAll(String)": "it.replace_all(a)",
        "void appendReplacement(StringBuilder, String)": "it.append_replacement(a, b)",
        "StringBuilder appendTail(StringBuilder)": "it.append_tail(a)",
    },
}
_NUMBERS: dict[str, Templates] = {
    "Number": {
        "int intValue()": "java.truncated(it, 32)",
        "long longValue()": "java.truncated(it, 64)",
        "double doubleValue()": "float(it)",
        "float floatValue()": "java.float32(float(it))",
    },
    "Integer": {**_boxed("int", "Integer", "java.parse_int(a)"), "int intValue()": "It"},
    "Long": {**_boxed("long", "Long", "java.parse_int(a, 64)"), "long longValue()": "It"},
    "Double": _boxed("double", "Double", "java.parse_double(a)"),
    "Boolean": {
        **_boxed("boolean", "Boolean", 'java.text(a).lower() == "true"'),
        "boolean booleanValue()": "It",
    },
    "Math": {
        "static int abs(int)": "java.int32(abs(a))",
        "static long abs(long)": "java.int64(abs(a))",
        "static float abs(float)": "java.float32(abs(a))",
        "static double abs(double)": "abs(a)",
        **{
            f"static {of} {name}({of}, {of})": f"{name}(a, b)"
            for name in ("min", "max")
            for of in ("int", "long")
        },
        **{
            f"static float {name}(float, float)": f"java.{name}_of(a, b)" for name in ("min", "max")
        },
        **{
            f"static double {name}(double, double)": f"java.{name}_of(a, b)"
            for name in ("min", "max")
        },
        "static int round(float)": "java.rounded(a, 32)",
        "static long round(double)": "java.rounded(a)",
        "static double floor(double)": "java.floor(a)",
        "static double ceil(double)": "java.ceil(a)",
        "static double pow(double, double)": "java.power(a, b)",
        "static double sqrt(double)": "java.root(a)",
        "static double random()": "random.random()",
    },
    "Random": {
        "new()": "random.Random()",
        "int nextInt(int)": "it.randrange(a)",
        "int nextInt()": "java.int32(it.getrandbits(32))",
        "long nextLong()": "java.int64(it.getrandbits(64))",
        "double nextDouble()": "it.random()",
        "boolean nextBoolean()": "it.random() < 0.5",
    },
    "BigDecimal": {
        "new(String)": "java.big_decimal(A)",
        "new(long)": "Decimal(a)",
        "new(double)": "java.big_decimal(a)",
        "static BigDecimal valueOf(long)": "Decimal(a)",
        "static BigDecimal valueOf(double)": "java.big_decimal(java.text(a))",
        **{
            f"BigDecimal {name}(BigDecimal)": f"java.EXACT.{name}(it, a)"
            for name in ("add", "subtract", "multiply")
        },
        "BigDecimal negate()": "it.copy_negate()",
        "BigDecimal abs()": "it.copy_abs()",
        "count compareTo(BigDecimal)": "java.compare(it, a)",
        **{
            f"BigDecimal setScale(int, {of})": "java.scaled(it, a, b)"
            for of in ("int", "RoundingMode")
        },
        **{
            f"BigDecimal divide(BigDecimal, int, {of})": "java.scaled_quotient(it, a, b, c)"
            for of in ("int", "RoundingMode")
        },
    },
    "DecimalFormat": {"new(String)": "java.NumberFormat(a)"},
    "NumberFormat": {
        **{f"String format({of})": "it.format(a)" for of in ("long", "double", "Number")},
        "Number parse(String)": "it.parse(a)",
        "void setRoundingMode(RoundingMode)": "it.rounding = a",
    },
    "BigInteger": {
        "new(String)": "java.big_integer(a)",
        "new(String, int)": "java.big_integer(a, b)",
        "new(int, byte[])": "java.from_bytes(a, b)",
        "static BigInteger valueOf(long)": "a",
        "BigInteger add(BigInteger)": "it + a",
        "BigInteger subtract(BigInteger)": "it - a",
        "BigInteger multiply(BigInteger)": "it * a",
        "BigInteger divide(BigInteger)": "java.quotient(it, a)",
        "BigInteger remainder(BigInteger)": "java.remainder(it, a)",
        "BigInteger mod(BigInteger)": "java.modulo(it, a)",
        "count compareTo(BigInteger)": "java.compare(it, a)",
        "int intValue()": "java.int32(it)",
        "long longValue()": "java.int64(it)",
        "String toString(int)": "java.in_radix(it, a)",
    },
}
_DATES: dict[str, Templates] = {
    "Date": {
        "new()": "java.now()",
        "new(long)": "java.date_at(a)",
        "long getTime()": "java.millis(it)",
        "boolean before(Date)": "it < a",
        "boolean after(Date)": "it > a",
        "count compareTo(Date)": "java.compare(it, a)",
    },
    "SimpleDateFormat": {"new(String)": "java.DateFormat(a)"},
    "DateFormat": {
        "String format(Date)": "it.format(a)",
        "Date parse(String)": "it.parse(a)",
        "void setLenient(boolean)": "it.lenient = a",
        "void setTimeZone(TimeZone)": "it.zone = A",
    },
    "TimeZone": {"static TimeZone getTimeZone(String)": "A"},
    "GregorianCalendar": {
        "new()": "java.Calendar()",
        "new(int, int, int)": "java.Calendar(a, b, c)",
    },
    "Calendar": {
        "static Calendar getInstance()": "java.Calendar()",
        "Date getTime()": "it.time",
        "void setTime(Date)": "it.time = a",
        "long getTimeInMillis()": "java.millis(it.time)",
        "void setTimeInMillis(long)": "it.time = java.date_at(a)",
        **{f"count get({of})": "it.get(a)" for of in ("DatePart", "DateField")},
        **{f"void add({of}, int)": "it.add(a, b)" for of in ("DatePart", "DateField")},
        "void set(DatePart, int)": "it.set(a, b)",
        "void set(int, int, int)": "it.set_all(a, b, c)",
        "count getActualMaximum(DatePart)": "it.most(a)",
        "boolean before(Calendar)": "it.time < a.time",
        "boolean after(Calendar)": "it.time > a.time",
        "count compareTo(Calendar)": "java.compare(it.time, a.time)",
    },
    "TalendDate": {
        "static Date getCurrentDate()": "java.now()",
        "static Date parseDate(String, String)": "java.DateFormat(a).parse(b, as_talend=True)",
        "static String formatDate(String, Date)": "java.DateFormat(a).format(b)",
    },
}
_PATHS, _ENCODINGS = ("String", "File"), ("String", "Charset")
_TO_WRITE = {
    f"new({of}{flag})": f"java.opened(a, {mode})"
    for of in _PATHS
    for flag, mode in {"": '"w"', ", boolean": '"a" if b else "w"'}.items()
}
_STREAMS: dict[str, Templates] = {
    "Closeable": {"void close()": "it.close()"},
    "FileInputStream": {f"new({of})": 'java.opened(a, "r")' for of in _PATHS},
    "FileOutputStream": {**_TO_WRITE},
    **{
        f"{way}Stream{kind}": {
            f"new(File{way}Stream)": f"java.{kind}(a)",
            **{f"new(File{way}Stream, {of})": f"java.{kind}(a, b)" for of in _ENCODINGS},
        }
        for way, kind in (("Input", "Reader"), ("Output", "Writer"))
    },
    "FileReader": {f"new({of})": 'java.Reader(java.opened(a, "r"))' for of in _PATHS},
    "BufferedReader": {"new(Reader)": "A", "String? readLine()": "it.read_line()"},
    "Writer": {
        "void write(String)": "it.write(a)",
        "Writer append(String)": "it.write(java.text(a))",
        "void flush()": "it.flush()",
    },
    "FileWriter": {new: f"java.Writer({stream})" for new, stream in _TO_WRITE.items()},
    "BufferedWriter": {"new(Writer)": "A", "void newLine()": 'it.write("\\n")'},
    "PrintWriter": {
        "new(Writer)": "A",
        **{f"new({of})": 'java.Writer(java.opened(a, "w"))' for of in _PATHS},
        **{f"new({of}, String)": 'java.Writer(java.opened(a, "w"), b)' for of in _PATHS},
        "void print(Text)": "it.write(a)",
        "void println(Text)": 'it.write(a, "\\n")',
        "void println()": 'it.write("\\n")',
    },
    "MessageDigest": {
        "static MessageDigest getInstance(String)": "java.MessageDigest(a)",
        "void update(byte[])": "it.update(a)",
        "void update(byte[], int, int)": "it.update(a.part(b, c))",
        "byte[] digest()": "it.digest()",
        "byte[] digest(byte[])": "it.update(a).digest()",
        "void reset()": "it.reset()",
    },
}
CLASSES: dict[str, Templates] = {
    **_STREAMS,
    **_COLLECTIONS,
    **_TEXT,
    **_NUMBERS,
    **_DATES,
    **{name: _thrown(python) for name, python in EXCEPTIONS.items()},
    "Throwable": {
        "String? getMessage()": "java.message(it)",
        "String? getLocalizedMessage()": "java.message(it)",
        "void printStackTrace()": "java.write(it, error=True)",
    },
    "Object": {
        "String toString()": "java.text(It)",
        "boolean equals(Object)": "java.equals(it, a)",
    },
    "Objects": {
        "static boolean equals(Object, Object)": "java.same(a, b)",
        "static boolean isNull(Object)": "a is None",
        "static boolean nonNull(Object)": "a is not None",
        "static String toString(Text)": "a",
    },
    "File": {
        "new(String)": "java.File(a)",
        "new(String, String)": "java.File(A).child(b)",
        "new(File, String)": "a.child(b)",
        "String getName()": "it.name",
        "String getPath()": "it.path",
        "String getAbsolutePath()": "it.absolute",
        "String? getParent()": "it.parent_path",
        "File? getParentFile()": "it.parent",
        "boolean exists()": "it.exists()",
        "boolean isFile()": "it.is_file()",
        "boolean isDirectory()": "it.is_folder()",
        "long length()": "it.length()",
        "long lastModified()": "it.last_modified()",
        "String[]? list()": "it.names()",
        "File[]? listFiles()": "it.files()",
        "boolean mkdir()": "it.make_folder()",
        "boolean mkdirs()": "it.make_folder(parents=True)",
        "boolean delete()": "it.delete()",
        "boolean renameTo(File)": "it.rename(a)",
        "boolean createNewFile()": "it.create()",
    },
    "log": {
        **{
            f"static void {level}(Text)": "java.write(a, error=True)"
            for level in ("info", "warn", "error", "fatal")
        },
        **{f"static void {level}(Text)": "a" for level in ("trace", "debug")},
    },
    "Relational": {"static boolean ISNULL(Object)": "a is None"},
    "Thread": {"static void sleep(long)": "java.sleep(a)"},
    "System": {
        "static long currentTimeMillis()": "java.millis(java.now())",
        "static void arraycopy(Array, int, Array, int, int)": "a.copy_to(b, c, d, e)",
        "static long nanoTime()": "time.monotonic_ns()",
        "static String lineSeparator()": '"\\n"',
    },
    **{
        f"System.{stream}": {
            "static void println()": f'java.write(""{error})',
            "static void println(Text)": f"java.write(a{error})",
            "static void print(Text)": f'java.write(a, end=""{error})',
            "static void flush()": "pass",
        }
        for stream, error in (("out", ""), ("err", ", error=True"))
    },
}
_PARTS = "YEAR MONTH DAY_OF_MONTH HOUR_OF_DAY MINUTE SECOND MILLISECOND"
FIELDS: dict[str, tuple[str, object]] = {
    **{f"Calendar.{name}": ("DatePart", name) for name in _PARTS.split()},
    **{
        f"BigInteger.{name}": ("BigInteger", n)
        for name, n in {"ZERO": 0, "ONE": 1, "TEN": 10}.items()
    },
    "File.separator": ("String", "/"),
    "Calendar.DATE": ("DatePart", "DAY_OF_MONTH"),
    **{
        f"Calendar.{name}": ("DateField", name)
        for name in ("DAY_OF_WEEK", "DAY_OF_YEAR", "WEEK_OF_YEAR", "WEEK_OF_MONTH", "HOUR")
    },
}
"""Constants with their types, beside those that SQL knows."""
