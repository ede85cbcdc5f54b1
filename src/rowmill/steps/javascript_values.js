// Values as they cross into the engine and out of it. See javascript_values.py for the other side.
//
// A codec's `read` takes what JSON carried. Its `write` gives text that converts to the column's
// type, or throws. If the values can be changed in place, `state` gives something to compare.
(() => {
  const { Array, BigInt, Date, JSON, Math, Number, Promise, String, TypeError } = globalThis;
  const SURE_DIGITS = 15; // A double holds any decimal of this many digits.

  class LongDecimal {
    constructor(text) {
      this.text = text;
    }
    toString() {
      return this.text;
    }
    toJSON() {
      return JSON.rawJSON(this.text);
    }
    valueOf() {
      throw new TypeError(`${this.text} has more digits than a number holds; use String() on it`);
    }
  }

  const unfit = (cause) => {
    throw new TypeError(cause);
  };

  const decimal = (text) => {
    if (!text.includes(".") || /\.0*$/.test(text)) {
      if (Number.isSafeInteger(Number(text))) return Number(text);
    }
    const digits = text.replace(".", "").replace(/^-?0*|0*$/g, "");
    const sure = digits.length <= SURE_DIGITS && Math.abs(text) < 2 ** 53;
    return sure ? Number(text) : new LongDecimal(text);
  };

  // DuckDB writes NaN and Infinity within lists, as JSON cannot. These numerals stand in for them.
  const NUMERALS = { NaN: "0e999", Infinity: "1e999" };
  const parsed = (text) => {
    if (!/[\d.]{16}|NaN|Infinity/.test(text)) return JSON.parse(text);
    return JSON.parse(text.replace(/"(?:[^"\\]+|\\.)*"|(NaN|Infinity)/g, (all, word) => NUMERALS[word] ?? all), exactly);
  };

  const exactly = (key, value, { source }) => {
    if (source === NUMERALS.NaN) return NaN;
    if (typeof value !== "number" || String(value) === source || /e/i.test(source)) return value;
    if (source.includes(".")) return decimal(source);
    return Number.isSafeInteger(value) ? value : BigInt(source);
  };

  function inJson(key, value) {
    if (this[key] instanceof Date && value === null) unfit("the date is invalid");
    if (typeof value === "bigint") return JSON.rawJSON(String(value));
    if (typeof value === "number" && !Number.isFinite(value)) unfit(`JSON has no ${value}`);
    if (typeof value === "function" || value instanceof Promise || value instanceof Map || value instanceof Set) {
      unfit(`a ${value.constructor.name} is no data`);
    }
    return value;
  }
  const json = (value) => JSON.stringify(value, inJson) ?? unfit(`${String(value)} is no data`);

  // A Date holds milliseconds. For a finer or farther value, this keeps the text while it is unchanged.
  const origins = new WeakMap();

  const moment = (given) => {
    if (typeof given === "number") return new Date(given);
    const date = new Date(given[0] ?? NaN);
    origins.set(date, [date.getTime(), given[1]]);
    return date;
  };

  const inUtc = (date) => {
    const [time, text] = origins.get(date) ?? [];
    if (Object.is(time, date.getTime())) return text;
    return Number.isNaN(date.getTime()) ? unfit("the date is invalid") : date.toISOString().slice(0, -1);
  };

  const text = (value) => {
    switch (typeof value) {
      case "string":
        return value.isWellFormed() ? value : unfit("the text has half of a surrogate pair");
      case "number":
        return Number.isFinite(value) ? String(value) : unfit(`the value is ${value}`);
      case "bigint":
      case "boolean":
        return String(value);
    }
    if (value instanceof Date) return inUtc(value) + "Z";
    if (value instanceof LongDecimal || value instanceof String) return text(String(value));
    return json(value);
  };

  const exact = (scale) => (value) => {
    if (typeof value !== "number") return text(value);
    if (Number.isSafeInteger(value)) return String(value);
    if (Number.isInteger(value)) unfit(`${value} is too large to be exact; use BigInt or text`);
    let digits = text(value);
    // 19.99 * 3 is 59.96999999999999886. What goes is only noise, far beyond the column's scale.
    if (scale && digits.length > SURE_DIGITS && Math.abs(value) < 10 ** (SURE_DIGITS - 2 - scale)) {
      digits = String(Number(value.toPrecision(SURE_DIGITS)));
    }
    if (!digits.includes("e")) return digits;
    const [, sign, first, rest, power] = /(-?)(\d)\.?(\d*)e-(\d+)/.exec(digits);
    return `${sign}0.${"0".repeat(power - 1)}${first}${rest}`;
  };

  const bytes = (value) => {
    if (!(value instanceof Uint8Array)) unfit("binary data must be a Uint8Array");
    return value.toHex().replace(/../g, "\\x$&");
  };

  const isBeyondJson = (value) => typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  const state = (value) => JSON.stringify(value, (key, each) => (isBeyondJson(each) ? { beyond: String(each) } : each));

  return ({ family, scale }) =>
    ({
      text: { write: text },
      integer: { read: (given) => (typeof given === "string" ? BigInt(given) : given), write: exact(0) },
      decimal: { read: (given) => (typeof given === "string" ? decimal(given) : given), write: exact(scale) },
      float: {
        read: (given) => (typeof given === "string" ? Number(given.replace("inf", "Infinity")) : given),
        write: (value) => (typeof value !== "number" ? text(value) : Object.is(value, -0) ? "-0" : String(value)),
      },
      "local time": {
        read: moment,
        write: (value) => (value instanceof Date ? inUtc(value) : text(value)),
        state: (date) => date.getTime(),
      },
      instant: { read: moment, write: text, state: (date) => date.getTime() },
      binary: { read: Uint8Array.fromHex, write: bytes, state: bytes },
      json: { read: parsed, write: json, state },
    })[family];
})();
