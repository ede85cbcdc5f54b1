import { Check, LoaderCircle, type LucideIcon, Minus, RotateCcw, Square, X } from "lucide-react";

const LOOKS: Record<string, [tone: string, icon: LucideIcon]> = {
  running: ["blue", LoaderCircle],
  ok: ["good", Check],
  "done earlier": ["good", Check],
  recovered: ["warning", RotateCcw],
  stopped: ["warning", Square],
  refused: ["warning", X],
  failed: ["bad", X],
  died: ["bad", X],
};

/** How a run or a task stands, in the words of the history. */
export function Status({ of, brief }: { of: string; brief?: boolean }) {
  const [tone, Icon] = LOOKS[of] ?? ["muted", Minus];
  return (
    <span className="status" data-tone={tone} title={brief ? of : undefined}>
      <Icon className={of === "running" ? "spinning" : undefined} />
      <span className={brief ? "unseen" : undefined}>{of}</span>
    </span>
  );
}
