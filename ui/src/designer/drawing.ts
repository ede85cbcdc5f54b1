/** A sheet as the tiles and wires of React Flow. */

import type { Edge, Node } from "@xyflow/react";

import type { Kind } from "../catalogue";
import type { LiveRun } from "../runs/live";
import { at } from "../values";
import { type Entry, type Level, type Point, positionOf } from "./draft";
import type { Editor } from "./editor";
import { type Finding, type Findings, worstFirst } from "./findings";
import type { Kinds } from "./kinds";
import { FAILED, INPUT, inletsOf, type Link, MAIN, REJECTS, streamOf } from "./links";

/** Where wires meet a tile, by its distance below the tile's middle. */
export interface Socket {
  name: string;
  offset: number;
  isUsed: boolean;
}

export type TileNode = Node<
  {
    name: string;
    kind: Kind;
    inlets: Socket[];
    ports: Socket[];
    problem?: Finding;
    status?: string;
    isOff: boolean;
    isResult: boolean;
    opens: boolean;
  },
  "tile"
>;

export type WireEdge = Edge<
  {
    label: string;
    tone: string;
    rows?: number;
    isSide: boolean;
    course: "curved" | "arched" | "direct";
    isLive: boolean;
  },
  "wire"
>;

/** A run, and how the names of this sheet start in it. */
export interface Watched {
  run: LiveRun;
  prefix: string;
}

export const TILE = 52;
const PORT = 16;

type Shown = Pick<Editor, "sheet" | "kinds" | "shown" | "partsOf" | "points" | "isEditable">;

export function portsOf(entry: Entry, level: Level, links: Link[], findings: Findings): string[] {
  if (level === "job") return [MAIN, FAILED];
  const used = links.filter((link) => link.source === entry).map((link) => link.port);
  const own = new Set([MAIN, ...(findings.ports.get(entry.name) ?? []), ...used]);
  // These give their first output as the main one too.
  if (["map", "distribute"].includes(entry.kind) && own.size > 1 && !used.includes(MAIN))
    own.delete(MAIN);
  own.delete(REJECTS);
  return [...own, REJECTS];
}

/** Where a step that is added after this one reads: of a Map, the first output that is free. */
export function nextPort(entry: Entry, level: Level, links: Link[], findings: Findings): string {
  const ports = portsOf(entry, level, links, findings).filter((port) => port !== REJECTS);
  const isFree = (port: string) =>
    !links.some((link) => link.source === entry && link.port === port);
  return ports.includes(MAIN) ? MAIN : (ports.find(isFree) ?? ports[0] ?? MAIN);
}

export function tilesOf(
  { sheet, kinds, shown: { entries, links }, partsOf, points }: Shown,
  findings: Findings,
  watched?: Watched,
): TileNode[] {
  return entries.map((entry) => {
    const { id, name } = entry;
    const parts = partsOf(entry);
    const kind = kinds.get(mainPart(parts, kinds).kind);
    const inlets = inletsOf(entry, links, kinds);
    const ports = portsOf(entry, sheet.level, links, findings);
    const size = {
      width: TILE,
      height: TILE + PORT * Math.min(2, Math.max(0, ports.length - 3, inlets.length - 3)),
    };
    const drop = (other?: Entry) =>
      other && (points.get(other.id)?.y ?? 0) - (points.get(id)?.y ?? 0);
    const [problem] = parts
      .flatMap((part) => findings.problems.get(part.name) ?? [])
      .sort(worstFirst);
    const data = {
      name,
      kind,
      inlets: sockets(inlets, (inlet) =>
        drop(links.find((link) => link.target === entry && link.inlet === inlet)?.source),
      ),
      ports: sockets(ports, (port) =>
        drop(links.find((link) => link.source === entry && link.port === port)?.target),
      ),
      problem,
      status:
        watched && parts.map((part) => statusOf(part.name, sheet.level, watched)).findLast(Boolean),
      isOff: at(entry.settings, "enabled") === false || findings.off.includes(name),
      isResult: findings.results.includes(name),
      opens: parts.some((part) => !!part.inner || findings.opens.has(part.name)),
    };
    const ariaLabel = [name, kind.title, problem?.message].filter(Boolean).join(", ");
    return {
      id,
      type: "tile",
      position: points.get(id) ?? { x: 0, y: 0 },
      ...size,
      measured: size,
      ariaLabel,
      data,
    };
  });
}

