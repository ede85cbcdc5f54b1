// What the scripts of Kettle's JavaScript step see, and what becomes of each row.
(lib) => {
  const { log, unsupported, fail, javaString, asJava, asVariable, asValue, holds, fromValue, fromResult } = lib;
  const { JavaDate, RowMeta, OldRow, variablesOf, variableMethods, logging } = lib;
  const evaluate = eval;
  const STATUSES = { CONTINUE: 0, SKIP: 1, ABORT: -1, ERROR: -2 };
  const REACHES = { p: 0, g: 1, r: "all", s: "all" };

  const stepGlobals = (variables, counts, { name, tabs = {} }) => {
    const step = {
      ...logging,
      ...variableMethods(variables),
      ...{ getStepname: () => javaString(name), getTransformName: () => javaString(name), getCopy: () => 0 },
      ...{ getLinesRead: () => counts.r, getLinesWritten: () => counts.w },
    };
    const flowName = () => variables.get("Internal.Transformation.Name");
    const print = (...texts) => log(texts.map(String).join(""));
    const constants = Object.entries(STATUSES).flatMap(([word, code]) => [
      [`${word}_TRANSFORMATION`, code],
      [`${word}_PIPELINE`, code],
    ]);
    return {
      ...tabs,
      ...Object.fromEntries(constants),
      ...{ _step_: step, _transform_: step, _TransformationName_: flowName(), _PipelineName_: flowName() },
      ...{ getTransformationName: flowName, getPipelineName: flowName, print, println: print, Alert: () => "" },
      getProcessCount: (kind) => counts[String(kind).toLowerCase()] ?? 0,
      getVariable: (name, otherwise = "") => variables.get(name, String(otherwise)),
      getEnvironmentVar: (name) => variables.get(name, ""),
      setVariable(name, value, scope) {
        const reach = REACHES[scope] ?? fail(`the scope of a variable is s, r, p or g, not ${scope}`);
        variables.set(name, String(value), reach);
      },
      // With no level it is for debugging, which is finer than what a run shows.
      writeToLog(level, text = null) { if (text !== null && /^[bem]$/i.test(level)) print(text); },
      LoadScriptFromTab(...names) {
        try {
          for (const each of names) evaluate(tabs[each]);
        } catch {} // Kettle goes on.
      },
    };
  };

  const stepScope = (host, plan) => {
    const { columns, Fatal } = host;
    const inputs = columns.filter((column) => column.field).map((column) => column.field);
    const counts = { __proto__: null, r: 0, w: 0, e: 0 };
    const variables = variablesOf(host);
    const keepsEmptyText = ["KETTLE", "HOP"].some((tool) =>
      /^y$/i.test(variables.get(`${tool}_EMPTY_STRING_DIFFERS_FROM_NULL`)),
    );
    const [inputMeta, outputMeta] = [inputs, columns].map((fields) => new RowMeta(fields));

    let script, startScript, statusName;
    let values; // Those of the current row.
    let objects; // The same, as its variables first held them.
    let cells; // The same, as `row` first held them.
    let row, taken;
    let isRunning = false;

    const orNull = (result, i) => (result === "" && (columns[i].whole || values[i] !== "") ? null : result);
    const send = (results) => {
      host.keep(keepsEmptyText ? results : results.map(orNull));
      host.settle();
      counts.w++;
    };

    const converted = (convert, result, column) => {
      try {
        return convert(result, column);
      } catch (error) {
        throw new Error(`field ${column.name}: ${error.message}`);
      }
    };

    const isMoved = (date, value) => date instanceof JavaDate && date.getTime() !== lib.fromClock(value.getTime());
    const fromCell = (cell, i) => {
      const isSame = !columns[i].whole && cell === cells[i] && !isMoved(cell, values[i]);
      return isSame ? values[i] : converted(fromResult, cell, columns[i]);
    };
    const fromObject = (object, i) => {
      const isSame = !columns[i].whole && holds(object, inputs[i], values[i]);
      return isSame ? values[i] : converted(fromValue, object, columns[i]);
    };
    const variable = (name) => (name in globalThis ? globalThis[name] : fail(`no script sets ${name}`));

    // Setting a field's variable changes nothing. Changing the object that it held does.
    const result = (column, i) => {
      if (plan.compatible && (taken[i] ?? objects[i])) return fromObject(taken[i] ?? objects[i], i);
      if (column.whole) return converted(fromResult, variable(column.variable), column);
      if (isMoved(objects[i], values[i])) return converted(fromResult, objects[i], column);
      return cells ? fromCell(row[i], i) : values[i];
    };

    // A null may stand for Kettle's empty text, and does where a null would have ended its run.
    const emptyOf = (field) =>
      field.isFilled && field.kind === "String" && plan.stopsAtReject && !keepsEmptyText ? "" : null;

    const enter = () => {
      taken = [];
      objects = inputs.map((field, i) => {
        if (!field.variables.length) return undefined;
        const object = plan.compatible ? asValue(field, values[i]) : asVariable(field, values[i] ?? emptyOf(field));
        for (const name of field.variables) globalThis[name] = object;
        return object;
      });
      if (!plan.usesRow) return;
      cells = plan.compatible ? undefined : inputs.map((field, i) => asJava(field, values[i]));
      row = cells ? [...cells] : new OldRow(inputs, values, taken);
      if (!inputs.some((field) => field.variables.includes("row"))) globalThis.row = row;
    };

    const begin = () => {
      isRunning = true;
      enter();
      try {
        evaluate(startScript);
      } catch (error) {
        throw Object.assign(new Fatal(`the start script failed: ${error}`), { stack: error?.stack });
      }
    };

    const leave = () => {
      // Kettle heeds a status only if there is one after the first row that the script gets through.
      statusName ??= ["trans_Status", "pipeline_Status"].find((name) => name in globalThis) ?? "";
      const status = statusName ? lib.intOf(Number(globalThis[statusName])) : STATUSES.CONTINUE;
      if (status === STATUSES.CONTINUE) send(columns.map(result));
      if (status === STATUSES.ERROR) throw new Fatal(`the script set ${statusName} to an error`);
      if (status === STATUSES.ABORT) ((isRunning = false), host.halt());
    };

    const globals = {
      ...lib.globals,
      ...lib.functions,
      ...stepGlobals(variables, counts, plan),
      ...{ rowMeta: inputMeta, getInputRowMeta: () => inputMeta, getOutputRowMeta: () => outputMeta },
      createRowCopy: (size) =>
        Array.from(
          { length: Math.max(size, cells?.length ?? fail("createRowCopy does not work in compatibility mode")) },
          (_, i) => row[i] ?? null,
        ),
      putRow(given) {
        if (!host.isInRow()) unsupported("putRow in the end script");
        cells ??= [];
        send(columns.map((_, i) => fromCell(given[i] ?? null, i)));
      },
    };

    return {
      globals,
      start: (text) => void (startScript = text),
      frame() {
        try {
          evaluate(`throw 0; ${plan.source}`); // This runs none of it, but declares its names globally.
        } catch {}
        return ["(function () {", "})"];
      },
      // What eval() declares is global only if the script itself is run as global code.
      use: (compiled) => void (script = plan.usesEval ? () => evaluate(plan.source) : compiled),
      take(current) {
        values = current;
        counts.r++;
        try {
          if (!isRunning) begin();
          enter();
          script.call(globalThis);
          leave();
        } catch (error) {
          counts.e++;
          throw error;
        }
      },
      end: (text) => void (isRunning && evaluate(text)),
    };
  };

  return { stepScope };
}
