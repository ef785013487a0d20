import { type ChartSpec, isPath, partsOfPath } from "../../config/schema/charts.js";
import { valuesDocumentsOf } from "../../config/values-files.js";
import { sortedEntries } from "../../words.js";
import { cloudController, terminationHandler } from "./aws.js";
import { ciliumOnAws } from "./cilium.js";
import type { AddonContext, AwsAddonContext } from "./context.js";
import { edgeAccess } from "./edge-access.js";
import { linkerd } from "./linkerd.js";
import { remoteChart } from "./pins.js";
import { podIdentity } from "./pod-identity/release.js";
import { type Chart, mergeValues, type Release } from "./release.js";
import { ADDONS } from "./serving/index.js";
import { storage } from "./storage.js";

/** Every release on AWS, in the order of installation. */
export function resolveReleases(context: AwsAddonContext): Release[] {
  return [
    ...(context.controlPlane ? [cloudController(context)] : []),
    ciliumOnAws(context),
    ...terminationHandler(context),
    ...edgeAccess(context),
    ...storage(context),
    ...workloadReleases(context),
  ];
}

/** The releases that are installed after the pod network, on any distribution. */
export function workloadReleases(context: AddonContext): Release[] {
  const own = sortedEntries(context.spec.charts).map(
    ([name, written]): Release => ({
      name,
      namespace: written.namespace ?? "default",
      path: ["charts", name],
      chart: usersChart(name, written, context),
      values: [...valuesDocumentsOf(written, context.attachments), written].reduce(
        (all, { values }) => mergeValues(all, values),
        {},
      ),
      stage: "workloads",
      after: written.after,
      secrets: sortedEntries(written.secretValues).map(([key, { env }]) => ({
        key,
        path: partsOfPath(key),
        variable: env,
      })),
      outputs: sortedEntries(written.outputValues).map(([key, output]) => ({
        key,
        path: partsOfPath(key),
        output: partsOfPath(output),
      })),
    }),
  );
  const addons = ADDONS.flatMap((addon) => addon.releases(context));
  return [...podIdentity(context, addons), ...addons, ...linkerd(context), ...own];
}

function usersChart(release: string, written: ChartSpec, { lock }: AddonContext): Chart {
  if (isPath(written)) return { kind: "path", name: written.chart };
  const reference = [written.repository?.replace(/\/+$/, ""), written.chart].filter(Boolean).join("/");
  const cut = reference.lastIndexOf("/");
  return remoteChart(lock, release, reference.slice(0, cut), reference.slice(cut + 1), written.version ?? "");
}
