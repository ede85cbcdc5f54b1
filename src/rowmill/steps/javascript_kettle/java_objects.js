// Java's strings, numbers and dates, as Rhino shows them to a script.
({ ask, javaPattern, javaReplace, javaSplit, javaError }) => {
  const TEXT = Symbol("what Java's toString() gives");

  // In `+`, `<` and `==`, Rhino takes a Java object for its text.
  class JavaObject {
    [Symbol.toPrimitive]() { return this[TEXT](); }
    toJSON() { return this[TEXT](); }
    toString() { return javaString(this[TEXT]()); }
    equals(other) { return this === other; }
  }

  const present = (value) => (value === null ? javaError("lang.NullPointerException") : value);
  const textOf = (value) => String(present(value));
  const sought = (value) => (typeof value === "number" ? String.fromCodePoint(value) : textOf(value));
  const isText = (value) => typeof value === "string" || value instanceof String || value instanceof JavaString;
  const folded = (text) => text.toUpperCase().toLowerCase();

  // Scripts often put a function of their own in the place of replaceAll().
  const swapped = Function.prototype.call.bind(String.prototype.replaceAll);
  const replaced = (text, old, fresh) => swapped(text, old, () => fresh);

  const substring = (text, from, to = text.length) => {
    [from, to] = [Math.trunc(from), Math.trunc(to)];
    if (from >= 0 && from <= to && to <= text.length) return text.slice(from, to);
    return javaError("lang.StringIndexOutOfBoundsException", `begin ${from}, end ${to}, length ${text.length}`);
  };

  const compareTexts = (one, other) => {
    for (let i = 0; i < one.length && i < other.length; i++) {
      if (one[i] !== other[i]) return one.charCodeAt(i) - other.charCodeAt(i);
    }
    return one.length - other.length;
  };

  class JavaString extends JavaObject {
    #text;
    constructor(text) { super().#text = text; }
    [TEXT]() { return this.#text; }
    length() { return this.#text.length; }
    isEmpty() { return !this.#text; }
    charAt(index) { return substring(this.#text, index, index + 1).charCodeAt(0); }
    equals(other) { return isText(other) && String(other) === this.#text; }
    equalsIgnoreCase(other) { return other !== null && folded(String(other)) === folded(this.#text); }
    compareTo(other) { return compareTexts(this.#text, textOf(other)); }
    compareToIgnoreCase(other) { return compareTexts(folded(this.#text), folded(textOf(other))); }
    contains(part) { return this.#text.includes(textOf(part)); }
    startsWith(part, from) { return this.#text.startsWith(textOf(part), from); }
    endsWith(part) { return this.#text.endsWith(textOf(part)); }
    indexOf(part, from) { return this.#text.indexOf(sought(part), from); }
    lastIndexOf(part, from) { return from < 0 ? -1 : this.#text.lastIndexOf(sought(part), from); }
    substring(from, to) { return javaString(substring(this.#text, from, to)); }
    concat(more) { return javaString(this.#text + textOf(more)); }
    toUpperCase() { return javaString(this.#text.toUpperCase()); }
    toLowerCase() { return javaString(this.#text.toLowerCase()); }
    trim() { return javaString(this.#text.replace(/^[\0- ]+|[\0- ]+$/g, "")); }
    replace(old, fresh) {
      if (old instanceof RegExp) throw new TypeError("the replace() of a Java string takes no regular expression");
      return javaString(replaced(this.#text, sought(old), sought(fresh)));
    }
    replaceAll(pattern, fresh) { return javaString(javaReplace(this.#text, textOf(pattern), textOf(fresh))); }
    replaceFirst(pattern, fresh) { return javaString(javaReplace(this.#text, textOf(pattern), textOf(fresh), 1)); }
    matches(pattern) { return javaPattern(textOf(pattern)).whole.test(this.#text); }
    split(pattern, limit = 0) { return javaSplit(this.#text, textOf(pattern), limit).map(javaString); }
    getBytes(charset = "UTF-8") { return bytesOf(ask("encode", this.#text, String(charset))); }
    hashCode() {
      return this.#text.split("").reduce((hash, each) => (Math.imul(hash, 31) + each.charCodeAt(0)) | 0, 0);
    }
  }
  for (const name of Object.getOwnPropertyNames(String.prototype)) {
    if (!(name in JavaString.prototype)) JavaString.prototype[name] = String.prototype[name];
  }

  // Rhino compares two of Java's strings by value, so equal texts must be one object.
  const strings = new Map();
  let sweepAt = 1000;
  const javaString = (text) => {
    if (text === null) return null;
    let found = strings.get(text)?.deref();
    if (!found) strings.set(text, new WeakRef((found = new JavaString(text))));
    if (strings.size > sweepAt) {
      for (const [key, each] of strings) if (!each.deref()) strings.delete(key);
      sweepAt = 2 * strings.size + 1000;
    }
    return found;
  };

  const bytesOf = (hex) => new Int8Array(Uint8Array.fromHex(hex).buffer);
  const unsigned = (bytes) => Uint8Array.from(bytes);

  const doubleText = (number) => {
    const size = Math.abs(number);
    if (!Number.isFinite(number)) return String(number);
    if (size === 0) return Object.is(number, -0) ? "-0.0" : "0.0";
    const digits = size >= 1e-3 && size < 1e7 ? String(number) : number.toExponential().replace(/e\+?/, "E");
    return digits.includes(".") ? digits : digits.replace(/E|$/, ".0$&");
  };

  const LONG = 2n ** 63n;
  const safe = (big) => (Number.isSafeInteger(Number(big)) ? Number(big) : big);
  const longOf = (number) => {
    if (number > -(2 ** 53) && number < 2 ** 53) return Math.trunc(number) || 0;
    if (Math.abs(number) >= 2 ** 63) return number > 0 ? LONG - 1n : -LONG;
    return safe(BigInt(number || 0));
  };
  const intOf = (number) => Math.max(-(2 ** 31), Math.min(2 ** 31 - 1, Math.trunc(number) || 0));
  const notANumber = (text) => javaError("lang.NumberFormatException", `For input string: "${text}"`);

  const parseLong = (text, radix = 10, limit = LONG) => {
    const [, sign, digits] = /^([-+]?)([0-9a-z]+)$/i.exec(text) ?? notANumber(text);
    let sum = 0n;
    for (const each of digits) {
      const digit = Number.parseInt(each, 36);
      sum = digit < radix ? sum * BigInt(radix) + BigInt(digit) : notANumber(text);
    }
    if (sign === "-") sum = -sum;
    return sum >= -limit && sum < limit ? safe(sum) : notANumber(text);
  };

  const parseDouble = (text) => {
    const found = /^[\0- ]*([-+]?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))[dDfF]?[\0- ]*$/.exec(text);
    return found ? Number(found[1]) : notANumber(text);
  };

  // A Long, a Double or a BigDecimal, which differ in how they are written.
  class JavaNumber extends JavaObject {
    #text;
    constructor(text) { super().#text = text; }
    [TEXT]() { return this.#text; }
    equals(other) {
      return (
        (typeof other === "number" ? doubleText(other) : other instanceof JavaNumber && String(other)) === this.#text
      );
    }
    compareTo(other) { return Math.sign(this.#text - other); }
    doubleValue() { return Number(this.#text); }
    longValue() { return Number(longOf(Number(this.#text))); }
    intValue() {
      return /^-?\d+$/.test(this.#text) ? Number(BigInt.asIntN(32, BigInt(this.#text))) : intOf(Number(this.#text));
    }
  }

  class JavaBoolean extends JavaObject {
    static #both = [new JavaBoolean(), new JavaBoolean()];
    static of(flag) { return JavaBoolean.#both[Number(flag)]; }
    [Symbol.toPrimitive](hint) { return hint === "string" ? this[TEXT]() : this.booleanValue(); }
    [TEXT]() { return String(this.booleanValue()); }
    booleanValue() { return this === JavaBoolean.#both[1]; }
    equals(other) { return other === this || other === this.booleanValue(); }
  }

  const timeOf = (value) => {
    if (value instanceof Date || value instanceof JavaDate) return value.getTime() || 0;
    throw new TypeError(`Cannot convert ${value} to java.util.Date`);
  };

  // A clock's reading is a number too: the time at which a clock in UTC shows the same.
  const DAY = 86_400_000;
  const behind = (time) => new Date(time).getTimezoneOffset() * 60_000;
  const toClock = (time) => time - behind(time);
  // As in Java, an hour that comes twice is the later one, and one that is left out runs on.
  const fromClock = (reading) => {
    const later = reading + behind(reading + DAY);
    return toClock(later) === reading ? later : reading + behind(reading - DAY);
  };
  const zoneName = (time) => ask("format_date", time, "z", { zone: ask("own_zone") });

  class JavaDate extends JavaObject {
    #date;
    constructor(time) { super().#date = new Date(time); }
    [TEXT]() {
      const [weekday, day, month, year, clock] = new Date(toClock(this.getTime())).toUTCString().split(/,? /);
      return `${weekday} ${month} ${day} ${clock} ${zoneName(this.getTime())} ${Number(year)}`;
    }
    equals(other) { return (other instanceof Date || other instanceof JavaDate) && timeOf(other) === this.getTime(); }
    compareTo(other) { return Math.sign(this.getTime() - timeOf(other)); }
    before(other) { return this.getTime() < timeOf(other); }
    after(other) { return this.getTime() > timeOf(other); }
    clone() { return new this.constructor(this.getTime()); }
    getYear() { return this.#date.getFullYear() - 1900; }
    setYear(year) { this.#date.setFullYear(Number(year) + 1900); }
    getDay() { return this.#date.getDay(); }
    getTimezoneOffset() { return this.#date.getTimezoneOffset() || 0; }
    static {
      for (const part of ["Time", "Month", "Date", "Hours", "Minutes", "Seconds"]) {
        this.prototype[`get${part}`] = function () { return this.#date[`get${part}`](); };
        this.prototype[`set${part}`] = function (value) { this.#date[`set${part}`](value); };
      }
    }
  }

  class JavaTimestamp extends JavaDate {
    [TEXT]() {
      return new Date(toClock(this.getTime()))
        .toISOString()
        .replace("T", " ")
        .replace(/0{0,2}Z/, "");
    }
    getNanos() { return new Date(this.getTime()).getMilliseconds() * 1e6; }
  }

  return {
    ...{ TEXT, JavaObject, JavaString, JavaNumber, JavaBoolean, JavaDate, JavaTimestamp, javaString },
    ...{ isText, textOf, folded, replaced, substring, compareTexts, bytesOf, unsigned, timeOf },
    ...{ doubleText, longOf, intOf, parseLong, parseDouble, DAY, toClock, fromClock },
  };
}
