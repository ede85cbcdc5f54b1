import { type ReactNode, useId } from "react";

interface Props {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, tools, children }: Props) {
  const heading = useId();
  return (
    <section className="card feed-panel" aria-labelledby={heading}>
      <header className="row">
        <h2 id={heading} className="spacer">
          {title}
        </h2>
        {tools}
      </header>
      {children}
    </section>
  );
}
