import { Check, Radio, Square, TriangleAlert } from "lucide-react";

import { type Group, isServed } from "./feed";

export function Health({ groups }: { groups: Group[] }) {
  const running = groups.filter((group) => group.running).length;
  const part = running < groups.length ? ` ${running} of ${groups.length} groups` : "";
  const isHealthy = groups.every((group) => group.healthy);
  return (
    <span className="row">
      <span className="status" data-tone={running ? "blue" : "muted"}>
        {isServed(groups) ? <Radio /> : <Square />}
        {running ? `running${part}` : "stopped"}
      </span>
      <span className="status" data-tone={isHealthy ? "good" : "bad"}>
        {isHealthy ? <Check /> : <TriangleAlert />}
        {isHealthy ? "healthy" : "unhealthy"}
      </span>
    </span>
  );
}
