import type { Param } from "./choices";

/** Fields for the file's choices: its parameters, and the environment. */
export function ParamFields({ file, params }: { file: string; params: Param[] }) {
  return (
    <p>
      {file} {params.length}
    </p>
  );
}
