import { compile } from "../checks/compile.js";
import type { Project } from "../config/load.js";
import type { Files } from "../format/files.js";
import { renderCluster } from "../render/render.js";

/** The files that `up` would use, by their path. The same project always gives the same bytes. */
export function render(project: Project): Files {
  return renderCluster(compile(project).cluster);
}
