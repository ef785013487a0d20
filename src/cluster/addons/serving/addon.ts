import type { ChartValues } from "../../../config/schema/chart-values.js";
import { isMapping } from "../../../config/tree.js";
import type { AwsCluster } from "../../model.js";
import type { Arns, Policy } from "../../policies.js";
import type { AddonContext } from "../context.js";
import { outputsIn } from "../output-values.js";
import { pinnedVersion, remoteChart } from "../pins.js";
import { mergeValues, type OutputValue, type Release, valueAt } from "../release.js";

/** An add-on that the cluster file can ask for: its releases, its rights, and the reasons for its values. */
export interface Addon {
  /** The releases in the order of installation, or none if the cluster does not have the add-on. */
  releases(context: AddonContext): Release[];
  /** The permissions of the `role` that one of the releases names. */
  readonly rights?: {
    readonly role: NonNullable<Release["role"]>["name"];
    policy<Resource>(cluster: AwsCluster, arns: Arns<Resource>): Policy<Resource>;
  };
  /** The reason for each value that Keelson sets, by release, and then by a prefix of the value's path. */
  readonly reasons: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

/** What the cluster file says of an add-on that is on. */
export type Written = true | { readonly version?: string; readonly values?: ChartValues };

/** A release of the upstream chart of the same name, with the user's values merged over Keelson's. */
export function upstreamRelease(
  { lock, refresh }: AddonContext,
  known: { readonly repository: string; readonly version: string },
  written: Written,
  release: Omit<Release, "chart" | "stage">,
): Release {
  const { name } = release;
  const { version: given, values } = written === true ? {} : written;
  const version = given ?? ((!refresh && pinnedVersion(lock, name)) || known.version);
  // Where the user sets a value, or replaces a list or a mapping around it, the user's value stays.
  const isReplaced = ({ path }: OutputValue): boolean =>
    path.some((_, index) => {
      const value = valueAt(values, path.slice(0, index + 1));
      return value !== undefined && (index === path.length - 1 || !isMapping(value));
    });
  const outputs = [...(release.outputs ?? []), ...outputsIn(release.values)].filter((one) => !isReplaced(one));
  return {
    ...release,
    outputs,
    own: true,
    stage: "workloads",
    chart: remoteChart(lock, name, known.repository, name, version),
    values: mergeValues(mergeValues({}, release.values), values),
    overridden: values !== undefined,
  };
}
