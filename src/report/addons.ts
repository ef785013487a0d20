import { reasonFor } from "../cluster/addons/reasons.js";
import { describeChart, isOwn, valueAt } from "../cluster/addons/release.js";
import type { Cluster } from "../cluster/model.js";
import type { ChartValues, Json } from "../config/schema/chart-values.js";
import type { Spec } from "../config/schema/cluster.js";
import { isMapping } from "../config/tree.js";
import { diffValues } from "../kubernetes/addons/values.js";
import { counted } from "../words.js";
import { type Content, code, lines, prose, type Section, table, tag } from "./html.js";

export interface Explained {
  readonly path: string;
  readonly value: string;
  readonly reason: string | undefined;
}

function leavesOf(value: Json | undefined, path: readonly string[] = []): [readonly string[], Json][] {
  if (!isMapping(value)) return value === undefined ? [] : [[path, value]];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item as Json, [...path, key]));
}

/** `own` is the part of `values` that the user wrote. Those values are masked as they are in a plan. */
export function explainValues(name: string, values: ChartValues, own: ChartValues | undefined): Explained[] {
  const isUsers = (path: readonly string[]): boolean => valueAt(own, path) !== undefined;
  const derived = leavesOf(values).flatMap(([path, value]) => {
    const objects =
      path.join() === "objects" &&
      [value].flat().map((one) => `${valueAt(one, ["kind"])} ${valueAt(one, ["metadata", "name"])}`);
    const shown = objects ? objects.join(", ") : JSON.stringify(value);
    return isUsers(path) ? [] : [{ path: path.join("."), value: shown, reason: reasonFor(name, path.join(".")) }];
  });
  const written = leavesOf(own).length > 0 ? diffValues(undefined, own) : [];
  return [
    ...derived,
    ...written.map(({ path, after = "" }) => ({
      path,
      value: after,
      reason: "You set this value in the cluster file.",
    })),
  ];
}

/** Describes each Helm release and EKS add-on, with its source and its values. */
export function explainAddons(
  { releases, eks }: Cluster,
  spec: Spec,
): { name: string; source: string; values: Explained[] }[] {
  const written: Record<string, ChartValues | undefined> = {
    cilium: spec.cilium?.values,
    "linkerd-control-plane": typeof spec.linkerd === "object" ? spec.linkerd.values : undefined,
  };
  return [
    ...(eks?.addons ?? []).map(({ name, version, values }) => {
      return {
        name,
        source: `EKS add-on ${version ?? ""}`,
        values: explainValues(name, values, spec.eks?.addons?.[name]?.values),
      };
    }),
    ...releases.map((release) => {
      const { name, chart, namespace, values, secrets = [] } = release;
      const hidden = secrets.map(({ key, variable }) => ({
        path: key,
        value: "(secret)",
        reason: `Read from the environment variable \`${variable}\`.`,
      }));
      const shown = explainValues(name, values, isOwn(release) ? written[name] : values);
      return { name, source: `${describeChart(chart)}, in ${namespace}`, values: [...shown, ...hidden] };
    }),
  ];
}

export function addons(cluster: Cluster, spec: Spec): Section {
  const all = explainAddons(cluster, spec).map(({ name, source, values }): Content => {
    const rows = [...new Set(values.map(({ reason }) => reason))].map((reason) => [
      lines(values.filter((one) => one.reason === reason).map(({ path, value }) => code(`${path}: ${value}`))),
      prose(reason ?? ""),
    ]);
    return [tag("h3", {}, name, tag("small", {}, ` ${source}`)), rows.length > 0 && table(["Value", "Reason"], rows)];
  });
  const manifests = cluster.manifests.map(({ name, objects }) =>
    tag("h3", {}, name, tag("small", {}, ` a manifest of ${counted(objects.length, "object")}`)),
  );
  return { id: "add-ons", title: "Add-ons", content: [all, manifests] };
}
