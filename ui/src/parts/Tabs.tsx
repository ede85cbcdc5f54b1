import type { KeyboardEvent, ReactNode } from "react";

interface Props<T> {
  label: string;
  tabs: readonly T[];
  chosen: T;
  onChoose: (tab: T) => void;
  /** What a tab shows after its name. */
  badge?: (tab: T) => ReactNode;
}

export function Tabs<T extends string>({ label, tabs, chosen, onChoose, badge }: Props<T>) {
  function move(event: KeyboardEvent) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by) return;
    const index = (tabs.indexOf(chosen) + by + tabs.length) % tabs.length;
    onChoose(tabs[index] ?? chosen);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          aria-selected={tab === chosen}
          tabIndex={tab === chosen ? 0 : -1}
          onClick={() => onChoose(tab)}
        >
          {tab}
          {badge?.(tab)}
        </button>
      ))}
    </div>
  );
}
