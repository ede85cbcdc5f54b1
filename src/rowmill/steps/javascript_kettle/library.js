// Joins the parts of the library for Kettle's scripts. `askPython` reaches questions.py.
(askPython, ...parts) => {
  const { Error, JSON, Object } = globalThis;
  let host, refusal;
  delete globalThis.__rm_ask;

  // What only this library lacks must end the run, even if the script catches it.
  const unsupported = (what) => {
    throw (refusal ??= new (host?.Fatal ?? Error)(`not supported: ${what}`));
  };
  const heeding = (work) => (given) => {
    try {
      return work(given);
    } finally {
      if (refusal) throw refusal;
    }
  };

  const ask = (...question) => {
    const { value, error, lack } = JSON.parse(askPython(JSON.stringify(question)));
    if (error) throw new Error(error);
    return lack ? unsupported(lack) : value;
  };

  const lib = { unsupported, ask, log: (text) => host.log(text) };
  for (const part of parts) Object.assign(lib, part(lib));

  const scopeFor = (plan) => (plan.library === "job" ? lib.jobScope : lib.stepScope)(host, plan);
  const namesOf = (holder) =>
    holder ? [...Object.getOwnPropertyNames(holder), ...namesOf(Object.getPrototypeOf(holder))] : [];

  return {
    makeScope(given, plan) {
      host = given;
      const { globals, take, end, ...scope } = scopeFor(plan);
      lib.install({ ...globals, __rm_each: lib.each }, plan.code);
      return { ...scope, take: heeding(take), end: heeding(end) };
    },

    // For the importer: the global names, the static members of each class, and every method.
    catalogue(library) {
      host = { columns: [], params: [] };
      const { globals } = scopeFor({ library, fields: [], rows: [] });
      lib.install(globals);
      const names = Object.getOwnPropertyNames(globalThis);
      const isObject = ([name, each]) => each?.constructor === Object && !(name in lib.globals);
      const holders = [...Object.entries(globals).filter(isObject), ...Object.entries(lib.classes)];
      const all = [...names.map((name) => globalThis[name]), ...Object.values(lib), ...Object.values(lib.classes)];
      return JSON.stringify({
        names,
        members: Object.fromEntries(holders.map(([name, each]) => [name, Object.keys(each)])),
        methods: all.flatMap((each) => [...namesOf(each), ...namesOf(each?.prototype)]),
      });
    },

    isPattern: (pattern) => {
      try {
        return Boolean(lib.javaPattern(pattern));
      } catch {
        return false;
      }
    },
  };
}
