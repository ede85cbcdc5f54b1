import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

import { sentence } from "../wording";

const ICONS = { bad: CircleAlert, warning: TriangleAlert, good: CircleCheck, blue: Info };

export function Notice({
  tone = "bad",
  children,
}: {
  tone?: keyof typeof ICONS;
  children: ReactNode;
}) {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{typeof children === "string" ? sentence(children) : children}</div>
    </div>
  );
}
