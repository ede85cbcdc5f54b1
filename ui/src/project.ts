import { useQuery } from "@tanstack/react-query";

import { get } from "./api";

export interface ProjectFile {
  /** Within the project. One of several flows in a Python file is `file.py:name`. */
  path: string;
  kind: "flow" | "job" | "feed" | "data";
}

export interface Project {
  name: string;
  files: ProjectFile[];
  is_cut_short: boolean;
  environments: string[];
  connections: string[];
  definitions: string[];
  /** What is wrong with rowmill.yaml. */
  problem?: string;
}

export function useProject() {
  return useQuery({
    queryKey: ["project"],
    queryFn: () => get<Project>("project"),
    staleTime: 2000,
  });
}
