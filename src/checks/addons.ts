import { CILIUM, LINKERD, lineOf } from "../catalog/charts.js";
import { NEWEST_PATCH, OLDEST_MINOR } from "../catalog/kubernetes.js";
import { LINKERD_NAMESPACE, linkerdSettings } from "../cluster/addons/linkerd.js";
import { regionalAffinity } from "../cluster/addons/placement.js";
import { named, OWN_RELEASES, RELEASE, valueAt } from "../cluster/addons/release.js";
import { type Cluster, untaintedWorkers } from "../cluster/model.js";
import { isPath } from "../config/schema/charts.js";
import { counted, listOf, mayBeSecret } from "../words.js";
import { type CommonRule, itemsAt } from "./rule.js";

const HEARTBEAT = ["linkerd", "heartbeat"];
const UNITS: Readonly<Record<string, number>> = { m: 1e-3, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

const amountOf = (quantity: string): number =>
  Number.parseFloat(quantity) * (UNITS[quantity.replace(/[\d.]/g, "")] ?? 1);

function* versioned({ releases }: Cluster) {
  for (const { name, path, chart } of releases) {
    const product = path[0] === "charts" ? undefined : { [RELEASE.cilium]: CILIUM, [RELEASE.linkerd]: LINKERD }[name];
    if (product && chart.kind === "remote") yield { product, path: [...path, "version"], version: chart.version };
  }
}

export const addonRules: readonly CommonRule[] = [
  {
    id: "addon/untested-version",
    severity: "warning",
    explanation:
      "Keelson's values are tested with some versions of Cilium and Linkerd, and their makers test each with some versions of Kubernetes. Others may well work.",
    *find({ cluster }) {
      for (const { product, path, version } of versioned(cluster)) {
        const { title, lines } = product;
        const line = lineOf(product, version);
        const [oldest, newest] = lines.get(line ?? "")?.kubernetes ?? [];
        if (oldest === undefined || newest === undefined) {
          const hint = `It is tested with ${listOf([...lines.keys()])}.`;
          if (!/^2\.\d+$/.test(version))
            yield { path, message: `Keelson is not tested with ${title} ${version}`, hint };
        } else if (cluster.version.minor < oldest || cluster.version.minor > newest) {
          const fitting = [...lines].filter(
            ([, { kubernetes }]) => kubernetes[0] <= cluster.version.minor && cluster.version.minor <= kubernetes[1],
          );
          // Such a version of Kubernetes has a diagnostic of its own.
          if (cluster.version.minor < OLDEST_MINOR || !NEWEST_PATCH.has(cluster.version.minor)) continue;
          yield {
            path,
            message: `${title} ${line} is tested with Kubernetes 1.${oldest} to 1.${newest}, not ${cluster.version.series}`,
            hint:
              fitting.length > 0 ? `Use ${title} ${fitting.at(-1)?.[0]}.` : "Rehearse it, and read its release notes.",
            reads: [["kubernetes", "version"]],
          };
        }
      }
    },
  },
  {
    id: "linkerd/version",
    severity: "error",
    explanation: "Linkerd's open-source charts are numbered by date, and only a table says which is which minor.",
    *find({ cluster }) {
      for (const { product, path, version } of versioned(cluster)) {
        if (product !== LINKERD || !/^2\.\d+$/.test(version)) continue;
        const hint = `Write ${listOf([...LINKERD.lines.keys()], "or")}, or the edge release that linkerd.io/releases gives for it.`;
        yield { path, message: `Keelson does not know which chart is Linkerd ${version}`, hint };
      }
    },
  },
  {
    id: "addon/no-node",
    severity: "error",
    explanation:
      "Linkerd and Hubble's relay need a node without taints, and with `ha` Linkerd needs three. `up` waits for them before it installs your charts, so an autoscaler cannot supply those nodes.",
    *find({ cluster: { controlPlane, pools, releases } }) {
      const own = controlPlane?.schedulable ? controlPlane.members.length : 0;
      const nodes = own + untaintedWorkers(pools);
      const [mesh, cilium] = [RELEASE.linkerd, RELEASE.cilium].map((name) => named(releases, name)?.values);
      const relay = valueAt(cilium, ["hubble", "relay"]);
      const spread = valueAt(mesh, ["enablePodAntiAffinity"]) ? Number(valueAt(mesh, ["controllerReplicas"]) ?? 1) : 1;
      const needs = [
        { who: "Linkerd", path: spread > 1 ? ["linkerd", "ha"] : ["linkerd"], values: mesh, count: mesh ? spread : 0 },
        {
          who: "Hubble's relay",
          path: ["cilium", "hubble"],
          values: relay,
          count: Number(valueAt(relay, ["enabled"]) === true),
        },
      ];
      for (const { who, path, values, count } of needs) {
        // EKS without any has a diagnostic of its own.
        if (nodes >= count || valueAt(values, ["tolerations"]) || (!controlPlane && nodes === 0)) continue;
        const message = `${who} needs ${counted(count, "node")} without taints${regionalAffinity(pools) ? " in the Region" : ""}, and the cluster starts with ${nodes}`;
        yield {
          path,
          message,
          hint: "Raise a pool's count or minimum, or give it tolerations in `values`.",
          reads: [["pools"], ["controlPlane"]],
        };
      }
    },
  },
  {
    id: "linkerd/namespace",
    severity: "error",
    explanation: "Linkerd injects nothing into its own namespace, kube-system or cert-manager, on which it may depend.",
    *find({ spec }) {
      for (const [path, name] of itemsAt(["linkerd", "namespaces"], linkerdSettings(spec)?.namespaces)) {
        if (![LINKERD_NAMESPACE, "kube-system", "cert-manager"].includes(name)) continue;
        yield { path, message: `The namespace ${name} cannot be meshed`, hint: "Remove it." };
      }
    },
  },
  {
    id: "linkerd/heartbeat-off",
    severity: "warning",
    explanation: "The heartbeat sends figures to a third party, so it runs only when `enabled` says so.",
    *find({ spec }) {
      const heartbeat = linkerdSettings(spec)?.heartbeat ?? {};
      if (heartbeat.enabled !== undefined || Object.keys(heartbeat).length === 0) return;
      const hint = "Add `enabled: true`, or `enabled: false` to keep them for later.";
      yield {
        path: HEARTBEAT,
        message: "The heartbeat is off, so these settings do nothing",
        hint,
        reads: [HEARTBEAT],
      };
    },
  },
  {
    id: "linkerd/heartbeat-resources",
    severity: "error",
    explanation: "The API server refuses a container that requests more than its limit.",
    *find({ cluster }) {
      const values = named(cluster.releases, RELEASE.linkerd)?.values;
      for (const resource of ["cpu", "memory"]) {
        const [request = "", limit = ""] = ["request", "limit"].map((bound) =>
          String(valueAt(values, ["heartbeatResources", resource, bound])),
        );
        if (!(amountOf(request) > amountOf(limit))) continue;
        const path = [...HEARTBEAT, "resources"];
        yield {
          path,
          message: `The ${resource} request (${request}) is above its limit (${limit})`,
          hint: "Set both.",
          reads: [path],
        };
      }
    },
  },
  {
    id: "cilium/hubble-ui",
    severity: "error",
    explanation: "Hubble's UI gets its flows from the relay.",
    *find({ spec }) {
      const { relay, ui } = spec.cilium?.hubble ?? {};
      if (ui && relay === false)
        yield { path: ["cilium", "hubble", "relay"], message: "The UI needs the relay", hint: "Remove this line." };
    },
  },
  {
    id: "chart/source",
    severity: "error",
    explanation:
      "A chart is a name with a `repository`, an `oci://` reference, or a path. The first two need an exact `version`, by which they are pinned; a path has the version that it holds.",
    *find({ spec }) {
      for (const [name, written] of Object.entries(spec.charts ?? {})) {
        const { repository, chart, version } = written;
        const at = ["charts", name];
        const reads = ["repository", "chart", "version"].map((key) => [...at, key]);
        const fault = (key: string, message: string, hint: string) => ({ path: [...at, key], message, hint, reads });
        if (isPath(written)) {
          if (version)
            yield fault(
              "version",
              "A chart on disk has the version that it holds",
              "Remove `version`, or add `repository`.",
            );
          continue;
        }
        if (repository ? !/^\w[\w.-]*$/.test(chart) : !/^oci:\/\/[\w.:-]+(\/[\w.-]+)+$/.test(chart)) {
          const hint = repository
            ? "Write the chart's name alone."
            : "Write oci://host/path/name with no tag, or a name and its `repository`.";
          yield fault("chart", "This does not name a chart", hint);
        }
        if (!version) yield fault("version", "The chart needs a version", "Add its exact version, such as 1.2.3.");
        if (repository && mayBeSecret(repository)) {
          yield fault(
            "repository",
            "This URL holds a password, and would go into the lock file",
            "Use an OCI registry and `helm registry login`.",
          );
        }
      }
    },
  },
  {
    id: "chart/reserved-name",
    severity: "error",
    explanation: "Keelson installs releases of these names itself, and a second copy would fight with the first.",
    *find({ spec }) {
      for (const name of OWN_RELEASES.filter((name) => spec.charts?.[name])) {
        const hint = "Remove it, and use the keys `cilium` and `linkerd`. If it is another chart, rename it.";
        yield { path: ["charts", name], message: `The release ${name} is Keelson's own`, hint };
      }
    },
  },
];
