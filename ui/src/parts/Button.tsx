import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  look?: "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
}

export function Button({ look, icon: Icon, label, children, className, ...rest }: Props) {
  const classes = ["button", look ?? (label && "quiet"), label && "icon-only", className];
  return (
    <button
      type="button"
      className={classes.filter(Boolean).join(" ")}
      aria-label={label}
      title={label}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}
