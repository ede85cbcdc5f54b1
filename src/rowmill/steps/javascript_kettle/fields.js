// How the values of columns become what Kettle's scripts see, and results become values again.
(lib) => {
  const { fail, javaString, isText, timeOf, unsigned, doubleText, longOf, parseLong, parseDouble, parseDate } = lib;
  const { JavaObject, JavaNumber, JavaBoolean, JavaDate, JavaTimestamp, Value, KINDS, STATE, TEXT, dataOf } = lib;

  const json = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const signed = (bytes) => Int8Array.from(bytes);
  const whole = (value) => (typeof value === "number" ? value : parseLong(String(value), 10, 2n ** 128n));
  const timeIn = (value) => lib.fromClock(Number(value));

  // For each kind, from a column's value: as the data of a Value, as a Java object, and as a variable.
  const READERS = {
    String: { data: json, java: javaString, variable: Object },
    Integer: { data: whole, java: (data) => new JavaNumber(String(data)), variable: (data) => Object(Number(data)) },
    Number: {
      data: (value) => Number(typeof value === "number" ? value : String(value)),
      java: (data) => new JavaNumber(doubleText(data)),
      variable: Object,
    },
    BigNumber: { data: String, java: (data) => new JavaNumber(data), variable: (data) => Object(Number(data)) },
    Boolean: { data: Boolean, java: JavaBoolean.of, variable: Object },
    Date: { data: timeIn, java: (time) => new JavaDate(time) },
    Timestamp: { data: timeIn, java: (time) => new JavaTimestamp(time) },
    Binary: { data: signed, java: (bytes) => bytes },
  };
  const oldKind = (kind) => (kind === "Timestamp" ? "Date" : kind);
  const fieldData = ({ kind }, value) => (value === null ? null : READERS[kind].data(value));
  const asJava = (field, value) => (value === null ? null : READERS[field.kind].java(fieldData(field, value)));
  const asVariable = (field, value) =>
    value === null ? null : (READERS[field.kind].variable ?? READERS[field.kind].java)(fieldData(field, value));
  const asValue = (field, value) => {
    const { name, kind, length, precision } = field;
    return new Value({ name, kind: oldKind(kind), length, precision, data: fieldData(field, value) });
  };

  // Whether a script has left a Value as it was.
  const holds = (object, field, value) => {
    const { kind, data, isNull } = object[STATE];
    return value === null
      ? isNull
      : !isNull && kind === oldKind(field.kind) && kind !== "Binary" && Object.is(data, fieldData(field, value));
  };

  const isNumber = (result) => typeof result === "number" || result instanceof Number;
  const digitsOf = (result) => (result instanceof JavaObject ? String(result).trim() : String(result));
  const unfit = (result, kind) => fail(`${JSON.stringify(String(result))} is no ${kind}`);

  const rounded = (digits, scale) => {
    const [, sign, before, after = "", power = 0] =
      /^([-+]?)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(digits) ?? unfit(digits, "BigNumber");
    const shift = BigInt(scale + 1 + Number(power) - after.length);
    const tenths = shift < 0n ? BigInt(before + after) / 10n ** -shift : BigInt(before + after) * 10n ** shift;
    const units = String((tenths + 5n) / 10n).padStart(scale + 1, "0");
    return sign + (scale ? `${units.slice(0, -scale)}.${units.slice(-scale)}` : units);
  };

  const moment = (result) => {
    if (result instanceof Date || result instanceof JavaDate) return timeOf(result);
    return result instanceof JavaObject
      ? parseDate(result, "yyyy/MM/dd HH:mm:ss.SSS")
      : Math.round(parseDouble(String(result)));
  };
  const truth = (result) =>
    [true, false].find((each) => !isText(result) && !isNumber(result) && result == each) ?? unfit(result, "Boolean");

  const RESULTS = {
    String,
    Integer: (result) => (isNumber(result) ? longOf(Number(result)) : parseLong(digitsOf(result))),
    Number: (result) =>
      isNumber(result)
        ? Number(result)
        : result instanceof JavaObject
          ? parseDouble(String(result))
          : unfit(result, "Number"),
    BigNumber: digitsOf,
    Date: moment,
    Boolean: truth,
    Binary: (result) => (result instanceof Int8Array ? result : unfit(result, "Binary")),
  };

  // `target` has the kind of a field, and the scale if its column is a decimal.
  const columnValue = (data, { kind, family, scale }) => {
    if (data === null) return null;
    if (family === "decimal") return rounded(String(data), scale);
    return oldKind(kind) === "Date" ? new Date(lib.toClock(data)) : kind === "Binary" ? unsigned(data) : data;
  };
  const fromValue = (object, target) =>
    columnValue(object.isNull() ? null : dataOf(object, oldKind(target.kind)), target);
  const fromResult = (result, target) => {
    const kind = oldKind(target.kind);
    if (result === null || (result === undefined && kind !== "String")) return null;
    return columnValue(
      result instanceof Value && kind !== "String" ? dataOf(result, kind) : RESULTS[kind](result),
      target,
    );
  };

  class FieldMeta extends JavaObject {
    #field;
    constructor(field) { super().#field = field; }
    [TEXT]() { return `${this.#field.name} ${this.#field.kind}`; }
    getName() { return javaString(this.#field.name); }
    getType() { return KINDS.indexOf(this.#field.kind); }
    getTypeDesc() { return javaString(this.#field.kind); }
    isDate() { return oldKind(this.#field.kind) === "Date"; }
    isNumeric() { return this.isInteger() || this.isNumber() || this.isBigNumber(); }
    static {
      for (const kind of ["String", "Number", "Integer", "BigNumber", "Boolean", "Binary"]) {
        this.prototype[`is${kind}`] = function () { return this.#field.kind === kind; };
      }
    }
  }

  const indexIn = (fields, name) => fields.findIndex((each) => each.name.toLowerCase() === String(name).toLowerCase());

  class RowMeta extends JavaObject {
    #fields;
    constructor(fields) { super().#fields = fields; }
    [TEXT]() { return lib.unsupported("the text of a row's layout"); }
    size() { return this.#fields.length; }
    getFieldNames() { return this.#fields.map((each) => javaString(each.name)); }
    indexOfValue(name) { return indexIn(this.#fields, name); }
    getValueMeta(index) { return index in this.#fields ? new FieldMeta(this.#fields[index]) : null; }
    searchValueMeta(name) { return this.getValueMeta(this.indexOfValue(name)); }
  }

  // `row` in compatibility mode. `taken` gets each Value that the script asks for, by its place.
  class OldRow extends JavaObject {
    #fields;
    #value;
    constructor(fields, values, taken) {
      super().#fields = fields;
      this.#value = (index) => (taken[index] ??= asValue(fields[index], values[index]));
    }
    [TEXT]() { return lib.unsupported("the text of a row"); }
    size() { return this.#fields.length; }
    getFieldNames() { return new RowMeta(this.#fields).getFieldNames(); }
    getValue(index) { return this.#value(index); }
    searchValueIndex(name) { return indexIn(this.#fields, name); }
    searchValue(name) { return this.searchValueIndex(name) < 0 ? null : this.#value(this.searchValueIndex(name)); }
  }

  return { asJava, asVariable, asValue, holds, fromValue, fromResult, indexIn, FieldMeta, RowMeta, OldRow };
}
