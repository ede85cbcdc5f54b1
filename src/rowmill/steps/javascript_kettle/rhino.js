// Where Rhino, the engine of Kettle, differs from this one in the language's own functions.
({ folded, formatDate }) => {
  const { parseInt } = globalThis;
  const { replace } = String.prototype;

  const extend = (holder, members) => {
    for (const [name, value] of Object.entries(members)) Object.defineProperty(holder, name, { value, writable: true, configurable: true });
  };

  const written = (mask) =>
    function () {
      return Number.isNaN(this.getTime()) ? "Invalid Date" : formatDate(this.getTime(), mask);
    };

  // A leading zero means octal, so "08" is no number.
  const wholeNumber = (text) => (/^\s*[-+]?0\d/.test(text) ? parseInt(text.replace("0", ""), 8) : parseInt(text));

  const install = (globals) => {
    for (const name of ["performance", "queueMicrotask"]) delete globalThis[name];
    extend(globalThis, globals);
    extend(globalThis, { parseInt: (text, radix) => (radix ? parseInt(text, radix) : wholeNumber(String(text))) });
    extend(String.prototype, {
      equals(other) { return String(this) === String(other); },
      equalsIgnoreCase(other) { return folded(String(this)) === folded(String(other)); },
      replace(old, fresh, flags) {
        return replace.call(this, flags && !(old instanceof RegExp) ? new RegExp(RegExp.escape(String(old)), flags) : old, fresh);
      },
    });
    extend(Date.prototype, {
      toString: written("EEE MMM dd yyyy HH:mm:ss 'GMT-0000 (UTC)'"),
      toTimeString: written("HH:mm:ss 'GMT-0000 (UTC)'"),
      toLocaleString: written("MMMM d, yyyy h:mm:ss a 'UTC'"),
      toLocaleDateString: written("MMMM d, yyyy"),
      toLocaleTimeString: written("h:mm:ss a 'UTC'"),
    });
    extend(Number.prototype, { toLocaleString: Number.prototype.toString });
  };

  return { install, each: (items) => (items == null ? [] : Object.values(items)) };
}
