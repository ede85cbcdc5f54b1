// What a script sees when it has no library. javascript_rows.js takes the rows through it.
({ columns, params, keep, log, isInRow }, { source }) => {
  const { Error, Object, Proxy, ReferenceError } = globalThis;
  const evaluate = eval; // Under another name, it works in the global scope.
  const SKIPPED = Symbol("skip()");

  let skipped = false;
  let set, run;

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
    if (!isInRow()) throw new Error(`only the row script can call ${name}()`);
  };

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

  const row = strict(noColumn);
  const values = strict((name) => `no parameter '${name}'`);
  for (const [name, value] of params) Object.defineProperty(values, name, { value, enumerable: true });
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

  return {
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
      return [opening, `;return ${all}; } }]`];
    },

    use(compiled) {
      [set, run] = compiled(cells, emit);
      globals = new Set([...Object.keys(globalThis), ...columns.map((column) => column.name)]);
    },

    take(values) {
      skipped = false;
      try {
        set(values);
        const results = run();
        if (!skipped) keep(results);
      } catch (error) {
        if (error !== SKIPPED) throw error;
      }
    },

    pause: warnOfUndeclared,
  };
};
