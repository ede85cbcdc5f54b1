import type { Project } from "../project";
export function ProjectScreen({ project }: { project: Project }) {
  return (
    <div className="screen">
      <h1>{project.name}</h1>
    </div>
  );
}
