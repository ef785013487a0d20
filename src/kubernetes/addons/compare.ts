import { describeChart, isOwn, OWN_RELEASES, RELEASE, type Release, valueAt } from "../../cluster/addons/release.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import type { Change } from "../../engine/events.js";
import type { Obtained } from "../../tools/charts.js";
import { chartLabelOf, type Helm } from "../../tools/helm.js";
import type { Installed } from "../../tools/helm-releases.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import { compareText, counted } from "../../words.js";
import { findDrift } from "./drift.js";
import { maskSecrets, withSecrets } from "./secrets.js";
import { diffValues } from "./values.js";

export interface Wanted {
  readonly release: Release;
  readonly chart: Obtained;
  readonly values: ChartValues;
}

export const addressOf = ({ namespace, name }: Installed | Release): string => `release.${namespace}/${name}`;

/** What it takes to make an installed release into the wanted one. Nothing when it is that already. */
export async function compareRelease(
  { api, helm }: { api: KubernetesApi; helm: Helm },
  wanted: Wanted,
  installed: Installed | undefined,
): Promise<Change | undefined> {
  if (!installed) return creation(wanted.release);
  const { release } = wanted;
  const before = await helm.values(installed);
  // A plan may be made without the variables.
  const after = withSecrets(
    wanted.values,
    release,
    ({ path }) => valueAt(wanted.values, path) ?? valueAt(before, path) ?? "",
  );
  const values = maskSecrets(diffValues(before, after), release, installed.hasSecrets);
  const attributes = [
    ...(installed.managed ? [] : ["taken over from whoever installed it"]),
    ...(installed.status === "deployed" ? [] : [`was left ${installed.status}`]),
    ...(installed.chartLabel === chartLabelOf(wanted.chart) ? [] : [`chart ${describeChart(wanted.release.chart)}`]),
    ...(values.length > 0 ? ["values"] : []),
  ];
  const address = addressOf(installed);
  if (attributes.length > 0) return { address, action: "update", attributes, values };
  const drift = await findDrift(api, installed, wanted.release);
  return drift.length > 0 ? { address, action: "update", attributes: drift, drift: true } : undefined;
}

export function creation(release: Release): Change {
  return { address: addressOf(release), action: "create", attributes: [`chart ${describeChart(release.chart)}`] };
}

export async function removal(api: KubernetesApi, installed: Installed): Promise<Change> {
  type Volume = { spec: { csi?: { driver: string } } };
  const volumes = installed.name === RELEASE.storage ? await api.list<Volume>("/api/v1/persistentvolumes") : [];
  const count = volumes.filter(({ spec }) => spec.csi?.driver === "ebs.csi.aws.com").length;
  const loses = `the driver of ${counted(count, "volume")}, which no pod could then attach, and \`down\` could not delete`;
  return { address: addressOf(installed), action: "delete", ...(count > 0 && { loses }) };
}

/** Keelson's releases that the file no longer has, in the reverse of the order of installation. */
export function unwanted(installed: readonly Installed[], releases: readonly Release[]): Installed[] {
  const rank = (one: Installed): number => (isOwn(one) ? OWN_RELEASES.indexOf(one.name) : OWN_RELEASES.length);
  const addresses = new Set(releases.map(addressOf));
  return installed
    .filter((one) => one.managed && !addresses.has(addressOf(one)))
    .sort((a, b) => rank(b) - rank(a) || compareText(b.name, a.name));
}
