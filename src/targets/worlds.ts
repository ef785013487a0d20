/** What the targets' worlds have in common. */
import type { Cluster } from "../cluster/model.js";
import { type Path, startsWith } from "../config/diagnostic.js";
import type { Project } from "../config/load.js";
import { localWorld, stateFolder, type WorldOptions } from "../engine/world.js";
import { failure, type KeelsonError } from "../errors.js";
import { type ClusterWorld, Workloads } from "../kubernetes/workloads.js";
import type { AwsSettings } from "../tools/aws/client.js";

export function realClusterWorld(project: Project, aws: AwsSettings, options: WorldOptions): ClusterWorld {
  const paths = { folder: stateFolder(project), lockFile: project.lockFile };
  return { ...localWorld(paths, aws, options), workloads: new Workloads() };
}

export function unsuitableWorld({ distribution }: Cluster): KeelsonError {
  return failure(
    "immutable-change",
    `This sandbox was not made for ${distribution}`,
    "Undo the edit of kubernetes.distribution, and run `keelson down --sandbox` before you change it.",
  );
}

/** Whether the loader had to leave this key out. An online check cannot do without the key that says where to look. */
export const isFaulty = ({ content }: Project, path: Path): boolean =>
  content?.gaps.some((gap) => startsWith(path, gap)) ?? true;
