// The methods of Kettle's class Value that change it in place, and give it back.
(lib) => {
  const { unsupported, fail, replaced, substring, parseLong, STATE, Value, dataOf } = lib;
  const { text, number, put, valueFrom, retyped, padded } = lib.oldValues;
  const { formatDate, parseDate, formatNumber, parseNumber, ltrim, rtrim, initCap, withPart, added, truncated } = lib;

  const long = (value) => BigInt(dataOf(value, "Integer"));
  const putLong = (value, big) => put(value, "Integer", parseLong(String(BigInt.asIntN(64, big))));
  const plain = (given) => (given instanceof Value ? number(given) : Number(given));
  const words = (given) => (given instanceof Value ? text(given) : given === null ? null : String(given));

  // Each of these changes a value to the kind that it gives, and leaves a null as null.
  const gives =
    (kind, compute) =>
    (value, ...given) =>
      put(value, kind, value.isNull() ? null : compute(value, ...given));
  const ofText = (compute) => gives("String", (value, ...given) => compute(text(value), ...given));
  const needs = (value, ...kinds) =>
    kinds.includes(value[STATE].kind) ? value : fail(`that function does not work on a ${value[STATE].kind}`);
  const numeric = (value) => number(needs(value, "Number", "Integer", "BigNumber"));
  const time = (value) => dataOf(needs(value, "Date"), "Date");
  const ofNumber =
    (compute) =>
    (value, ...given) =>
      value.isNull() || put(value, "Number", compute(numeric(value), ...given.map(plain)));
  const ofDate = (compute) => gives("Date", (value, count) => compute(time(value), Math.trunc(count)));
  const symbols = (decimal, group, currency) => ({
    decimal: words(decimal ?? ""),
    group: words(group ?? ""),
    currency: words(currency ?? ""),
  });

  const arithmetic = (compute) => (value, given) => {
    const other = valueFrom(given);
    if (value.isBigNumber()) unsupported("arithmetic by the methods of a BigNumber field");
    if (value.isInteger()) putLong(value, compute(long(value), long(other)));
    else put(value, "Number", compute(numeric(value), number(other)));
  };
  const unlessNull = (change) => (value, given) =>
    value.isNull() || valueFrom(given).isNull() ? value.setNull() : change(value, given);
  const padding =
    (join) =>
    (value, size, filler = " ") => {
      const [length, fill] = [Math.trunc(plain(size)), words(filler)];
      ofText((own) => join(own, fill.repeat(Math.max(0, Math.trunc((length - own.length) / fill.length) + 1)), length))(
        value,
      );
      value.setLength(length);
    };
  const hex = (width) =>
    ofText((own) =>
      own.replace(/[^]/g, (each) => each.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0").slice(-width)),
    );
  const unhex = (width) =>
    ofText((own) =>
      own
        .padStart(Math.ceil(own.length / width) * width, "0")
        .replace(new RegExp(`[^]{${width}}`, "g"), (each) => String.fromCharCode(parseLong(each, 16))),
    );
  const comparison = (holds) => (value, other) => put(value, "Boolean", holds(value.compare(other)));
  const logic = (compute) => (value, other) => put(value, "Boolean", compute(value.getBoolean(), other?.getBoolean()));

  const changes = {
    ...Object.fromEntries(
      "acos asin atan atan2 ceil cos exp floor log sin sqrt tan".split(" ").map((name) => [name, ofNumber(Math[name])]),
    ),
    power: ofNumber(Math.pow),
    mod: ofNumber((own, other) => own - other * Math.floor(own / other)),
    round: ofNumber((own, places) =>
      places === undefined ? Math.round(own) : Number(formatNumber(own, `0.${"0".repeat(places)}`, { exact: true })),
    ),
    abs: (value) =>
      value.isNull() || (number(value) < 0 && changes.multiply(value, new Value({ kind: "Integer", data: -1 }))),
    sign: (value) =>
      value.isNull() || put(value, needs(value, "Number", "Integer")[STATE].kind, Math.sign(number(value))),
    plus: (value, given) =>
      value.isString()
        ? put(value, "String", `${text(value)}${text(valueFrom(given))}`)
        : arithmetic((a, b) => a + b)(value, given),
    minus: arithmetic((a, b) => a - b),
    divide: unlessNull(arithmetic((a, b) => a / b)),
    multiply: unlessNull((value, given) =>
      arithmetic((a, b) => a * b)(
        value.isInteger() && !valueFrom(given).isInteger() ? retyped(value, "Number") : value,
        given,
      ),
    ),
    trunc(value, level) {
      if (value.isNull() || value.isInteger() || value.isBigNumber()) return;
      if (value.isNumber())
        return put(value, "Number", Math.floor(number(value) * 10 ** (level ?? 0)) / 10 ** (level ?? 0));
      const cut = truncated(time(value), level ?? 3);
      put(value, "Date", level === 5 ? withPart(cut, "MONTH", 1) : cut); // Kettle's year starts in February here.
    },
    ...{ equal: comparison((order) => order === 0), different: comparison((order) => order !== 0) },
    ...{ greater: comparison((order) => order > 0), greater_equal: comparison((order) => order >= 0) },
    ...{ smaller: comparison((order) => order < 0), smaller_equal: comparison((order) => order <= 0) },
    ...{
      bool_and: logic((a, b) => a && b),
      bool_or: logic((a, b) => a || b),
      bool_xor: logic((a, b) => a !== b),
      bool_not: logic((a) => !a),
    },
    like: (value, other) => put(value, "Boolean", text(value).includes(text(other))),
    startsWith: gives("Boolean", (value, start) =>
      words(start) === null ? null : text(value).startsWith(words(start)),
    ),
    nvl: (value, other) => value.isNull() && value.setValue(other),
    length: (value) =>
      put(value, value.isNull() ? "Integer" : "Number", value.isNull() ? 0 : text(needs(value, "String")).length),
    ...{
      upper: ofText((own) => own.toUpperCase()),
      lower: ofText((own) => own.toLowerCase()),
      initcap: ofText(initCap),
    },
    trim: ofText((own) => ltrim(rtrim(own))),
    ltrim: gives("String", (value) => ltrim(value.isString() ? text(value) : padded(value))),
    rtrim: gives("String", (value) => rtrim(value.isString() ? text(value) : padded(value))),
    lpad: padding((own, fill, length) => (fill + own).slice(length > 0 ? -length : 0)),
    rpad: padding((own, fill, length) => (own + fill).slice(0, length > 0 ? length : undefined)),
    replace: ofText((own, old, fresh) =>
      words(old) === null || words(fresh) === null ? null : replaced(own, words(old), words(fresh)),
    ),
    substr: ofText((own, from, to = -1) =>
      plain(from) < 0 ? own : substring(own, plain(from), plain(to) < 0 ? undefined : plain(to)),
    ),
    leftstr: ofText((own, length) => (own ? substring(own, 0, Math.min(plain(length), own.length)) : null)),
    rightstr: ofText((own, length) => (own ? substring(own, Math.max(0, own.length - plain(length))) : null)),
    ...{ byteToHexEncode: hex(2), charToHexEncode: hex(4), hexToByteDecode: unhex(2), hexToCharDecode: unhex(4) },
    num2str: gives("String", (value, mask, ...marks) =>
      formatNumber(number(needs(value, "Number", "Integer")), words(mask ?? "") || undefined, symbols(...marks)),
    ),
    str2num: gives("Number", (value, mask, ...marks) =>
      parseNumber(text(needs(value, "String")), words(mask ?? "") || undefined, symbols(...marks)),
    ),
    dat2str: gives("String", (value, mask) => formatDate(time(value), mask ?? undefined)),
    str2dat: gives("Date", (value, mask) => parseDate(text(value), mask ?? undefined)),
    num2dat: gives("Date", (value) => Math.round(numeric(value))),
    dat2num: gives("Integer", time),
    sysdate: (value) => put(value, "Date", Date.now()),
    add_days: ofDate((own, count) => added(own, "DATE", count)),
    add_months: ofDate((own, count) => added(own, "MONTH", count)),
    first_day: ofDate((own) => withPart(own, "DATE", 1)),
    last_day: ofDate((own) => withPart(own, "DATE", lib.lastDay(own))),
  };
  for (const [name, change] of Object.entries(changes)) {
    Value.prototype[name] = function (...given) { return (change(this, ...given), this); };
  }
}
