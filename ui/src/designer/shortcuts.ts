import { useEffect, useEffectEvent } from "react";

import type { Sheet } from "./draft";
import type { Editor } from "./editor";
import { excerpt, pasted } from "./edits";

/** On the clipboard as a type of its own, so that it can go to another file or tab. */
const COPIED = "application/x-rowmill";

export const SHORTCUTS = [
  ["/", "Search the palette. Enter adds after what is selected"],
  ["Tab, Enter", "Go to a tile or a link, and select it"],
  ["Enter again", "Open it, or go to its options"],
  ["Esc", "Go back to the tile, or select nothing"],
  ["Arrows", "Move what is selected"],
  ["Shift+drag, Ctrl+click, Ctrl+A", "Select several"],
  ["Delete", "Delete what is selected"],
  ["Ctrl+C, Ctrl+X, Ctrl+V", "Copy, cut and paste, also between files"],
  ["Ctrl+Z, Ctrl+Shift+Z", "Undo and redo"],
  ["Ctrl+S", "Save"],
  ["Ctrl+Enter", "Save and run"],
] as const;

type Commands = Record<"save" | "run" | "undo" | "redo", () => void>;

export function useShortcuts(editor: Editor, { save, run, undo, redo }: Commands): void {
  const { sheet, kinds, chosen, entry } = editor;

  const press = useEffectEvent((event: KeyboardEvent) => {
    const control = event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey ? "Shift+" : ""}` : "";
    const key = control + event.key.toLowerCase();
    const history = { "Ctrl+z": undo, "Ctrl+Shift+z": redo, "Ctrl+y": redo };
    // Text that is no part of the file is the browser's to undo.
    const always = { "Ctrl+s": save, ...(!isWithin("[data-own-undo]") && history) };
    const inFields = { "Ctrl+enter": run, escape: () => focusTile(entry?.id) };
    const elsewhere = {
      ...inFields,
      "/": () => document.getElementById("palette-search")?.focus(),
      "Ctrl+a": () => editor.select(sheet.entries.map((each) => each.id)),
      escape: () => editor.select([]),
      delete: () => editor.remove(),
      backspace: () => editor.remove(),
    };
    const dialog = document.querySelector("dialog[open]");
    const commands: Record<string, () => void> = dialog
      ? dialog.matches(".full")
        ? always
        : {}
      : { ...always, ...(isInField() ? inFields : elsewhere) };
    if (!Object.hasOwn(commands, key) || (event.defaultPrevented && !control)) return;
    event.preventDefault();
    commands[key]?.();
  });

  const copy = useEffectEvent((event: ClipboardEvent) => {
    if (isInField() || chosen.length === 0 || getSelection()?.toString()) return;
    const entries = excerpt(
      sheet,
      chosen.flatMap(editor.partsOf).map((each) => each.id),
      kinds,
    );
    event.clipboardData?.setData(COPIED, JSON.stringify({ level: sheet.level, entries }));
    event.preventDefault();
    if (event.type === "cut") editor.remove();
  });

  const paste = useEffectEvent((event: ClipboardEvent) => {
    const copied = JSON.parse(event.clipboardData?.getData(COPIED) || "null") as Sheet | null;
    if (isInField() || copied?.level !== sheet.level) return;
    const grown = pasted(sheet, copied.entries, kinds);
    editor.edit(() => grown);
    editor.select(grown.entries.slice(sheet.entries.length).map((each) => each.id));
  });

  useEffect(() => {
    const leaving = new AbortController();
    addEventListener("keydown", press, leaving);
    addEventListener("copy", copy, leaving);
    addEventListener("cut", copy, leaving);
    addEventListener("paste", paste, leaving);
    return () => leaving.abort();
  }, []);
}

/** By the focus: a clipboard event goes to where the caret last was, which may be a form. */
const isWithin = (selector: string) => !!document.activeElement?.closest(selector);
const isInField = () => isWithin("input, textarea, select, dialog, .inspector, .pane");

function focusTile(id: string | undefined): void {
  const tile = id === undefined ? "" : `[data-id="${CSS.escape(id)}"]`;
  document.querySelector<HTMLElement>(`.react-flow__node${tile}`)?.focus();
}

/** The first field, or else the button that makes one or opens an editor. */
export function focusOptions(): void {
  const places = [
    "#options :is(input, textarea, [contenteditable])",
    "#options button, .inspector > button",
    ".inspector input",
  ];
  places
    .map((each) => document.querySelector<HTMLElement>(each))
    .find(Boolean)
    ?.focus();
}
