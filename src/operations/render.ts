import type { Files } from "../render/files.js";
import { renderCluster } from "../render/render.js";
import type { Project } from "../spec/load.js";
import { compile } from "./compile.js";

/** The files that `up` would use, by their path. The same project always gives the same bytes. */
export function render(project: Project): Files {
  return renderCluster(compile(project).cluster);
}
