import type { Namespace, Release } from "../cluster/addons/release.js";
import { LABEL } from "../cluster/names.js";
import { type Files, HEADER } from "./files.js";
import { printYaml } from "./yaml.js";

export interface NamespaceManifest {
  readonly apiVersion: "v1";
  readonly kind: "Namespace";
  readonly metadata: Namespace;
}

export function namespaceManifest({ name, labels, annotations }: Namespace): NamespaceManifest {
  return {
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name, labels: { ...labels, [LABEL.managed]: "true" }, annotations },
  };
}

export function renderAddons(releases: readonly Release[]): Files {
  const files = new Map<string, string>();
  for (const { name, namespace, chart, values, namespaces } of releases) {
    const source =
      chart.kind === "path" ? JSON.stringify(chart.name) : `${chart.repository}/${chart.name} ${chart.version}`;
    files.set(
      `addons/${name}/values.yaml`,
      `${HEADER}\n# Chart ${source}, in the namespace ${namespace}.\n${printYaml(values)}`,
    );
    if (namespaces)
      files.set(`addons/${name}/resources.yaml`, `${HEADER}\n${printYaml(...namespaces.map(namespaceManifest))}`);
  }
  return files;
}
