/** What the designer needs to know of each kind of step and task. */

import type { Catalogue, Kind, Schema } from "../catalogue";
import { isMapping, type Path, textOf, type Value } from "../values";
import type { Level } from "./draft";

const WITHIN = { role: "task", group: "Control", help: "", schema: { type: "object" } } as const;
const WRITTEN_WITHIN: Kind[] = [
  {
    ...WITHIN,
    kind: "flow",
    title: "Flow",
    summary: "Steps that are drawn within this job.",
    aliases: [{ tool: "Talend", name: "Subjob" }],
  },
  { ...WITHIN, kind: "job", title: "Group", summary: "Tasks that run as one.", aliases: [] },
];

export class Kinds {
  readonly all: Kind[];

  constructor(
    readonly catalogue: Catalogue,
    level: Level,
  ) {
    this.all = level === "flow" ? catalogue.steps : [...WRITTEN_WITHIN, ...catalogue.tasks];
  }

  /** A kind that is misspelt, or whose package is missing, is still drawn. */
  get(kind: string): Kind {
    const unknown = {
      ...WITHIN,
      kind,
      title: kind,
      role: "transform" as const,
      summary: "",
      aliases: [],
    };
    return this.all.find((each) => each.kind === kind) ?? unknown;
  }

  /** The paths to the streams that a value names. */
  streamsIn(schemas: Schema[], value: Value): Path[] {
    const forms = this.forms(schemas);
    if (typeof value === "string") return forms.some(isStream) ? [[]] : [];
    const within = (key: string | number, item: Value, its: (Schema | boolean | undefined)[]) =>
      this.streamsIn(its.filter(isSchema), item).map((path) => [key, ...path]);
    if (forms.length === 0) return [];
    if (Array.isArray(value)) {
      return value.flatMap((item, index) =>
        within(
          index,
          item,
          forms.map((form) => form.items),
        ),
      );
    }
    return (isMapping(value) ? value.pairs : []).flatMap(([key, item]) => {
      const name = textOf(key);
      return within(
        name,
        item,
        forms.map((form) => form.properties?.[name] ?? form.additionalProperties),
      );
    });
  }

  /** How an option holds streams: one, a list, or by name, and then perhaps `under` a key. */
  holding(option: Schema | undefined): { as: "one" | "list" | "named"; under: Path } | undefined {
    const forms = this.forms([option].filter(isSchema));
    if (this.forms(forms.map((form) => form.items).filter(isSchema)).some(isStream)) {
      return { as: "list", under: [] };
    }
    if (forms.some(isStream)) return { as: "one", under: [] };
    const items = this.forms(forms.map((form) => form.additionalProperties).filter(isSchema));
    if (items.some(isStream)) return { as: "named", under: [] };
    const keys = items.flatMap((item) => Object.entries(item.properties ?? {}));
    const [key] = keys.find(([, schema]) => this.forms([schema]).some(isStream)) ?? [];
    return key === undefined ? undefined : { as: "named", under: [key] };
  }

  private forms(schemas: Schema[]): Schema[] {
    return schemas.flatMap((schema) => {
      const named = schema.$ref && this.catalogue.$defs[schema.$ref.replace("#/$defs/", "")];
      return named ? this.forms([named]) : [schema, ...this.forms(schema.anyOf ?? [])];
    });
  }
}

const isStream = (schema: Schema) => schema.format === "stream";
const isSchema = (given: Schema | boolean | undefined) => typeof given === "object";
