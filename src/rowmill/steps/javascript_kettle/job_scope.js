// What the script of Kettle's JavaScript job entry sees.
(lib) => {
  const {
    unsupported,
    fail,
    javaString,
    asJava,
    asValue,
    indexIn,
    formatNumber,
    variablesOf,
    variableMethods,
    logging,
  } = lib;
  const { JavaObject, JavaNumber, RowMeta, TEXT } = lib;
  const evaluate = eval;

  // Its getters take a field's name or its place, and what to give for a null.
  class ResultRow extends JavaObject {
    #fields;
    #values;
    constructor(fields, values) {
      super().#fields = fields;
      this.#values = values;
    }
    #get(field, otherwise, read) {
      const index = typeof field === "number" ? field : indexIn(this.#fields, field);
      const value = asValue(this.#fields[index] ?? fail(`the result rows have no field ${field}`), this.#values[index]);
      return value.isNull() ? otherwise : read(value);
    }
    [TEXT]() { return this.#fields.map((_, i) => `[${this.getString(i)}]`).join(", "); }
    size() { return this.#fields.length; }
    getRowMeta() { return new RowMeta(this.#fields); }
    getData() { return this.#fields.map((field, i) => asJava(field, this.#values[i])); }
    getString(field, otherwise = null) {
      const text = (value) =>
        value.isNumber() ? javaString(formatNumber(value.getNumber(), "####0.0#########")) : value.getString();
      return this.#get(field, otherwise === null ? null : javaString(String(otherwise)), text);
    }
    getInteger(field, ...otherwise) {
      const whole = (value) => (otherwise.length ? value.getInteger() : new JavaNumber(String(value.getInteger())));
      return this.#get(field, otherwise[0] ?? null, whole);
    }
    getNumber(field, otherwise) { return this.#get(field, otherwise, (value) => value.getNumber()); }
    getBoolean(field, otherwise) { return this.#get(field, otherwise, (value) => value.getBoolean()); }
    getDate(field, otherwise) { return this.#get(field, otherwise, (value) => value.getDate()); }
  }

  class ResultRows extends JavaObject {
    #rows;
    constructor(rows) { super().#rows = rows; }
    [TEXT]() { return `[${this.#rows.map((row) => row[TEXT]()).join(", ")}]`; }
    size() { return this.#rows.length; }
    isEmpty() { return !this.#rows.length; }
    toArray() { return [...this.#rows]; }
    get(index) {
      return this.#rows[Number(index)] ?? lib.javaError("lang.IndexOutOfBoundsException", `Index: ${index}`);
    }
  }

  const jobScope = (host, plan) => {
    const variables = variablesOf(host);
    const rows = plan.rows.map((values) => new ResultRow(plan.fields, values));
    const name = () => javaString(variables.get("Internal.Job.Name"));
    const job = { ...variableMethods(variables, 0), getJobname: name, getWorkflowName: name };
    const { getVariable, environmentSubstitute, resolve } = job;
    const entry = { ...logging, getVariable, environmentSubstitute, resolve };
    const globals = {
      ...lib.globals,
      ...{ errors: plan.errors, is_windows: false, rows },
      ...{ parent_job: job, parent_workflow: job, _entry_: entry, _action_: entry },
      previous_result: { getRows: () => new ResultRows(rows), getNrErrors: () => plan.errors },
    };
    return { globals, end: (text) => Boolean(evaluate(text)) };
  };

  return { ResultRow, ResultRows, jobScope };
}
