// The objects that stand for fields in compatibility mode: Kettle's class Value.
(lib) => {
  const { fail, javaString, isText, timeOf, folded, compareTexts, TEXT } = lib;
  const { JavaObject, JavaDate, JavaNumber, doubleText, longOf, parseLong, parseDouble } = lib;
  const { parseDate, formatNumber, ltrim, rtrim } = lib;

  const KINDS = [
    "None",
    "Number",
    "String",
    "Date",
    "Boolean",
    "Integer",
    "BigNumber",
    "Serializable",
    "Binary",
    "Timestamp",
  ];
  const MOMENT = "yyyy/MM/dd HH:mm:ss.SSS";
  const STATE = Symbol("a Value's name, kind, data, length, precision and whether it is null");

  const attempt = (compute, otherwise) => {
    try {
      return compute();
    } catch {
      return otherwise;
    }
  };
  const momentText = (time) =>
    new Date(lib.toClock(time)).toISOString().replace(/-/g, "/").replace("T", " ").slice(0, -1);

  // From each kind to the others. The data of a Date is its time, and that of a BigNumber its text.
  const CONVERSIONS = {
    String: {
      Number: (text) => attempt(() => parseDouble(text), 0),
      Integer: (text) => attempt(() => parseLong(ltrim(text)), 0),
      BigNumber: (text) => (text ? (parseDouble(text), text) : null),
      Date: (text) => attempt(() => parseDate(text, MOMENT), null),
      Boolean: (text) => /^(y|yes|true|1)$/i.test(text),
      Binary: (text) => Int8Array.from(text.split(""), (each) => each.charCodeAt(0)),
    },
    Number: {
      String: doubleText,
      Integer: (number) => longOf(Math.round(number)),
      BigNumber: doubleText,
      Date: longOf,
      Boolean,
    },
    Integer: { String, Number, BigNumber: String, Date: Number, Boolean },
    BigNumber: {
      String,
      Number,
      Integer: (text) => longOf(Number(text)),
      Date: (text) => longOf(Number(text)),
      Boolean: (text) => Number(text) !== 0,
    },
    Date: { String: momentText, Number, Integer: Number, BigNumber: String, Boolean: () => false },
    Boolean: {
      String: (flag) => (flag ? "Y" : "N"),
      Number,
      Integer: Number,
      BigNumber: (flag) => String(Number(flag)),
    },
    Binary: { String: lib.characters },
  };
  const dataOf = (value, wanted) => {
    const { kind, data, isNull } = value[STATE];
    if (isNull || data === null) return { Number: 0, Integer: 0, Boolean: false }[wanted] ?? null;
    return kind === wanted ? data : (CONVERSIONS[kind][wanted]?.(data) ?? null);
  };
  const [text, number] = ["String", "Number"].map((kind) => (value) => dataOf(value, kind));

  const put = (value, kind, data) => {
    const state = value[STATE];
    if (kind !== state.kind) state.length = state.precision = -1;
    Object.assign(state, { kind, data, isNull: data === null });
    return value;
  };

  const valueFrom = (given) => {
    if (given instanceof Value) return given;
    if (given === null || isText(given)) return new Value({ kind: "String", data: given && String(given) });
    if (given instanceof Date || given instanceof JavaDate) return new Value({ kind: "Date", data: timeOf(given) });
    if (given instanceof Int8Array) return new Value({ kind: "Binary", data: given });
    if (typeof given === "boolean") return new Value({ kind: "Boolean", data: given });
    if (given instanceof JavaNumber && /^-?\d+$/.test(given))
      return new Value({ kind: "Integer", data: parseLong(String(given)) });
    const isNumber = typeof given === "number" || given instanceof JavaNumber;
    return isNumber ? new Value({ kind: "Number", data: Number(given) }) : fail(`a field cannot be set to ${given}`);
  };

  const numberMask = ({ data, length, precision }) => {
    if (length < 1) return " ##########0.0########;-#########0.0########";
    const sign = data >= 0 ? " " : "";
    if (precision < 0) return `${sign}${"0".repeat(length)}.00`;
    const [mask, point] = [sign + "0".repeat(length + 1), length - precision + sign.length];
    return point < 0 ? mask : `${mask.slice(0, point)}.${mask.slice(point + 1)}`;
  };

  const padded = (value) => {
    const { kind, data, length, isNull } = value[STATE];
    const width = ["String", "Integer", "Number"].includes(kind) ? Math.min(length, 16384) : 0;
    if (isNull || kind === "String")
      return width > 0 ? (text(value) ?? "").padEnd(width).slice(0, width) : (text(value) ?? "");
    if (kind === "Integer") return (data < 0 ? "-" : " ") + String(data).replace("-", "").padStart(width, "0");
    return kind === "Number"
      ? formatNumber(data, numberMask(value[STATE]))
      : kind === "Boolean"
        ? String(data)
        : text(value);
  };

  class Value extends JavaObject {
    constructor({ name = null, kind, length = -1, precision = -1, data, isNull = data === null }) {
      super()[STATE] = { name, kind, length, precision, data, isNull };
    }
    [TEXT]() { return padded(this); }
    Clone() { return new Value(this[STATE]); }
    clone() { return this.Clone(); }
    getString() { return javaString(text(this)); }
    getStringLength() { return text(this)?.length ?? 0; }
    getNumber() { return number(this); }
    getInteger() { return Number(dataOf(this, "Integer")); }
    getBoolean() { return dataOf(this, "Boolean"); }
    getBytes() { return dataOf(this, "Binary"); }
    getDate() { return ((time) => (time === null ? null : new JavaDate(time)))(dataOf(this, "Date")); }
    getBigNumber() { return ((digits) => digits && new JavaNumber(digits))(dataOf(this, "BigNumber")); }
    getName() { return javaString(this[STATE].name); }
    setName(name) { this[STATE].name = String(name); }
    getType() { return KINDS.indexOf(this[STATE].kind); }
    getTypeDesc() { return javaString(this[STATE].kind); }
    setType(type) { retyped(this, KINDS[type]); }
    getLength() { return this[STATE].length; }
    getPrecision() { return this.isInteger() ? 0 : this.isNumeric() ? this[STATE].precision : -1; }
    setLength(length, precision = this[STATE].precision) { Object.assign(this[STATE], { length, precision }); }
    setPrecision(precision) { this[STATE].precision = precision; }
    isNull() { return this[STATE].isNull; }
    setNull(isNull = true) { this[STATE].isNull = isNull; }
    isEmpty() { return false; }
    isNumeric() { return this.isInteger() || this.isNumber() || this.isBigNumber(); }
    setValue(given) {
      const { kind, data } = valueFrom(given)[STATE];
      if (given instanceof Value) this[STATE] = { ...given[STATE], name: this[STATE].name };
      else put(this, kind, data);
    }
    compare(other, ignoresCase = true) {
      const [isAbsent, isOtherAbsent] = [this, other].map((each) => each.isNull() || (each.isString() && !text(each)));
      if (isAbsent || isOtherAbsent) return isOtherAbsent - isAbsent;
      if (this.isBoolean()) return this.getBoolean() - other.getBoolean();
      if (!this.isString()) return Math.sign(number(this) - number(other));
      return compareTexts(...[this, other].map((each) => (ignoresCase ? folded : String)(rtrim(text(each)))));
    }
    equals(other) {
      return other instanceof Value ? this.compare(other) === 0 : fail("a field's equals() takes another field");
    }
    isEqualTo(other) { return isText(other) ? this.getString().equalsIgnoreCase(other) : number(this) === other; }
  }
  for (const kind of ["String", "Number", "Integer", "BigNumber", "Date", "Boolean", "Binary"]) {
    Value.prototype[`is${kind}`] = function () { return this[STATE].kind === kind; };
  }

  const retyped = (value, kind) => put(value, kind, value.isNull() ? null : dataOf(value, kind));

  return { KINDS, STATE, Value, dataOf, oldValues: { text, number, put, valueFrom, retyped, padded } };
}
