import type { Release } from "../../cluster/addons/release.js";
import type { Cluster } from "../../cluster/model.js";
import type { Path } from "../../config/diagnostic.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import type { Change } from "../../engine/events.js";
import type { Connection } from "../../engine/target.js";
import type { AddonCertificates } from "../../state/record.js";
import type { LocalChart } from "../../tools/charts.js";
import type { Installed } from "../../tools/helm-releases.js";
import type { KubernetesApi } from "../../tools/kubernetes.js";
import type { ClusterSession } from "../workloads.js";
import type { ObtainedCharts } from "./obtain.js";
import { isUnknown, NO_OUTPUTS, type Outputs, sensitiveIn, withKnownOutputs } from "./outputs.js";
import { withSecrets } from "./secrets.js";
import { finalValues } from "./values.js";

/** A release, a manifest, or an add-on that the provider installs. */
export interface Workload {
  readonly name: string;
  /** The workloads that must be ready first. */
  readonly after?: readonly string[];
  /** Says whether there was anything to do. */
  apply(): Promise<boolean>;
  awaitReady(seconds: number): Promise<void>;
}

/** What a distribution adds to the installation of the releases. */
export interface Platform {
  connect(): Promise<Connection | undefined>;
  /** The provider's add-ons: those that Keelson asks for by itself, and those that the user has added. */
  readonly addons?: { readonly own: readonly Workload[]; readonly users: readonly Workload[] };
  /** What `beforeStage` and `addons` change. */
  changes?(stage: Release["stage"]): readonly Change[];
  beforeStage?(stage: Release["stage"], api: KubernetesApi): Promise<void>;
  /** Runs before a release is installed or upgraded. True lets Helm take over objects that the distribution made. */
  handOver?(api: KubernetesApi, release: Release, installed: Installed | undefined): Promise<boolean>;
  /** Runs once one of Keelson's own releases is in place, whether or not it has changed. */
  afterRelease?(api: KubernetesApi, release: Release): Promise<void>;
  /** Runs after the user's charts and manifests, even if one of them has failed. */
  afterWorkloads?(api: KubernetesApi): Promise<void>;
}

/** The outputs of the infrastructure. */
export interface OutputSource {
  readonly planned: Outputs;
  /** Reads the outputs as they are now. */
  applied(): Promise<Outputs>;
}

export interface AddonContext {
  readonly session: ClusterSession;
  readonly cluster: Cluster;
  readonly charts: ObtainedCharts;
  readonly platform: Platform;
  /** Absent when no release takes an output. */
  readonly outputs?: OutputSource;
}

/** A release with everything that Helm needs to install it. */
export interface DesiredRelease extends Omit<Release, "chart"> {
  readonly release: Release;
  readonly chart: LocalChart;
  readonly values: ChartValues;
  readonly hasSecrets: boolean;
  /** The paths of the values that come from the environment or from a sensitive output. */
  readonly secretPaths: readonly Path[];
  /** The paths of the values that are known only after the apply, and have placeholders until then. */
  readonly unknownPaths: readonly Path[];
}

export function desiredReleases(
  { session, cluster, charts, outputs: source }: AddonContext,
  certificates: AddonCertificates,
  apiHost: string,
): DesiredRelease[] {
  const outputs = source?.planned ?? NO_OUTPUTS;
  return cluster.releases.flatMap((release) => {
    const chart = charts.found.get(release.name);
    if (!chart) return [];
    const open = withKnownOutputs(finalValues(release, apiHost, certificates), release, outputs);
    const values = withSecrets(open, release, ({ variable }) => session.world.variable(variable) || null);
    const secretPaths = [...(release.secrets ?? []), ...sensitiveIn(release, outputs)].map(({ path }) => path);
    const unknownPaths = (release.outputs ?? []).flatMap(({ path, output }) =>
      isUnknown(outputs, output) ? [path] : [],
    );
    return [{ ...release, release, chart, values, hasSecrets: secretPaths.length > 0, secretPaths, unknownPaths }];
  });
}
