import {
  BookMarked,
  ListChecks,
  type LucideIcon,
  Plus,
  Radio,
  Table,
  Workflow,
} from "lucide-react";
import { useState } from "react";

import { isUnsaved } from "../designer/session";
import { Button } from "../parts/Button";
import { Empty } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import type { Project, ProjectFile } from "../project";
import { dataLink, fileLink } from "../routes";
import { number } from "../wording";
import { NewFile } from "./NewFile";

interface Item {
  name: string;
  link: string;
  icon: LucideIcon;
  tone: string;
  note?: string;
}

const LOOKS = {
  flow: [Workflow, "accent"],
  job: [ListChecks, "violet"],
  feed: [Radio, "warning"],
  data: [Table, "blue"],
} as const;
const LANGUAGES: Record<string, string> = {
  py: "Python",
  ktr: "Kettle",
  kjb: "Kettle",
  hpl: "Hop",
  hwf: "Hop",
  item: "Talend",
};
const MOST_SHOWN = 200;

function itemOf({ path, kind }: ProjectFile): Item {
  const [icon, tone] = LOOKS[kind];
  if (kind === "data") return { name: path, link: dataLink({ path }), icon, tone };
  const language = LANGUAGES[/\.(\w+)(:\w+)?$/.exec(path)?.[1]?.toLowerCase() ?? ""];
  const note = [language, kind].filter(Boolean).join(" ") + (isUnsaved(path) ? ", not saved" : "");
  return { name: path, link: fileLink(path), icon, tone, note };
}

export function ProjectScreen({ project }: { project: Project }) {
  const [typed, setTyped] = useState("");
  const [making, setMaking] = useState<"flow" | "job">();
  const matching = (items: Item[]) =>
    items.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
  const work = project.files.filter(({ kind }) => kind !== "data").map(itemOf);
  const states = project.files.flatMap(({ path }) =>
    path.endsWith("/feed.json") ? [path.slice(0, -"feed.json".length)] : [],
  );
  const data = project.files
    .filter(
      ({ kind, path }) => kind === "data" && !states.some((folder) => path.startsWith(folder)),
    )
    .map(itemOf);
  const defined = project.definitions.map((name) => ({
    name,
    link: dataLink({ definition: name }),
    icon: BookMarked,
    tone: "blue",
    note: "definition",
  }));
  return (
    <div className="screen project">
      <title>{`${project.name} · rowmill`}</title>
      <header className="row">
        <h1 className="spacer clipped">{project.name}</h1>
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <Button icon={Plus} onClick={() => setMaking("job")}>
          New job
        </Button>
        <Button icon={Plus} look="primary" onClick={() => setMaking("flow")}>
          New flow
        </Button>
      </header>
      {project.problem && <Notice>{project.problem}</Notice>}
      {project.is_cut_short && (
        <Notice tone="warning">
          This folder has too many files to list; the deepest are left out.
        </Notice>
      )}
      <div className="shelves">
        <Shelf title="Flows, jobs and feeds" items={matching(work)}>
          <Empty icon={Workflow} title={typed ? "None has that name" : "Nothing here yet"}>
            <p>
              Start a new flow, or put Kettle, Hop or Talend files into this folder: they open as
              they are.
            </p>
          </Empty>
        </Shelf>
        <Shelf title="Data" items={matching([...defined, ...data])}>
          <Empty icon={Table} title={typed ? "None has that name" : "No data files"}>
            <p>
              Open a CSV, Excel, JSON, XML or Parquet file from here to make a named definition of
              it.
            </p>
          </Empty>
        </Shelf>
      </div>
      {making && <NewFile level={making} onClose={() => setMaking(undefined)} />}
    </div>
  );
}

function Shelf({
  title,
  items,
  children,
}: {
  title: string;
  items: Item[];
  children: React.ReactNode;
}) {
  return (
    <section className="stack" aria-label={title}>
      <h3>{title}</h3>
      <div className="card shelf">
        {items.length === 0 && children}
        {items.slice(0, MOST_SHOWN).map(({ name, link, icon: Icon, tone, note }) => (
          <a key={link} href={link} className="row">
            <span className="kind-icon" data-tone={tone}>
              <Icon />
            </span>
            <span className="spacer clipped">
              <span className="muted">{name.slice(0, name.lastIndexOf("/") + 1)}</span>
              <b>{name.slice(name.lastIndexOf("/") + 1)}</b>
            </span>
            <small className="muted">{note}</small>
          </a>
        ))}
        {items.length > MOST_SHOWN && (
          <p className="muted">
            And {number(items.length - MOST_SHOWN)} more; search to find them.
          </p>
        )}
      </div>
    </section>
  );
}
