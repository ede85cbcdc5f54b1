import "./designer.css";

import { ReactFlowProvider } from "@xyflow/react";
import { FileX } from "lucide-react";
import { useMemo } from "react";

import { useCatalogue } from "../catalogue";
import { Empty, Waiting } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { type Place, useAddress } from "../routes";
import { ParamFields } from "../runs/ParamFields";
import { sentence } from "../wording";
import { Source } from "./Changes";
import { Designer } from "./Designer";
import { sheetAt } from "./nesting";
import { type Session, useConflict, useOpened } from "./session";
import { Trail } from "./Toolbar";

export function FileScreen({ path }: { path: string }) {
  const { data: session, error, refetch } = useOpened(path);
  const { data: catalogue, error: lack } = useCatalogue();
  const address = useAddress();
  const place = useMemo(() => {
    const [file, name] = address.getAll("from");
    const from = file && name ? ([file, name] as [string, string]) : undefined;
    return { within: address.getAll("within"), select: address.get("select") ?? undefined, from };
  }, [address]);

  const found = useMemo(() => session && reachable(place, session), [place, session]);
  const failure = error ?? lack;
  if (failure) return <Empty icon={FileX} title={sentence(failure.message)} />;
  if (!session || !found || !catalogue) return <Waiting />;
  if (!session.opened.draft) return <Undrawn session={session} reopen={refetch} />;
  return (
    <ReactFlowProvider key={address.toString()}>
      <title>{`${path} · rowmill`}</title>
      <Designer session={session} catalogue={catalogue} place={found} reopen={refetch} />
    </ReactFlowProvider>
  );
}

function reachable(place: Place & { within: string[] }, { state: { draft }, opened }: Session) {
  const [only, ...more] = draft.entries;
  // Talend's users know a job of one subjob as its components.
  if (opened.language === "Talend" && only?.inner && !more.length && !place.select)
    return { ...place, within: [only.name] };
  // A run names a task by its place in all the files that it went through.
  const depth = place.within.findIndex(
    (_, index) => !sheetAt(draft, place.within.slice(0, index + 1)),
  );
  return depth < 0
    ? place
    : { ...place, within: place.within.slice(0, depth), select: place.within[depth] };
}

/** A file that cannot be drawn as it is. It opens as soon as it has been mended. */
function Undrawn({ session, reopen }: { session: Session; reopen: () => void }) {
  const { problem, params, text } = session.opened;
  useConflict(session, reopen);
  return (
    <div className="designer">
      <header className="toolbar row">
        <Trail path={session.path} place={{}} />
      </header>
      <div className="screen">
        <Notice>{problem}</Notice>
        {params.length > 0 && (
          <div className="card padded narrow">
            <ParamFields file={session.path} params={params} />
          </div>
        )}
        {text && (
          <div className="card">
            <Source text={text} />
          </div>
        )}
      </div>
    </div>
  );
}
