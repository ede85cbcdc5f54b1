/** Any value as YAML to edit, and back. */

import * as yaml from "yaml";

import { isMapping, type Scalar, type Value, yamlOf } from "../values";
import { isScalar } from "./scalars";

const WIDTH = 40;

export class YamlFault extends Error {}

/** On one line if it is short, and else with a line for each item. */
export function written(value: Value | undefined): string {
  if (value === undefined) return "";
  const line = yamlOf(value);
  if (isScalar(value) || line.length <= WIDTH) return line;
  if (Array.isArray(value)) return value.map((item) => `- ${indented(written(item))}`).join("\n");
  const entry = ([key, item]: [Scalar, Value]) => {
    const text = written(item);
    return `${yamlOf(key)}:${text === yamlOf(item) ? " " : "\n  "}${indented(text)}`;
  };
  return isMapping(value) ? value.pairs.map(entry).join("\n") : line;
}

const indented = (text: string) => text.replaceAll("\n", "\n  ");

/** Numbers and dates are left as they are spelt, for the server to read. */
export function parsed(text: string): Value | undefined {
  if (!text.trim()) return undefined;
  const document = yaml.parseDocument(text, {
    schema: "failsafe",
    prettyErrors: false,
    uniqueKeys: false,
  });
  const [fault] = document.errors;
  if (fault) throw new YamlFault(fault.message);
  if ([...new yaml.Lexer().lex(text)].some((token) => yaml.CST.tokenType(token) === "comment")) {
    throw new YamlFault("A comment would be lost. Put quotes around text that has a #");
  }
  return valueOf(document.contents, text);
}

function valueOf(node: unknown, text: string): Value {
  if (yaml.isAlias(node)) throw new YamlFault("Put quotes around text that starts with *");
  if (yaml.isSeq(node)) return node.items.map((item) => valueOf(item, text));
  if (yaml.isMap(node)) {
    const keys = node.items.map(({ key }) => yamlOf(keyOf(key, text)));
    const twice = keys.find((key, index) => keys.indexOf(key) < index);
    if (twice) throw new YamlFault(`${twice} is given twice`);
    return { pairs: node.items.map(({ key, value }) => [keyOf(key, text), valueOf(value, text)]) };
  }
  if (!yaml.isScalar(node)) return null;
  if (node.anchor) throw new YamlFault("Put quotes around text that starts with &");
  const source = text.slice(node.range?.[0], node.range?.[1]);
  if (node.tag) return { yaml: `${node.tag.replace("tag:yaml.org,2002:", "!!")} ${source}` };
  return node.type === "PLAIN" ? plain(String(node.value ?? "")) : String(node.value);
}

function keyOf(node: unknown, text: string): Scalar {
  const key = valueOf(node, text);
  if (isScalar(key)) return key;
  throw new YamlFault("A key must be a plain value. Is a quote missing?");
}

function plain(text: string): Scalar {
  if (/^(~|null|Null|NULL|)$/.test(text)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return text.toLowerCase() === "true";
  const isNumber = /^-?(\d+(\.\d+(e[-+]?\d+)?)?|\.inf|\.nan)$/i.test(text) && !/^-?0\d/.test(text);
  return isNumber || /^\d{4}-\d\d-\d\d([T ][\d:.]+ ?[Z\d:+-]*)?$/.test(text)
    ? { yaml: text }
    : text;
}
