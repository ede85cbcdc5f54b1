// Where Rhino, the engine of Kettle, differs from this one in the language's own functions.
(lib) => {
  const { folded, formatDate } = lib;
  const { parseInt } = globalThis;
  const { replace } = String.prototype;

  const extend = (holder, members) => {
    for (const [name, value] of Object.entries(members))
      Object.defineProperty(holder, name, { value, writable: true, configurable: true });
  };

  const written = (mask) =>
    function () {
      return Number.isNaN(this.getTime()) ? "Invalid Date" : formatDate(this.getTime(), mask).replace("+0000", "-0000");
    };

  // A leading zero means octal, so "08" is no number.
  const wholeNumber = (text) => (/^\s*[-+]?0\d/.test(text) ? parseInt(text.replace("0", ""), 8) : parseInt(text));

  // RegExp.$1 and its kin tell of the script's last match, so the library's own must leave them be.
  const rememberMatches = (globals) => {
    const { exec } = RegExp.prototype;
    let last = Object.assign([""], { input: "", index: 0 });
    extend(RegExp.prototype, {
      exec(text) {
        const found = exec.call(this, text);
        return ((last = found ?? last), found);
      },
    });
    const parts = {
      ...Object.fromEntries([..."123456789"].map((n) => [`$${n}`, () => last[n] ?? ""])),
      lastMatch: () => last[0],
      leftContext: () => last.input.slice(0, last.index),
      rightContext: () => last.input.slice(last.index + last[0].length),
    };
    for (const [name, get] of Object.entries(parts)) Object.defineProperty(RegExp, name, { get });
    const quiet = (work) =>
      function (...given) {
        const before = last;
        try {
          return work.apply(this, given);
        } finally {
          last = before;
        }
      };
    const objects = Object.values(lib).flatMap((each) =>
      each.prototype instanceof lib.JavaObject ? [each.prototype] : [],
    );
    for (const holder of [globals, ...objects, ...Object.values(lib.classes)]) {
      const isOwn = (name) =>
        typeof holder[name] === "function" && name !== "constructor" && holder[name] !== String.prototype[name];
      for (const name of Object.getOwnPropertyNames(holder).filter(isOwn)) holder[name] = quiet(holder[name]);
    }
  };

  const install = (given, code) => {
    const globals = {
      ...given,
      parseInt: (text, radix) => (radix ? parseInt(text, radix) : wholeNumber(String(text))),
    };
    if (/RegExp\s*\.\s*(\$|l|r)/.test(code)) rememberMatches(globals);
    for (const name of ["performance", "queueMicrotask"]) delete globalThis[name];
    extend(globalThis, globals);
    extend(String.prototype, {
      equals(other) { return String(this) === String(other); },
      equalsIgnoreCase(other) { return folded(String(this)) === folded(String(other)); },
      replace(old, fresh, flags) {
        return replace.call(
          this,
          flags && !(old instanceof RegExp) ? new RegExp(RegExp.escape(String(old)), flags) : old,
          fresh,
        );
      },
    });
    extend(Date.prototype, {
      toString: written("EEE MMM dd yyyy HH:mm:ss 'GMT'Z (z)"),
      toTimeString: written("HH:mm:ss 'GMT'Z (z)"),
      toLocaleString: written("MMMM d, yyyy h:mm:ss a z"),
      toLocaleDateString: written("MMMM d, yyyy"),
      toLocaleTimeString: written("h:mm:ss a z"),
    });
    extend(Number.prototype, { toLocaleString: Number.prototype.toString });
  };

  return { install, each: (items) => (items == null ? [] : Object.values(items)) };
}
