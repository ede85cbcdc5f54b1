import { useMemo, useSyncExternalStore } from "react";

import { useProject } from "../project";

export interface Param {
  name: string;
  type: string | null;
  description: string | null;
  default: string | null;
  /** Of a secret, that its environment variable is needed and not set. */
  required: boolean;
  choices?: string[];
}

/** What the user has chosen to check, preview and run a file with. */
export interface Choices {
  params: Record<string, string>;
  env: string | null;
}

const listeners = new Set<() => void>();
const keyOf = (file: string) => `choices of ${file}`;

function onChoice(notify: () => void) {
  listeners.add(notify);
  return () => void listeners.delete(notify);
}

/** They last as long as the tab: a value may hold a password, and the next project is another. */
export function useChoices(file: string): [Choices, (choices: Choices) => void] {
  const stored = useSyncExternalStore(onChoice, () => sessionStorage.getItem(keyOf(file)));
  const environments = useProject().data?.environments;
  const choices = useMemo(() => {
    const { params = {}, env = null } = JSON.parse(stored ?? "{}") as Partial<Choices>;
    return { params, env: env !== null && environments?.includes(env) ? env : null };
  }, [stored, environments]);
  return [choices, (next) => chooseFor(file, next)];
}

/** As when a job opens into a file, with the values that it would give. */
export function chooseFor(file: string, choices: Choices): void {
  sessionStorage.setItem(keyOf(file), JSON.stringify(choices));
  for (const notify of listeners) notify();
}

/** Without the values of parameters that the file no longer has. */
export function fitted(choices: Choices, params: Param[]): Choices {
  const given = Object.entries(choices.params);
  const known = given.filter(([name]) => params.some((each) => each.name === name));
  return { env: choices.env, params: Object.fromEntries(known) };
}
