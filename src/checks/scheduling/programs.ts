import { type Release, valueAt } from "../../cluster/addons/release.js";
import type { ContentSubject } from "../content.js";
import { chartNameOf } from "../kinds/known-charts.js";
import type { Workload } from "../objects/workloads.js";
import { talosInstalls } from "../offer/talos-settings.js";

/** The workloads of the cluster file, and those of the running cluster. */
export function everyWorkload({ objects, offer }: ContentSubject): Workload[] {
  return [...objects.workloads, ...(offer.live?.workloads ?? [])];
}

/** Whether a chart, an EKS add-on, a manifest that Talos applies, a workload or an image has such a name. */
export function runsProgram(subject: ContentSubject, name: RegExp): boolean {
  return isAmong(subject, subject.cluster.releases, everyWorkload(subject), name);
}

/** Like `runsProgram`, without the releases of Keelson's optional add-ons and their workloads. */
export function usersRunProgram(subject: ContentSubject, name: RegExp): boolean {
  const { releases } = subject.cluster;
  const isOwn = ({ placed: { source, object } }: Workload): boolean => {
    const release = valueAt(object, ["metadata", "annotations", "meta.helm.sh/release-name"]);
    return source.kind === "release" ? !!source.release.own : releases.some((one) => one.own && one.name === release);
  };
  const workloads = everyWorkload(subject).filter((workload) => !isOwn(workload));
  return isAmong(
    subject,
    releases.filter(({ own }) => !own),
    workloads,
    name,
  );
}

function isAmong(
  { cluster }: ContentSubject,
  releases: readonly Release[],
  workloads: readonly Workload[],
  name: RegExp,
): boolean {
  return (
    releases.some((release) => name.test(chartNameOf(release)) || name.test(release.name)) ||
    cluster.eks?.addons.some((addon) => name.test(addon.name)) ||
    talosInstalls(cluster, name) ||
    workloads.some(
      ({ placed, pod }) => name.test(placed.name) || pod.containers.some(({ image = "" }) => name.test(image)),
    )
  );
}
