export interface Param {
  name: string;
  type: string | null;
  description: string | null;
  default: string | null;
  required: boolean;
}

/** What the user has chosen to check, preview and run a file with. */
export interface Choices {
  params: Record<string, string>;
  env: string | null;
}

const NONE: Choices = { params: {}, env: null };

export function useChoices(file: string): [Choices, (choices: Choices) => void] {
  return [NONE, (choices) => chooseFor(file, choices)];
}

/** As when a job opens into a file, with the values that it would give. */
export function chooseFor(file: string, choices: Choices): void {
  sessionStorage.setItem(file, JSON.stringify(choices));
}
