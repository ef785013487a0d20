import { CILIUM, isNewerLinkerd, LINKERD, lineOf } from "../catalog/charts.js";
import { NEWEST_PATCH, OLDEST_MINOR } from "../catalog/kubernetes.js";
import { LINKERD_NAMESPACE, linkerdSettings } from "../cluster/addons/linkerd.js";
import { regionalAffinity } from "../cluster/addons/placement.js";
import { named, OPTIONAL_RELEASE, OWN_RELEASES, RELEASE, valueAt } from "../cluster/addons/release.js";
import { UPGRADE_PATH_RULE, upgradeFault } from "../cluster/addons/upgrade-path.js";
import { type Cluster, untaintedWorkers } from "../cluster/model.js";
import { formatPath } from "../config/diagnostic.js";
import { isPath } from "../config/schema/charts.js";
import { counted, listOf, mayBeSecret } from "../words.js";
import { type CommonRule, itemsAt } from "./rule.js";

/** The optional add-ons whose pods tolerate no taint. */
const ON_WORKERS: readonly string[] = [
  OPTIONAL_RELEASE.loadBalancers,
  OPTIONAL_RELEASE.certificates,
  OPTIONAL_RELEASE.dns,
];
const HEARTBEAT = ["linkerd", "heartbeat"];
const UNITS: Readonly<Record<string, number>> = { m: 1e-3, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };

const amountOf = (quantity: string): number =>
  Number.parseFloat(quantity) * (UNITS[quantity.replace(/[\d.]/g, "")] ?? 1);

