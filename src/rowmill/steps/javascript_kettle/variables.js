// Kettle's variables and its log, as both its step and its job entry offer them.
({ log, javaString }) => {
  // A variable that nothing has set has its own name for a value, as Kettle leaves it in text.
  const variablesOf = ({ params, hand }) => {
    const values = new Map(params);
    const unset = (name) => `\${${name}}`;
    return {
      get: (name, otherwise = null) =>
        [undefined, unset(name)].includes(values.get(String(name))) ? otherwise : values.get(String(name)),
      // With a `reach` it goes to the job, and to that many of the jobs around it.
      set(name, value, reach) {
        values.set(String(name), value === null ? unset(name) : String(value));
        if (reach !== undefined) hand(String(name), values.get(String(name)), reach);
      },
      expanded: (text) =>
        String(text).replace(/\$\{([^${}]+)\}|%%([^%\s]+)%%/g, (all, one, other) => values.get(one ?? other) ?? all),
    };
  };

  const logging = {
    ...Object.fromEntries(["Basic", "Minimal", "Error"].map((level) => [`log${level}`, (text) => log(String(text))])),
    ...Object.fromEntries(["Detailed", "Debug", "Rowlevel"].map((level) => [`log${level}`, () => {}])),
  };
  const variableMethods = (variables, reach) => ({
    getVariable: (name, otherwise = null) =>
      javaString(variables.get(name, otherwise === null ? null : String(otherwise))),
    setVariable: (name, value) => variables.set(name, value, reach),
    environmentSubstitute: (text) => javaString(variables.expanded(text)),
    resolve: (text) => javaString(variables.expanded(text)),
  });

  return { variablesOf, variableMethods, logging };
}
