// What a script sees, and the loop that takes rows through it. The result is called with the codecs
// and the step's plan, and gives the functions that javascript_engine.py calls.
(codecOf, { columns, params, source, stopsAtReject }) => {
  const { Date, Error, InternalError, JSON, Object, Proxy, ReferenceError, String } = globalThis;
  const evaluate = eval; // Under another name, it works in the global scope.
  const now = performance.now.bind(performance);
  const SLICE_MS = 50;
  const SKIPPED = Symbol("skip()");

  let lines = []; // Logged since the last reply.
  let made = []; // Each row that will leave: its input's place, a failure, and its texts.
  let rows = [];
  let place = -1;
  let current = null; // The values that the row began with, while the row script runs.
  let states = [];
  let skipped = false;
  let script;

  // In a name that is misspelt, undefined would pass for null.
  const strict = (missing) => {
    const refuse = (_, name) => {
      if (typeof name === "symbol" || name === "toJSON") return undefined;
      throw new ReferenceError(missing(name));
    };
    return Object.create(new Proxy({}, { get: refuse, set: refuse }));
  };
  const noColumn = (name) => `no column '${name}'; a new one must be listed in \`adds\``;
  const inRowScript = (name) => {
    if (!current) throw new Error(`only the row script can call ${name}()`);
  };

  const shown = (value) => {
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));
  };
  const log = (...values) => void lines.push(values.map(shown).join(" ").toWellFormed());

  const skip = () => {
    inRowScript("skip");
    skipped = true; // In case the script catches what follows.
    throw SKIPPED;
  };

  const emit = (values, changes = {}) => {
    inRowScript("emit");
    for (const name of Object.keys(changes)) {
      const index = columns.findIndex((column) => column.name === name);
      if (index < 0) throw new ReferenceError(noColumn(name));
      values[index] = changes[name];
    }
    keep(values);
  };

  // A column that keeps its type is sent back only if it has changed: "" for null, else "=" and text.
  const keep = (values) => {
    const out = [place, null];
    for (let i = 0; i < columns.length; i++) {
      const { codec, whole } = columns[i];
      const value = values[i];
      if (whole) out.push(value == null ? null : written(i, value));
      else if (Object.is(value, current[i]) && !(codec.state && isAltered(i, value))) out.push(null);
      else out.push(value == null ? "" : "=" + written(i, value));
    }
    made.push(out);
  };

  const isAltered = (index, value) => value !== null && !Object.is(columns[index].codec.state(value), states[index]);

  class Unfit extends Error {}
  const written = (index, value) => {
    try {
      return columns[index].codec.write(value);
    } catch (error) {
      throw isOutOfMemory(error) ? error : new Unfit(`column ${columns[index].name}: ${error.message}`);
    }
  };

  // With no memory left to make an error, the engine throws null.
  const isOutOfMemory = (error) => error === null || (error instanceof InternalError && error.message === "out of memory");

  const failure = (error) => {
    if (error instanceof Unfit) return error.message;
    return (error instanceof Error ? `${error}\n${error.stack}` : shown(error) || "an empty text was thrown").toWellFormed();
  };

  const row = strict(noColumn);
  const values = strict((name) => `no parameter '${name}'`);
  for (const { name, value, ...kind } of params) {
    const { read = (same) => same } = codecOf(kind);
    Object.defineProperty(values, name, { value: value === null ? null : read(value), enumerable: true });
  }
  const console = { log, info: log, warn: log, error: log, debug: log };
  const whole = () => columns.map((column) => row[column.name]);
  Object.assign(globalThis, { row, params: values, log, console, skip, emit: (changes) => emit(whole(), changes) });
  delete globalThis.queueMicrotask; // Nothing would run its tasks.
  delete globalThis.performance; // A column is more likely to have this name.

  const isVariable = (name) => {
    if (!/^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name) || name === "arguments") return false;
    if (Object.getOwnPropertyDescriptor(globalThis, name)?.configurable) {
      const own = globalThis[name];
      const set = () => {
        throw new TypeError(`the name ${name} is taken; for the column write row.${name}`);
      };
      Object.defineProperty(globalThis, name, { get: () => own, set });
    }
    return !(name in globalThis) && succeeds(`(function () { let ${name}; })`);
  };
  const succeeds = (code) => {
    try {
      evaluate(code);
      return true;
    } catch {
      return false;
    }
  };

  const cells = []; // The columns whose names cannot be variables.
  columns.forEach((column, index) => {
    column.codec = codecOf(column);
    column.reader = column.input && codecOf(column.input);
    column.code = isVariable(column.name) ? column.name : `__rm_cells[${index}]`;
    const access = `(__rm_cells) => ({ get: () => ${column.code}, set(__rm) { ${column.code} = __rm; } })`;
    Object.defineProperty(row, column.name, { ...evaluate(access)(cells), enumerable: true });
  });

  let globals; // Those that are declared, or have been warned of.
  const warnOfUndeclared = () => {
    for (const name of Object.keys(globalThis)) {
      if (globals.has(name)) continue;
      globals.add(name);
      log(`${name} is set, but is no column; list it in \`adds\`, or declare it with let`);
    }
  };

  const reply = (more = {}) => {
    const text = JSON.stringify({ lines, made, place, ...more });
    [lines, made] = [[], []];
    return text;
  };

  return {
    reply: () => reply(),

    // The code around the row script, once the start script has shown which variables are its own.
    frame() {
      const settings = columns.map(({ code, input }, index) => {
        if (input) return `${code} = __rm[${index}];`;
        return !code.startsWith("__rm") && succeeds(code) ? "" : `${code} = undefined;`;
      });
      succeeds(`throw 0; ${source}`); // This runs none of it, but declares its `var`s globally.
      const all = `[${columns.map((column) => column.code)}]`;
      const own = /\bemit\b/.test(source) ? `const emit = (__rm) => __rm_emit(${all}, __rm);` : "";
      // Within `with`, a `var` of the script sets the global one, and so outlasts its row.
      const scope = /\bvar\b/.test(source) ? "with (globalThis)" : "";
      const opening = `(__rm_cells, __rm_emit) => [(__rm) => { ${settings.join(" ")} }, () => { ${scope} { ${own}`;
      return reply({ frame: [opening, `;return ${all}; } }]`] });
    },

    use(compiled) {
      script = compiled(cells, emit);
      globals = new Set([...Object.keys(globalThis), ...columns.map((column) => column.name)]);
      return reply();
    },

    load(text) {
      place = 0;
      rows = JSON.parse(text);
      return reply();
    },

    // Returns between two rows now and then, so that the time limit applies to a row, not a batch.
    work() {
      const [set, run] = script;
      const read = columns.flatMap(({ reader, whole }, i) => (reader?.read ? [[i, reader.read, !whole && reader.state]] : []));
      for (const until = now() + SLICE_MS; place < rows.length && now() < until; place++) {
        const mark = made.length;
        current = rows[place];
        skipped = false;
        try {
          for (let n = 0; n < read.length; n++) {
            const each = read[n], i = each[0];
            if (current[i] === null) continue;
            current[i] = each[1](current[i]);
            if (each[2] && current[i] !== null) states[i] = each[2](current[i]);
          }
          set(current);
          const values = run();
          if (!skipped) keep(values);
        } catch (error) {
          if (error === SKIPPED) continue;
          if (isOutOfMemory(error)) throw error;
          made.length = mark;
          made.push([place, failure(error), ...columns.map(() => null)]);
          if (stopsAtReject) return reply({ halted: true });
        }
      }
      current = null;
      warnOfUndeclared();
      return reply();
    },
  };
};