/** A minor that the catalog has would have been replaced by its chart's version. */
const isOlderLinkerd = (version: string): boolean => /^2\.\d+$/.test(version) && !isNewerLinkerd(version);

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
      "Keelson's chart values are tested with certain versions of Cilium and Linkerd, and each of those projects tests its releases with certain versions of Kubernetes. Other combinations may work, but are untested.",
    *find({ cluster }) {
      for (const { product, path, version } of versioned(cluster)) {
        const { title, lines, tested } = product;
        const line = lineOf(product, version) ?? "";
        const { oldest = 0, newest = Number.POSITIVE_INFINITY } = lines.get(line)?.kubernetes ?? {};
        if (!tested.includes(line)) {
          const hint = `Try it with \`keelson rehearse\`, or use a tested version: ${listOf(tested, "or")}.`;
          if (!isOlderLinkerd(version)) yield { path, message: `Keelson is not tested with ${title} ${version}`, hint };
        } else if (cluster.version.minor < oldest || cluster.version.minor > newest) {
          const fitting = [...lines].filter(
            ([, { kubernetes }]) =>
              kubernetes.oldest <= cluster.version.minor && cluster.version.minor <= kubernetes.newest,
          );
          // Another rule reports an unsupported or unknown version of Kubernetes.
          if (cluster.version.minor < OLDEST_MINOR || !NEWEST_PATCH.has(cluster.version.minor)) continue;
          yield {
            path,
            message: `${title} ${line} is tested with Kubernetes 1.${oldest} to 1.${newest}, not ${cluster.version.series}`,
            hint:
              fitting.length > 0
                ? `Use ${title} ${fitting.at(-1)?.[0]}.`
                : "Read the release notes of that version, and try it with `keelson rehearse`.",
            reads: [["kubernetes", "version"]],
          };
        }
      }
    },
  },
  {
    id: "linkerd/version",
    severity: "error",
    explanation:
      "Linkerd's open-source charts are numbered by date. Keelson maps a minor version to a chart with a table, and this version is older than the table.",
    *find({ cluster }) {
      for (const { product, path, version } of versioned(cluster)) {
        if (product !== LINKERD || !isOlderLinkerd(version)) continue;
        const hint = `Write ${listOf([...LINKERD.lines.keys()], "or")}, or the edge release that linkerd.io/releases lists for this version.`;
        yield { path, message: `Keelson does not know which chart is Linkerd ${version}`, hint };
      }
    },
  },
  {
    id: UPGRADE_PATH_RULE,
    severity: "error",
    allowable: true,
    explanation:
      "Cilium and Linkerd are upgraded one minor version at a time, and are not downgraded. `check` compares the cluster file with the lock file, and `plan` also compares it with the releases that are deployed.",
    *find({ cluster }) {
      for (const { name, path, chart } of cluster.releases) {
        const fault = chart.kind === "remote" && chart.replaces && upgradeFault(name, chart.replaces, chart.version);
        if (!fault || path[0] === "charts") continue;
        const hint = `${fault.hint} If the cluster is down, delete the lock file instead.`;
        yield { path: [...path, "version"], message: fault.message, hint };
      }
    },
  },
  {
    id: "addon/no-node",
    severity: "error",
    explanation:
      "Linkerd and Hubble Relay need a node without taints, and Linkerd with `ha` needs three. `up` waits for both before it installs your charts, so an autoscaler from those charts cannot supply the nodes. The pods of `loadBalancers`, `certificates` and `dns` need such a node too, which `autoscaler` can add.",
    *find({ spec, cluster: { controlPlane, pools, releases } }) {
      const own = controlPlane?.schedulable ? controlPlane.members.length : 0;
      const nodes = own + untaintedWorkers(pools);
      const [mesh, cilium] = [RELEASE.linkerd, RELEASE.cilium].map((name) => named(releases, name)?.values);
      const relay = valueAt(cilium, ["hubble", "relay"]);
      const spread = valueAt(mesh, ["enablePodAntiAffinity"]) ? Number(valueAt(mesh, ["controllerReplicas"]) ?? 1) : 1;
      const growsNode = spec.autoscaler && untaintedWorkers(pools.map((pool) => ({ ...pool, min: pool.max }))) > 0;
      const needs = [
        { who: "Linkerd", path: spread > 1 ? ["linkerd", "ha"] : ["linkerd"], values: mesh, count: mesh ? spread : 0 },
        {
          who: "Hubble Relay",
          path: ["cilium", "hubble"],
          values: relay,
          count: Number(valueAt(relay, ["enabled"]) === true),
        },
        ...releases
          .filter(({ name, own }) => own && ON_WORKERS.includes(name) && !growsNode)
          .map(({ name, path, values }) => ({ who: name, path, values, count: 1 })),
      ];
      for (const { who, path, values, count } of needs) {
        // `eks/regional-pool` reports an EKS cluster that has no such node.
        if (nodes >= count || valueAt(values, ["tolerations"]) || (!controlPlane && nodes === 0)) continue;
        const message = `${who} needs ${counted(count, "node")} without taints${regionalAffinity(pools) ? " in the Region" : ""}, and the cluster starts with ${nodes}`;
        yield {
          path,
          message,
          hint: "Raise a pool's count or minimum, or add tolerations in the add-on's `values`.",
          reads: [["pools"], ["controlPlane"]],
        };
      }
    },
  },
  {
    id: "linkerd/namespace",
    severity: "error",
    explanation:
      "Linkerd does not inject its proxy into its own namespace, or into kube-system and cert-manager, because it may depend on the pods there.",
    *find({ spec }) {
      for (const [path, name] of itemsAt(["linkerd", "namespaces"], linkerdSettings(spec)?.namespaces)) {
        if (![LINKERD_NAMESPACE, "kube-system", "cert-manager"].includes(name)) continue;
        yield {
          path,
          message: `The namespace ${name} cannot be meshed`,
          hint: "Remove the namespace from linkerd.namespaces.",
        };
      }
    },
  },
  {
    id: "linkerd/heartbeat-off",
    severity: "warning",
    explanation: "Linkerd's heartbeat sends usage data to a third party, so it runs only with `enabled: true`.",
    *find({ spec }) {
      const heartbeat = linkerdSettings(spec)?.heartbeat ?? {};
      if (heartbeat.enabled !== undefined || Object.keys(heartbeat).length === 0) return;
      const hint = "Add `enabled: true` to run the heartbeat, or `enabled: false` to keep the settings for later.";
      yield {
        path: HEARTBEAT,
        message: "The heartbeat is disabled, so its settings have no effect",
        hint,
        reads: [HEARTBEAT],
      };
    },
  },
  {
    id: "linkerd/heartbeat-resources",
    severity: "error",
    explanation: "The API server rejects a container whose resource request is above its limit.",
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
          hint: "Set both `requests` and `limits`, with the limit at or above the request.",
          reads: [path],
        };
      }
    },
  },
  {
    id: "cilium/hubble-ui",
    severity: "error",
    explanation: "Hubble UI reads network flows from Hubble Relay, so it cannot run without the relay.",
    *find({ spec }) {
      const { relay, ui } = spec.cilium?.hubble ?? {};
      if (ui && relay === false)
        yield {
          path: ["cilium", "hubble", "relay"],
          message: "Hubble UI needs Hubble Relay, which is disabled",
          hint: "Remove `relay: false`, or disable `ui`.",
        };
    },
  },
  {
    id: "chart/source",
    severity: "error",
    explanation:
      "`chart` is a name together with a `repository`, an `oci://` reference, or a local path. The first two forms need an exact `version`, which Keelson pins. A local chart takes its version from its Chart.yaml.",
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
              "A local chart takes its version from its Chart.yaml",
              "Remove `version`, or add `repository`.",
            );
          continue;
        }
        if (repository ? !/^\w[\w.-]*$/.test(chart) : !/^oci:\/\/[\w.:-]+(\/[\w.-]+)+$/.test(chart)) {
          const hint = repository
            ? "With `repository`, write only the chart's name."
            : "Write oci://host/path/name without a tag, or write the chart's name and add `repository`.";
          yield fault("chart", "This is not a valid chart name or reference", hint);
        }
        if (!version)
          yield fault("version", "The chart needs a version", "Add `version` with an exact version, such as 1.2.3.");
        if (repository && mayBeSecret(repository)) {
          yield fault(
            "repository",
            "This URL contains a password, which would be written to the lock file",
            "Publish the chart to an OCI registry, and sign in with `helm registry login`.",
          );
        }
      }
    },
  },
  {
    id: "chart/reserved-name",
    severity: "error",
    explanation:
      "Keelson installs Helm releases with these names itself, and a second copy would conflict with the first. The name of an optional add-on, such as cert-manager, is free for as long as that add-on is off.",
    *find({ spec, cluster }) {
      for (const { name, namespace, path } of cluster.releases.filter(({ own, name }) => own && spec.charts?.[name])) {
        const key = formatPath(path);
        const chartsNamespace = spec.charts?.[name]?.namespace ?? "default";
        const effect =
          chartsNamespace === namespace
            ? "`up` then upgrades the release in place"
            : `\`up\` then replaces the release in ${chartsNamespace} with one in ${namespace}`;
        yield {
          path: ["charts", name],
          message: `${key} installs a release named ${name} as well`,
          hint: `Remove the chart, and ${effect}. To keep your own chart instead, turn ${key} off.`,
          reads: [path],
        };
      }
      for (const name of OWN_RELEASES.filter((name) => spec.charts?.[name])) {
        const hint =
          "Remove the chart, and configure the add-on under `cilium` or `linkerd`. If this is a different chart, rename it.";
        yield {
          path: ["charts", name],
          message: `The release name ${name} is reserved for Keelson's own add-on`,
          hint,
        };
      }
    },
  },
];
