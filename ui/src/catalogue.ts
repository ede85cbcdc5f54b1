/** The kinds of step and task, with the JSON Schemas of their options. */

import { useQuery } from "@tanstack/react-query";

import { get } from "./api";

export interface Schema {
  $ref?: string;
  type?: string;
  /** What a text means: `stream`, `expression`, `column`, `path`... */
  format?: string;
  /** For a column of another stream than the input: the option that names the stream. */
  "x-of"?: string;
  /** The options to show at once, besides those that are required or set. */
  "x-usual"?: string[];
  pattern?: string;
  const?: unknown;
  examples?: unknown[];
  description?: string;
  default?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  patternProperties?: Record<string, Schema>;
  propertyNames?: Schema;
  required?: string[];
}

export interface Kind {
  kind: string;
  title: string;
  role: "source" | "transform" | "sink" | "task";
  group: string;
  summary: string;
  help: string;
  aliases: { tool: "Talend" | "Kettle"; name: string }[];
  schema: Schema;
}

export interface Catalogue {
  steps: Kind[];
  tasks: Kind[];
  settings: Record<"step" | "task" | "flow" | "job", Schema>;
  $defs: Record<string, Schema>;
  functions: { name: string; signature: string; description: string }[];
  types: string[];
}

export function useCatalogue() {
  return useQuery({
    queryKey: ["steps"],
    queryFn: () => get<Catalogue>("steps"),
    staleTime: Infinity,
  });
}
