import "./shell.css";

import { KeyRound, Unplug } from "lucide-react";
import { Route, Switch } from "wouter";

import { Refusal } from "../api";
import { useCatalogue } from "../catalogue";
import { DataScreen } from "../data/DataScreen";
import { FileScreen } from "../designer/FileScreen";
import { FeedScreen } from "../feeds/FeedScreen";
import { FeedsScreen } from "../feeds/FeedsScreen";
import { Empty, Waiting } from "../parts/Empty";
import { useProject } from "../project";
import { useAddress } from "../routes";
import { RunScreen } from "../runs/RunScreen";
import { RunsScreen } from "../runs/RunsScreen";
import { sentence } from "../wording";
import { ProjectScreen } from "./ProjectScreen";
import { Rail } from "./Rail";

export function Shell() {
  const { data: project, error } = useProject();
  useCatalogue(); // It takes a moment, which passes while the user picks a file.
  const address = useAddress();
  const [path, name, definition] = ["path", "name", "definition"].map((key) => address.get(key));
  return (
    <div className="shell">
      <Rail />
      <main>
        {project ? (
          <Switch>
            <Route path="/file">{path && <FileScreen key={path} path={path} />}</Route>
            <Route path="/data">
              <DataScreen
                key={address.toString()}
                path={path ?? null}
                definition={definition ?? null}
              />
            </Route>
            <Route path="/runs">
              <RunsScreen />
            </Route>
            <Route path="/runs/:id">{({ id }) => <RunScreen key={id} id={id} />}</Route>
            <Route path="/feeds">
              <FeedsScreen />
            </Route>
            <Route path="/feed">{name && <FeedScreen key={name} name={name} />}</Route>
            <Route>
              <ProjectScreen project={project} />
            </Route>
          </Switch>
        ) : error ? (
          <ShutOut error={error} />
        ) : (
          <Waiting />
        )}
      </main>
    </div>
  );
}

function ShutOut({ error }: { error: Error }) {
  if (!(error instanceof Refusal && error.status === 401)) {
    return <Empty icon={Unplug} title={sentence(error.message)} />;
  }
  return (
    <Empty icon={KeyRound} title="This page needs its token">
      <p>
        Open the whole link that <code>rowmill ui</code> printed. Each start makes a new one.
      </p>
    </Empty>
  );
}
