// The classes that a script may name, each with its constructor and its static members.
(lib) => {
  const { ask, log, unsupported, javaString, textOf, isText, timeOf, bytesOf, unsigned, TEXT } = lib;
  const { JavaObject, JavaNumber, JavaBoolean, JavaDate, JavaTimestamp, JavaCalendar, CALENDAR } = lib;
  const { doubleText, longOf, parseLong, parseDouble, toClock, fromClock } = lib;

  const DATE_MASK = "M/d/yy h:mm a";
  const NUMBER_MASK = "#,##0.###";
  // Python gets a zone only where one shows, as it differs from the engine by seconds in early years.
  const zoned = (mask, options) =>
    options.zone ? options : /[zZX]/.test(String(mask).replace(/'[^']*'/g, "")) && { ...options, zone: ask("own_zone") };
  const formatDate = (time, mask = DATE_MASK, options = {}) => {
    const place = zoned(mask, options);
    return ask("format_date", place ? time : toClock(time), String(mask), place || options);
  };
  const parseDate = (text, mask = DATE_MASK, options = {}) => {
    const place = zoned(mask, options);
    const found = ask("parse_date", String(text), String(mask), place || options);
    return place ? found : fromClock(found);
  };
  const formatNumber = (number, mask = NUMBER_MASK, options = {}) =>
    ask("format_number", String(number), String(mask), options);
  const parseNumber = (text, mask = NUMBER_MASK, options = {}) =>
    Number(ask("parse_number", String(text), String(mask), options));

  class Named extends JavaObject {
    #name;
    constructor(name) { super().#name = name; }
    [TEXT]() { return this.#name; }
  }

  class DateFormat extends JavaObject {
    #mask;
    #options;
    constructor(mask, locale) {
      super().#mask = mask;
      this.#options = { locale: String(locale ?? "") };
    }
    applyPattern(mask) { this.#mask = mask; }
    setLenient(lenient) { this.#options.lenient = Boolean(lenient); }
    setTimeZone(zone) { this.#options.zone = String(zone); }
    format(date) {
      return javaString(formatDate(typeof date === "number" ? date : timeOf(date), this.#mask, this.#options));
    }
    parse(text) { return new JavaDate(parseDate(textOf(text), this.#mask, this.#options)); }
  }

  class NumberFormat extends JavaObject {
    #mask;
    constructor(mask) { super().#mask = mask; }
    applyPattern(mask) { this.#mask = mask; }
    format(number) {
      return javaString(formatNumber(Number(number), this.#mask));
    }
    parse(text) {
      const number = parseNumber(textOf(text), this.#mask);
      return new JavaNumber(Number.isSafeInteger(number) ? String(number) : doubleText(number));
    }
  }

  const printed = (value) => (typeof value === "number" ? doubleText(value) : String(value));

  class Builder extends JavaObject {
    #text;
    constructor(text = "") { super().#text = typeof text === "number" ? "" : textOf(text); }
    [TEXT]() { return this.#text; }
    length() { return this.#text.length; }
    append(more) { return ((this.#text += printed(more)), this); }
    reverse() { return ((this.#text = [...this.#text].reverse().join("")), this); }
  }

  const type = (make, statics = {}) =>
    Object.assign(function (...given) {
      return make(...given);
    }, statics);

  const wholeNumber = (bits) => {
    const limit = 2n ** BigInt(bits - 1);
    const parse = (text, radix) => parseLong(String(text), radix, limit);
    const boxed = (given, radix) => new JavaNumber(String(isText(given) ? parse(given, radix) : longOf(Number(given))));
    const inRadix = (radix) => (number) =>
      javaString(BigInt.asUintN(bits, BigInt(longOf(Number(number)))).toString(radix));
    return type(boxed, {
      [bits === 32 ? "parseInt" : "parseLong"]: (text, radix) => Number(parse(text, radix)),
      ...{ valueOf: boxed, MAX_VALUE: Number(limit - 1n), MIN_VALUE: -Number(limit) },
      ...{ toHexString: inRadix(16), toOctalString: inRadix(8), toBinaryString: inRadix(2) },
      toString: (number, radix) => javaString(longOf(Number(number)).toString(radix)),
    });
  };

  const double = (given) => new JavaNumber(doubleText(isText(given) ? parseDouble(String(given)) : Number(given)));
  const isTrue = (given) => String(given).toLowerCase() === "true";
  const boolean = (given) => JavaBoolean.of(isTrue(given));
  const string = (given = "", charset = "UTF-8") =>
    javaString(given instanceof Int8Array ? ask("decode", unsigned(given).toHex(), String(charset)) : textOf(given));

  const date = (...given) => {
    if (given.length > 1) return new JavaDate(lib.timeFrom(given.map(Math.trunc).with(0, Number(given[0]) + 1900)));
    return isText(given[0])
      ? unsupported("a java.util.Date made from text")
      : new JavaDate(Math.trunc(given[0] ?? Date.now()));
  };

  const characters = (bytes) => unsigned(bytes).reduce((text, each) => text + String.fromCharCode(each), "");
  const base64 = (bytes) => unsigned(bytes).toBase64();
  const fromBase64 = (given) => {
    const digits = (given instanceof Int8Array ? characters(given) : textOf(given)).replace(/=[^]*|[^\w+/-]/g, "");
    return bytesOf(Uint8Array.fromBase64(digits.replace(/-/g, "+").replace(/_/g, "/")).toHex());
  };

  const urlEncoded = (text, charset) => {
    const percent = (part) => unsigned(javaString(part).getBytes(charset)).toHex().toUpperCase().replace(/../g, "%$&");
    return javaString(
      textOf(text)
        .replace(/[^\w.* -]+/g, percent)
        .replace(/ /g, "+"),
    );
  };
  const urlDecoded = (text, charset) => {
    const plain = (part) => string(bytesOf(part.replace(/%/g, "")), charset);
    return javaString(
      textOf(text)
        .replace(/\+/g, " ")
        .replace(/(%[^]{0,2})+/g, plain),
    );
  };

  const randomText = (length, prefix, suffix, isUpper) => {
    const letters = Array.from({ length }, () => String.fromCharCode(97 + Math.random() * 26));
    const text = `${prefix ?? ""}${letters.join("")}${suffix ?? ""}`;
    return javaString(isUpper ? text.toUpperCase() : text);
  };

  const failure = (name) =>
    type((detail) => Object.assign(new Error(detail), { name: `java.lang.${name}`, getMessage: () => detail }));
  const picked = (from, names) => Object.fromEntries(names.split(" ").map((name) => [name, from(name)]));
  const calendar = type((...parts) => new JavaCalendar(...parts), {
    ...CALENDAR,
    getInstance: () => new JavaCalendar(),
  });
  const builder = type((text) => new Builder(text));
  const console = { println: (text = "") => log(printed(text)), print: (text) => log(printed(text)) };
  const LOCALES = {
    US: "en_US",
    UK: "en_GB",
    ENGLISH: "en",
    GERMAN: "de",
    GERMANY: "de_DE",
    FRENCH: "fr",
    FRANCE: "fr_FR",
  };

  const classes = {
    "java.lang.String": type(string, { valueOf: (value) => javaString(printed(value)) }),
    "java.lang.StringBuilder": builder,
    "java.lang.StringBuffer": builder,
    "java.lang.Integer": wholeNumber(32),
    "java.lang.Long": wholeNumber(64),
    "java.lang.Double": type(double, {
      ...{
        valueOf: double,
        parseDouble: (text) => parseDouble(textOf(text)),
        isNaN: (number) => Number.isNaN(Number(number)),
      },
      ...{ toString: (number) => javaString(doubleText(Number(number))), NaN, MAX_VALUE: Number.MAX_VALUE },
    }),
    "java.lang.Boolean": type(boolean, {
      valueOf: boolean,
      parseBoolean: isTrue,
      TRUE: boolean(true),
      FALSE: boolean(false),
    }),
    "java.lang.Math": {
      ...picked((name) => Math[name], "E PI abs min max floor ceil pow sqrt cbrt exp log log10 random"),
      ...picked((name) => Math[name], "sin cos tan asin acos atan atan2 hypot"),
      ...{ round: (number) => Number(longOf(Math.round(number))), signum: Math.sign },
      ...{ toRadians: (angle) => (angle / 180) * Math.PI, toDegrees: (angle) => (angle * 180) / Math.PI },
    },
    "java.lang.System": { currentTimeMillis: Date.now, out: console, err: console },
    "java.lang.Exception": failure("Exception"),
    "java.lang.RuntimeException": failure("RuntimeException"),
    "java.util.Date": type(date),
    "java.util.Calendar": calendar,
    "java.util.GregorianCalendar": calendar,
    "java.util.Locale": type(
      (...parts) => new Named(parts.join("_")),
      picked((name) => new Named(LOCALES[name]), Object.keys(LOCALES).join(" ")),
    ),
    "java.util.TimeZone": { getTimeZone: (name) => new Named(textOf(name)) },
    "java.util.UUID": { randomUUID: () => new Named(ask("uuid")) },
    "java.sql.Timestamp": type((time) => new JavaTimestamp(Math.trunc(time))),
    "java.text.SimpleDateFormat": type((mask, locale) => new DateFormat(mask, locale)),
    "java.text.DecimalFormat": type((mask) => new NumberFormat(mask)),
    "java.text.Normalizer": {
      normalize: (text, form) => javaString(textOf(text).normalize(form)),
      Form: picked((name) => name, "NFC NFD NFKC NFKD"),
    },
    "java.net.URLEncoder": { encode: urlEncoded },
    "java.net.URLDecoder": { decode: urlDecoded },
    "org.apache.commons.codec.binary.Base64": {
      encodeBase64: (bytes, chunked) =>
        chunked ? unsupported("Base64 in chunks") : javaString(base64(bytes)).getBytes(),
      encodeBase64String: (bytes) => javaString(base64(bytes)),
      decodeBase64: fromBase64,
    },
    "org.pentaho.di.core.util.StringUtil": { generateRandomString: randomText },
  };

  const Packages = {};
  for (const [path, members] of Object.entries(classes)) {
    const names = path.split(".");
    names.slice(0, -1).reduce((within, name) => (within[name] ??= {}), Packages)[names.at(-1)] = members;
  }

  return {
    ...{
      classes,
      console,
      DateFormat,
      NumberFormat,
      Builder,
      formatDate,
      parseDate,
      formatNumber,
      parseNumber,
      characters,
    },
    globals: { Packages, ...Packages },
  };
}
