// Java's regular expressions, written as JavaScript's.
({ unsupported }) => {
  const javaError = (kind, detail) => {
    throw Object.assign(new Error(`java.${kind}${detail ? `: ${detail}` : ""}`), { name: "JavaException" });
  };

  const LINE_END = "\\n\\r\\x85\\u2028\\u2029";
  const PUNCTUATION = "\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e";
  const SETS = {
    ...{ s: " \\t-\\r", h: "\\t\\u180e\\p{Zs}", v: `\\v\\f${LINE_END}`, Space: " \\t-\\r", Blank: " \\t" },
    ...{ Alpha: "a-zA-Z", Lower: "a-z", Upper: "A-Z", Digit: "0-9", Alnum: "a-zA-Z0-9", XDigit: "0-9a-fA-F" },
    ...{ Punct: PUNCTUATION, Graph: "\\x21-\\x7e", Print: "\\x20-\\x7e", Cntrl: "\\x00-\\x1f\\x7f" },
    ...{
      InCombiningDiacriticalMarks: "\\u0300-\\u036f",
      IsLatin: "\\p{Script=Latin}",
      IsAlphabetic: "\\p{Alphabetic}",
    },
  };
  const LAST = `(?=(?:\\r\\n|[${LINE_END}])?(?![^]))`;
  const WORD = "[\\p{L}\\p{Nd}_]";
  const BOUNDARY = `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`;
  const ESCAPES = {
    ...{ A: "(?<![^])", z: "(?![^])", Z: LAST, b: BOUNDARY, B: `(?!${BOUNDARY})` },
    ...{ R: `(?:\\r\\n|[${SETS.v}])`, a: "\\x07", e: "\\x1b" },
  };
  const TOKEN =
    /\\Q[^]*?(?:\\E|$)|\\[pP](?:\{\w+\}|\w)|\\(?:x\{\w+\}|x\w\w|u\w{4}|0[0-7]{1,3}|c.|k<\w+>|[^])|\[\^?\]?|\(\?(?:<\w+>|<?[=!]|[a-z-]*:)|\{\d+,?\d*\}|&&|[^]/gu;

  const literal = (text) => text.replace(/[^\p{L}\d]/gu, (each) => `\\u{${each.codePointAt(0).toString(16)}}`);

  const escaped = (token) => {
    const letter = token[1];
    const set = SETS[/[pP]/.test(letter) ? token.slice(3, -1) : letter.toLowerCase()];
    if (set) return `[${/[A-Z]/.test(letter) ? "^" : ""}${set}]`;
    if (letter === "Q") return literal(token.slice(2).replace(/\\E$/, ""));
    if (letter === "0") return literal(String.fromCharCode(Number.parseInt(token.slice(2), 8)));
    if (/[pP]/.test(letter)) return `\\${letter}{${token.slice(2).replace(/^\{(Is)?|\}$/g, "")}}`;
    return ESCAPES[letter] ?? (/[a-z\d]/i.test(letter) ? token.replace("\\x{", "\\u{") : literal(token.slice(1)));
  };

  // Within brackets, a dash is a range only between two single characters.
  const member = (token, before, after) => {
    const isSet = (each) => /^\\[dDwWsShHvVpP]/.test(each);
    const isRange = token === "-" && !/^\[\^?$/.test(before) && after !== "]" && !isSet(before) && !isSet(after);
    return isRange ? token : token === "&&" ? "]&&[" : literal(token);
  };

  const translated = (pattern, flags) => {
    const outside = {
      ".": flags.includes("s") ? "[^]" : `[^${LINE_END}]`,
      ...(flags.includes("m") ? { "^": "^(?=[^])(?!(?<=\\r)\\n)", $: "$(?!(?<=\\r)\\n)" } : { $: LAST }),
    };
    const tokens = pattern.match(TOKEN) ?? [];
    let depth = 0;
    const written = tokens.map((token, i) => {
      if (token[0] === "\\") return escaped(token);
      if (token[0] === "[") return (depth++, token.replace(/^\[\^?/, "$&[").replace("]", "\\]"));
      if (depth && token === "]") return (depth--, "]]");
      return depth
        ? member(token, tokens[i - 1], tokens[i + 1])
        : (outside[token] ?? (/^[(){|?*+^]/.test(token) ? token : literal(token)));
    });
    return written.join("");
  };

  const compiled = (pattern) => {
    const [, flags = "", rest] = /^(?:\(\?([imsu]+)\))?([^]*)/.exec(pattern);
    const [source, own] = [translated(rest, flags), flags.replace(/[^im]/g, "") + "v"];
    try {
      return { each: new RegExp(source, own + "g"), whole: new RegExp(`(?<![^])(?:${source})(?![^])`, own) };
    } catch {
      return unsupported(`the regular expression ${pattern}`);
    }
  };

  const patterns = new Map();
  const javaPattern = (pattern) => {
    if (patterns.size > 1000) patterns.clear();
    if (!patterns.has(pattern)) patterns.set(pattern, compiled(pattern));
    return patterns.get(pattern);
  };

  const expanded = (replacement, match) =>
    replacement.replace(/\\([^])|\$(\d+)|\$\{(\w+)\}|[\\$]/g, (_, plain, digits = "", name) => {
      if (plain) return plain;
      if (name in (match.groups ?? {})) return match.groups[name] ?? "";
      let length = digits.length;
      while (length && digits.slice(0, length) >= match.length) length--;
      if (!length) javaError("lang.IllegalArgumentException", `illegal group reference in ${replacement}`);
      return (match[Number(digits.slice(0, length))] ?? "") + digits.slice(length);
    });

  const javaReplace = (text, pattern, replacement, times = Infinity) => {
    let [result, end] = ["", 0];
    for (const match of text.matchAll(javaPattern(pattern).each)) {
      if (times-- <= 0) break;
      result += text.slice(end, match.index) + expanded(replacement, match);
      end = match.index + match[0].length;
    }
    return result + text.slice(end);
  };

  const javaSplit = (text, pattern, limit) => {
    const parts = [];
    let end = 0;
    for (const { 0: found, index } of text.matchAll(javaPattern(pattern).each)) {
      if (limit > 0 && parts.length >= limit - 1) break;
      if (index || found) parts.push(text.slice(end, index));
      end = index + found.length;
    }
    if (!parts.length) return [text];
    parts.push(text.slice(end));
    while (limit === 0 && parts.at(-1) === "") parts.pop();
    return parts;
  };

  return { javaError, javaPattern, javaReplace, javaSplit };
}
