import { type ChartSpec, isPath } from "../../spec/schema/charts.js";
import { sortedEntries } from "../../words.js";
import { cloudController, terminationHandler } from "./aws.js";
import { cilium } from "./cilium.js";
import type { AddonContext } from "./context.js";
import { edgeAccess } from "./edge-access.js";
import { linkerd } from "./linkerd.js";
import { remoteChart } from "./pins.js";
import { type Chart, mergeValues, type Release } from "./release.js";

/** Every release, in the order of installation. */
export function resolveReleases(context: AddonContext): Release[] {
  const own = sortedEntries(context.spec.charts).map(
    ([name, written]): Release => ({
      name,
      namespace: written.namespace ?? "default",
      path: ["charts", name],
      chart: usersChart(name, written, context),
      values: mergeValues({}, written.values),
      stage: "workloads",
    }),
  );
  return [
    ...(context.controlPlane ? [cloudController(context)] : []),
    cilium(context),
    ...terminationHandler(context),
    ...edgeAccess(context),
    ...linkerd(context),
    ...own,
  ];
}

function usersChart(release: string, written: ChartSpec, { lock }: AddonContext): Chart {
  if (isPath(written)) return { kind: "path", name: written.chart };
  const reference = [written.repository?.replace(/\/+$/, ""), written.chart].filter(Boolean).join("/");
  const cut = reference.lastIndexOf("/");
  return remoteChart(lock, release, reference.slice(0, cut), reference.slice(cut + 1), written.version ?? "");
}
