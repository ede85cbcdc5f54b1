import { Notice } from "../parts/Notice";
import { type Finding, TONES } from "./findings";

export function ProblemFooter({ problem }: { problem?: Finding }) {
  return (
    problem && (
      <footer>
        <Notice tone={TONES[problem.kind]}>{problem.message}</Notice>
      </footer>
    )
  );
}