/**
 * While there is room the first is in the middle, so that a chain is a straight line, and the
 * others are on the side of it that their wires go to. `drop` is how far below they go.
 */
function sockets(names: string[], drop: (name: string) => number | undefined): Socket[] {
  const [, second = 0, third] = names.map((name) => drop(name) ?? 0);
  const side = second > (third ?? -1) ? 1 : -1;
  return names.map((name, index) => {
    const place =
      names.length > 3
        ? (index / (names.length - 1) - 0.5) * Math.min(4, names.length - 1)
        : [0, side, -side][index];
    return { name, offset: PORT * (place ?? 0), isUsed: drop(name) !== undefined };
  });
}

/** What an importer puts around a step, to give it the rows and the columns that it had. */
const FITTINGS = ["drop", "select", "rename", "union"];

/** What a folded tile is mostly about: the part that reads or writes, or else the one with its name. */
function mainPart(parts: Entry[], kinds: Kinds): Entry {
  const isEnd = ({ kind }: Entry) => ["source", "sink"].includes(kinds.get(kind).role);
  const named = (parts.find(positionOf) ?? parts[0]) as Entry;
  return (
    parts.find(isEnd) ?? [named, ...parts].find(({ kind }) => !FITTINGS.includes(kind)) ?? named
  );
}

function statusOf(name: string, level: Level, { run, prefix }: Watched): string | undefined {
  if (level === "job")
    return Object.hasOwn(run.tasks, prefix + name) ? run.tasks[prefix + name] : undefined;
  const failed = [run.failure?.task, run.failure?.step].filter(Boolean).join("/");
  return `${failed}/`.startsWith(`${prefix}${name}/`) ? "failed" : undefined;
}

export function wiresOf(
  { sheet, shown, points, isEditable }: Shown,
  watched?: Watched,
): WireEdge[] {
  return shown.links.map((link) => {
    const { id, source, target, port, inlet } = link;
    const count = watched?.run.counts[watched.prefix + link.text];
    const rows = sheet.level === "flow" && typeof count === "number" ? count : undefined;
    const look = sheet.level === "job" ? triggerLook(link) : streamLook(link);
    return {
      id,
      type: "wire",
      source: source.id,
      sourceHandle: port,
      target: target.id,
      targetHandle: inlet,
      ariaLabel: `Link from ${streamOf(source.name, port)} to ${target.name}`,
      data: {
        ...look,
        rows,
        isSide: inlet !== INPUT,
        course: courseOf(link, points, isEditable),
        isLive: rows !== undefined && watched?.run.status === "running",
      },
    };
  });
}

/** A curve wherever a link goes on to the right, but for the slanting lines of another tool's file. */
function courseOf({ source, target }: Link, points: Map<string, Point>, isEditable: boolean) {
  const [from, to] = [points.get(source.id), points.get(target.id)];
  if (!from || !to) return "curved";
  const isLevel = Math.abs(from.y - to.y) < TILE / 2;
  const isBetween = ({ x, y }: Point) =>
    (x - from.x) * (x - to.x) < 0 && Math.abs(y - from.y) < TILE / 2;
  if (isLevel && [...points.values()].some(isBetween)) return "arched";
  return to.x - from.x < TILE + 24 || (!isLevel && !isEditable && positionOf(source))
    ? "direct"
    : "curved";
}

function streamLook({ port }: Link) {
  return { label: port === MAIN ? "" : port, tone: port === REJECTS ? "bad" : "muted" };
}

function triggerLook({ port, target, slot, text }: Link) {
  const step = text.replace(/^[^/]*\/?/, "");
  if (port === FAILED)
    return { label: slot[1] === "otherwise" ? "otherwise" : `${step || "on"} error`, tone: "bad" };
  if (at(target.settings, "when")) return { label: "if", tone: "warning" };
  return { label: step && `${step} ok`, tone: "good" };
}
