// The functions of Kettle's JavaScript step that need nothing but their arguments.
(lib) => {
  const { ask, javaString, javaPattern, javaReplace, substring, intOf, timeOf, toClock, JavaDate } = lib;
  const { DAY, part, added, truncated, timeFrom, formatDate, parseDate, formatNumber, parseNumber } = lib;

  // If one of the first `checked` arguments is null it gives `forNull`, and if undefined, that.
  const guarded =
    (forNull, checked, compute) =>
    (...given) => {
      const first = given.slice(0, checked);
      return first.includes(null) ? forNull : first.includes(undefined) ? undefined : compute(...given);
    };
  const ofTexts = (forNull, checked, compute) => guarded(forNull, checked, (...given) => compute(...given.map(String)));
  const ofDate = (forNull, checked, compute) =>
    guarded(forNull, checked, (date, ...rest) => compute(timeOf(date), ...rest));

  const ltrim = (text) => text.replace(/^(?:[\x1c-\x1f]|[^\S\xa0\u2007\u202f\ufeff])+/, "");
  const rtrim = (text) => text.replace(/(?:[\x1c-\x1f]|[^\S\xa0\u2007\u202f\ufeff])+$/, "");
  const initCap = (text) => text.toLowerCase().replace(/(?<![\p{L}\p{Nd}_])./gu, (first) => first.toUpperCase()[0]);
  const padding = (text, filler, size) =>
    filler.repeat(Math.ceil(Math.max(0, intOf(size) - text.length) / (filler.length || 1)));
  const rounded = (number) => intOf(Math.round(number));

  const XML = { "<": "lt", ">": "gt", "&": "amp", '"': "quot", "'": "apos" };
  let html;
  const htmlEntities = () => (html ??= ask("html_entities"));
  const escaped = (text, entities) =>
    String(text).replace(/[<>&"'\x80-\uffff]/g, (each) =>
      each in entities ? `&${entities[each]};` : each === "'" ? each : `&#${each.charCodeAt(0)};`,
    );
  const unescaped = (text, entities) =>
    String(text).replace(/&(?:#(\d+|x[\da-f]+)|(\w+));/gi, (all, code, name) => {
      if (code) return Number(`0${code}`) <= 0xffff ? String.fromCharCode(`0${code}`) : all;
      return Object.keys(entities).find((each) => entities[each] === name) ?? all;
    });

  const luhn = (text) => {
    const terms = [...text].reverse().map((digit, i) => (i % 2 ? Number("0246813579"[digit]) : Number(digit)));
    return /^\d*$/.test(text) && terms.reduce((sum, each) => sum + each, 0) % 10 === 0;
  };

  const texts = {
    upper: ofTexts(null, 1, (text) => text.toUpperCase()),
    lower: ofTexts(null, 1, (text) => text.toLowerCase()),
    trim: ofTexts(null, 1, (text) => ltrim(rtrim(text))),
    ltrim: ofTexts(null, 1, (text) => text.replace(/^[ \t-\r]+/, "")),
    rtrim: ofTexts(null, 1, (text) => javaReplace(text, "\\s+$", "")),
    lpad: ofTexts(null, 3, (text, filler, size) => padding(text, filler, size) + text),
    rpad: ofTexts(null, 3, (text, filler, size) => text + padding(text, filler, size)),
    fillString: ofTexts(null, 2, (filler, count) =>
      filler.length === 1 ? filler.repeat(intOf(count)) : fail("fillString takes one character"),
    ),
    substr: guarded(null, 1, (given, from, ...length) => {
      const [text, start] = [String(given), rounded(from)];
      return substring(
        text,
        start,
        length.length ? Math.min(text.length, start + Math.max(0, rounded(length[0]))) : text.length,
      );
    }),
    indexOf: (text, sought, from = 0) =>
      [text, sought, from].includes(null) ? -1 : String(text).indexOf(sought, rounded(from)),
    replace: ofTexts(null, 2, (text, ...pairs) => {
      if (pairs.length % 2) fail("replace takes a replacement for each pattern");
      for (let i = 0; i < pairs.length; i += 2) text = javaReplace(text, pairs[i], pairs[i + 1]);
      return text;
    }),
    str2RegExp: ofTexts(null, 2, (text, pattern) => {
      const groups = javaPattern(pattern).whole.exec(text)?.slice(1);
      return groups?.length ? groups.map((each) => javaString(each ?? null)) : null;
    }),
    isRegExp: ofTexts(
      null,
      2,
      (text, ...patterns) => patterns.findIndex((each) => javaPattern(each).whole.test(text)) + 1 || -1,
    ),
    getOcuranceString: ofTexts(0, 2, (text, pattern) =>
      text ? (text.match(javaPattern(pattern).each)?.length ?? 0) : 0,
    ),
    getDigitsOnly: (text) => (String(text) ? String(text).replace(/\P{Nd}/gu, "") : null),
    removeDigits: (text) => (String(text) ? String(text).replace(/\p{Nd}/gu, "") : null),
    removeCRLF: ofTexts(null, 1, (text) => text.replace(/[\r\n]/g, "")),
    initCap: (text) => initCap(String(text)),
    escapeXml: (text) => escaped(text, XML),
    unEscapeXml: (text) => unescaped(text, XML),
    escapeHtml: (text) => escaped(text, htmlEntities()),
    unEscapeHtml: (text) => unescaped(text, htmlEntities()),
    escapeSQL: (text) => String(text).replace(/'/g, "''"),
    protectXMLCDATA: (text) => String(text) && `<![CDATA[${text}]]>`,
    isEmpty: (text) =>
      text === undefined ? fail("isEmpty was given undefined") : text === null || String(text) === "",
    isMailValid: (text) => text !== null && String(text).includes("@") && String(text).includes("."),
    isCodepage: ofTexts(null, 2, (text, charset) => ask("is_decodable", text, charset)),
    LuhnCheck: (text) => luhn(String(text)),
  };

  const fail = (cause) => {
    throw new Error(cause);
  };
  const language = (code) =>
    code === undefined
      ? ""
      : String(code).length === 2
        ? String(code).toLowerCase()
        : fail(`${code} is no language of two letters`);

  const numbers = {
    abs: guarded(NaN, 1, Math.abs),
    ceil: guarded(NaN, 1, Math.ceil),
    floor: guarded(NaN, 1, Math.floor),
    trunc: guarded(null, 1, Math.floor),
    isNum: guarded(null, 1, (value) => !Number.isNaN(Number(value))),
    num2str: guarded(null, 3, (number, mask, locale) => {
      if (Number.isNaN(Number(number))) fail("num2str takes a number");
      return locale && String(locale).length !== 2
        ? ""
        : formatNumber(Number(number), mask, { locale: language(locale) });
    }),
    str2num: ofTexts(NaN, 3, (text, mask, locale) => {
      if (mask === undefined) return parseNumber(ltrim(text));
      if (locale === undefined) return text === "null" ? null : parseNumber(text, mask);
      return locale.length === 2 ? parseNumber(text, mask, { locale: language(locale) }) : 0;
    }),
    // Java's equals() compares these, so a field, which is an object, equals only itself.
    decode: guarded(null, 2, (value, ...cases) => {
      for (let i = 0; i + 1 < cases.length; i += 2) if (Object.is(cases[i], value)) return cases[i + 1];
      return cases.length % 2 ? cases.at(-1) : value;
    }),
  };

  // Rhino does not wrap the dates that these functions give, and so can make no number of them.
  class BareDate extends JavaDate {
    [Symbol.toPrimitive](hint) { return hint === "number" ? NaN : super[Symbol.toPrimitive](); }
  }

  const isWorkingDay = (time) => ![1, 7].includes(part(time, "DAY_OF_WEEK"));
  const afterWorkingDays = (time, count) => {
    while (count > 0) count -= isWorkingDay((time = added(time, "DATE", 1)));
    return time;
  };
  const workingDays = (start, end) => {
    let count = 0;
    for (const way = Math.sign(start - end); (start - end) * way > 0; end = added(end, "DATE", way))
      count += isWorkingDay(end);
    return count;
  };

  const UNITS = { y: "YEAR", m: "MONTH", d: "DATE", w: "WEEK_OF_YEAR", hh: "HOUR", mi: "MINUTE", ss: "SECOND" };
  const DAYS = { m: "DATE", w: "DAY_OF_WEEK", wm: "DAY_OF_WEEK_IN_MONTH" };
  const unitOf = (given) => String(given).toLowerCase();
  const place = (locale, zone = "") => ({ locale: language(locale), zone: String(zone) });
  const isDate = (value) => value instanceof Date || value instanceof JavaDate;
  const orNull =
    (compute) =>
    (date, ...rest) =>
      date == null || isDate(date) ? compute(date, ...rest) : null;

  const dates = {
    year: ofDate(NaN, 1, (time) => part(time, "YEAR")),
    month: ofDate(NaN, 1, (time) => part(time, "MONTH")),
    quarter: ofDate(NaN, 1, (time) => Math.floor(part(time, "MONTH") / 3) + 1),
    week: ofDate(NaN, 1, (time) => part(time, "WEEK_OF_YEAR")),
    getDayNumber: orNull(ofDate(NaN, 1, (time, unit) => part(time, DAYS[unitOf(unit)] ?? "DAY_OF_YEAR"))),
    isDate: guarded(null, 1, isDate),
    isWorkingDay: orNull(ofDate(null, 1, isWorkingDay)),
    getNextWorkingDay: ofDate(null, 1, (time) => new BareDate(afterWorkingDays(time, 1))),
    truncDate: ofDate(null, 1, (time, level) => new BareDate(truncated(time, Math.trunc(level)))),
    date2str: ofDate(null, 4, (time, mask, locale, zone) => formatDate(time, mask, place(locale, zone))),
    str2date: ofTexts(null, 4, (text, mask, locale, zone) => new BareDate(parseDate(text, mask, place(locale, zone)))),
    dateAdd: ofDate(null, 3, (time, given, count) => {
      const unit = unitOf(given);
      if (unit === "wd") return new BareDate(afterWorkingDays(time, intOf(count)));
      return new BareDate(unit in UNITS ? added(time, UNITS[unit], intOf(count)) : time);
    }),
    dateDiff: ofDate(NaN, 3, (start, date, given) => {
      const [end, unit] = [timeOf(date), unitOf(given)];
      const apart = (name) => part(end, name) - part(start, name);
      if (unit === "wd") return workingDays(start, end);
      if (unit === "y" || unit === "m") return unit === "y" ? apart("YEAR") : 12 * apart("YEAR") + apart("MONTH");
      return Math.trunc((toClock(end) - toClock(start)) / added(0, UNITS[unit] ?? "DATE", 1)) || 0;
    }),
    getFiscalDate: ofDate(null, 2, (time, firstDay) => {
      const year = part(time, "YEAR");
      const days = Math.trunc((toClock(time) - toClock(parseDate(`${firstDay}${year}`, "dd.MM.yyyy"))) / DAY);
      return new BareDate(timeFrom([year + 1, 0, 1 + days]));
    }),
  };

  return { ltrim, rtrim, initCap, fail, functions: { ...texts, ...numbers, ...dates } };
}
