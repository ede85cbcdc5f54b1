import { Radio } from "lucide-react";

import { Empty } from "../parts/Empty";
import { Notice } from "../parts/Notice";
import { useChoices } from "../runs/choices";
import { ParamFields } from "../runs/ParamFields";
import { useForm } from "../runs/starting";

/** A feed that runs elsewhere may be found by the parameters that it was started with. */
export function Unstarted({ name, problem }: { name: string; problem: string | null }) {
  const params = useForm(name, useChoices(name)[0]).data?.params ?? [];
  return (
    <div className="stack feed-unstarted">
      <Empty icon={Radio} title="No state yet">
        <p>
          Start the feed, here or with <code>rowmill run {name}</code>.
          {params.length > 0 &&
            " If it keeps its state elsewhere, give the values that it runs with."}
        </p>
      </Empty>
      <ParamFields file={name} params={params} />
      {problem && <Notice tone="warning">{problem}</Notice>}
    </div>
  );
}
