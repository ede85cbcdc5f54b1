// The loop that takes rows through a script. The result is called with the codecs, the maker of
// what the script sees, and the step's plan. It gives the functions that javascript_engine.py calls.
(codecOf, makeScope, plan) => {
  const { Date, Error, InternalError, JSON, Object, String } = globalThis;
  const { columns, stopsAtReject } = plan;
  const now = performance.now.bind(performance);
  const SLICE_MS = 50;

  let lines = []; // Logged since the last reply.
  let variables = []; // Set for the job since then.
  let made = []; // Each row that will leave: its input's place, a failure, and its texts.
  let sure = 0; // How many of those a failure of the current row leaves.
  let rows = [];
  let place = -1;
  let current = null; // The values that the row began with, while the row script runs.
  let states = [];
  let halted = false;

  const shown = (value) => {
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));
  };
  const log = (...values) => void lines.push(values.map(shown).join(" ").toWellFormed());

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

  class Fatal extends Error {} // It ends the run, even where rejects are read.

  for (const column of columns) {
    column.codec = codecOf(column);
    column.reader = column.input && codecOf(column.input);
  }
  const parameter = ({ name, value, ...kind }) => [name, value === null ? null : (codecOf(kind).read?.(value) ?? value)];
  const host = {
    columns,
    params: plan.params.map(parameter),
    log,
    keep,
    Fatal,
    isInRow: () => current !== null,
    settle: () => void (sure = made.length),
    halt: () => void (halted = true),
    hand: (name, value, reach) => void variables.push([name, value, reach]),
  };
  const scope = makeScope(host, plan);

  const reply = (more = {}) => {
    const text = JSON.stringify({ lines, variables, made, place, halted, ...more });
    [lines, variables, made] = [[], [], []];
    return text;
  };

  return {
    reply: () => reply(),
    frame: () => reply({ frame: scope.frame() }),
    use: (compiled) => (scope.use(compiled), reply()),
    start: (text) => (scope.start(JSON.parse(text)), reply()),
    end: (text) => reply({ result: scope.end(JSON.parse(text)) }),

    load(text) {
      place = 0;
      rows = JSON.parse(text);
      return reply();
    },

    // Returns between two rows now and then, so that the time limit applies to a row, not a batch.
    work() {
      const read = columns.flatMap(({ reader, whole }, i) => (reader?.read ? [[i, reader.read, !whole && reader.state]] : []));
      for (const until = now() + SLICE_MS; place < rows.length && !halted && now() < until; place++) {
        sure = made.length;
        current = rows[place];
        try {
          for (let n = 0; n < read.length; n++) {
            const each = read[n], i = each[0];
            if (current[i] === null) continue;
            current[i] = each[1](current[i]);
            if (each[2] && current[i] !== null) states[i] = each[2](current[i]);
          }
          scope.take(current);
        } catch (error) {
          if (isOutOfMemory(error) || error instanceof Fatal) throw error;
          made.length = sure;
          made.push([place, failure(error), ...columns.map(() => null)]);
          halted = stopsAtReject;
        }
      }
      current = null;
      if (!halted) scope.pause?.();
      return reply();
    },
  };
};
