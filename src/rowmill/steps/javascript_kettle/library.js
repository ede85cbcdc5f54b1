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
  const namesOf = (holder) => (holder ? [...Object.getOwnPropertyNames(holder), ...namesOf(Object.getPrototypeOf(holder))] : []);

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
      const classes = Object.entries(lib.classes).map(([path, members]) => [path, Object.keys(members)]);
      const all = [...Object.getOwnPropertyNames(globalThis).map((name) => globalThis[name]), ...Object.values(lib)];
      const holders = [...all, ...all.map((each) => each?.prototype), ...Object.values(lib.classes), lib.logging, lib.console];
      const objects = Object.entries(globals).filter(([, each]) => each && Object.getPrototypeOf(each) === Object.prototype);
      return JSON.stringify({
        names: Object.getOwnPropertyNames(globalThis),
        members: Object.fromEntries([...objects.filter(([name]) => !(name in { Packages: 0, ...globals.Packages })).map(([name, each]) => [name, Object.keys(each)]), ...classes]),
        methods: holders.flatMap(namesOf),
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
