import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** In the place of what there is none of: says what to do next. */
export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Waiting() {
  return (
    <div className="empty" role="progressbar" aria-label="Loading">
      <LoaderCircle className="spinning" />
    </div>
  );
}
