import * as icons from "lucide-react";

import type { Kind } from "../catalogue";

const OF_KINDS: [RegExp, icons.LucideIcon][] = [
  [/^gap$/, icons.Unplug],
  [/_(excel|cells)$/, icons.FileSpreadsheet],
  [/_json$/, icons.Braces],
  [/_xml/, icons.CodeXml],
  [/_kafka$|^watch$/, icons.Radio],
  [/mail$/, icons.Mail],
  [/^(filter|unique|deduplicate)$/, icons.Funnel],
  [/^(switch|distribute|when|if|if_file)$/, icons.Split],
  [/^(derive|derive_each|set|set_variables)$/, icons.SquareFunction],
  [/^(rename|replace.*|map_values)$/, icons.Replace],
  [/^sort$/, icons.ArrowDownAZ],
  [/^validate$/, icons.ShieldCheck],
  [/^map$/, icons.Shuffle],
  [/lookup$/, icons.Search],
  [/^(group_by|aggregate|count|window)$/, icons.Sigma],
  [/^(rows|generate)$|_memory$/, icons.Table],
  [/^(run|flow|subflow)$/, icons.Workflow],
  [/^job$/, icons.ListChecks],
  [/^(log|print)$/, icons.MessageSquareText],
  [/^(abort|fail)$/, icons.OctagonX],
  [/^(delay|wait.*)$/, icons.Clock],
  [/^(shell|program|call_program)$/, icons.Terminal],
  [/^trigger$/, icons.Zap],
];

const OF_GROUPS: Record<string, icons.LucideIcon> = {
  "Read files": icons.FileInput,
  "Write files": icons.FileOutput,
  Columns: icons.Columns3,
  Rows: icons.Rows3,
  Combine: icons.Merge,
  "Summarise and reshape": icons.TableProperties,
  Databases: icons.Database,
  "Web and mail": icons.Globe,
  Code: icons.Code,
  Feeds: icons.Activity,
  Files: icons.FolderCog,
  Control: icons.ArrowRight,
};

const TONES = { source: "blue", transform: "accent", sink: "violet", task: "accent" };

export const toneOf = (kind: Kind) => (kind.kind === "gap" ? "warning" : TONES[kind.role]);

export function KindIcon({ kind }: { kind: Kind }) {
  const Icon =
    OF_KINDS.find(([names]) => names.test(kind.kind))?.[1] ?? OF_GROUPS[kind.group] ?? icons.Box;
  return (
    <span className="kind-icon" data-tone={toneOf(kind)}>
      <Icon />
    </span>
  );
}
