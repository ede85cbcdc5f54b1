import { Dialog } from "../parts/Dialog";
import { type Mapping, yamlOf } from "../values";
import type { Problem, Scope } from "./scope";

interface Props {
  /** The step's name, and the stream that it reads. */
  name: string;
  input: string | null;
  value: Mapping;
  /** `renamed` tells of an output's new name, so that the links from it can follow. */
  onChange: (value: Mapping, renamed?: [from: string, to: string]) => void;
  scope: Scope;
  problem?: Problem;
  readOnly?: boolean;
  onClose: () => void;
}

export function MapEditor({ name, value, onClose }: Props) {
  return (
    <Dialog title={name} size="full" onClose={onClose}>
      {yamlOf(value)}
    </Dialog>
  );
}
