/** The settings that break what `metrics` wires together. */
import { OPTIONAL_RELEASE, type Release } from "../../cluster/addons/release.js";
import { FIRST_CHART_WITH_TLS } from "../../cluster/addons/serving/metrics.js";
import type { Cluster } from "../../cluster/model.js";
import type { ContentRule } from "../content.js";
import { kubeletSettings } from "../kubeadm/kubelet-settings.js";
import { setting } from "../offer/providers.js";
import type { Finding } from "../rule.js";

const KUBELET_PORT = 10_250;
const UNVERIFIED = /^--(kubelet-insecure-tls|deprecated-kubelet-completely-insecure)(=(1|t|true))?$/i;

const releaseOf = ({ releases }: Cluster): Release | undefined =>
  releases.find(({ own, name }) => own && name === OPTIONAL_RELEASE.metrics);

const at = (dotted: string) => ({ path: ["metrics", "values", ...dotted.split(".")] });

function* brokenValues(release: Release): Generator<Finding> {
  const type = setting(release, "tls.type") ?? "metrics-server";
  const skips = setting(release, "apiService.insecureSkipTLSVerify") !== false;
  if (type === "helm" && skips)
    yield {
      ...at("apiService.insecureSkipTLSVerify"),
      message: "The API server refuses an APIService that has a CA and also skips verification",
      hint: "Remove the value.",
    };
  if (type !== "helm" && !(type === "metrics-server" && skips))
    yield {
      ...at("tls.type"),
      message:
        type === "metrics-server"
          ? "The API server cannot verify a certificate that metrics-server makes for itself"
          : "metrics-server is installed before anything that could provide this certificate",
      hint: "Remove the value, so that the chart makes the certificate.",
    };
  for (const key of ["nameOverride", "fullnameOverride"])
    if ((setting(release, key) || release.name) !== release.name)
      yield {
        ...at(key),
        message: "Under another name, `status` would not see when metrics-server's certificate expires",
        hint: "Remove the value.",
      };
  if (setting(release, "apiService.create") === false)
    yield {
      ...at("apiService.create"),
      message: "Without its APIService, nothing can read metrics-server",
      hint: "Remove the value.",
    };
  if (
    setting(release, "hostNetwork.enabled") &&
    Number(setting(release, "containerPort") ?? KUBELET_PORT) === KUBELET_PORT
  )
    yield {
      ...at("hostNetwork.enabled"),
      message: `On the host's network, metrics-server would listen on the kubelet's port, ${KUBELET_PORT}`,
      hint: "Remove the value, because the API server can reach pods. Otherwise set `containerPort` to a free port.",
    };
}

export const metricsValueRules: readonly ContentRule[] = [
  {
    id: "metrics/settings",
    severity: "error",
    explanation:
      "With `metrics`, the API server verifies metrics-server, which verifies every kubelet. Some chart versions, values and kubelet settings break one of those connections, and EKS's add-on would be a second copy.",
    *find(subject) {
      const { cluster } = subject;
      const release = releaseOf(cluster);
      if (!release) return;
      yield* brokenValues(release);
      const version = "version" in release.chart ? release.chart.version : "";
      if (version.localeCompare(FIRST_CHART_WITH_TLS, "en", { numeric: true }) < 0)
        yield {
          path: ["metrics", "version"],
          message: `The chart ${version} cannot give metrics-server a certificate that the API server verifies`,
          hint: `Use ${FIRST_CHART_WITH_TLS} or later.`,
        };
      if (cluster.eks) {
        if (cluster.eks.addons.some(({ name }) => name === release.name))
          yield {
            path: ["eks", "addons", release.name],
            message: "`metrics` installs metrics-server too, and a cluster can have only one",
            hint: "Remove the add-on, and `up` replaces it with the chart. To keep the add-on, turn `metrics` off.",
            reads: [["metrics"]],
          };
        return;
      }
      const unsigned = kubeletSettings(subject).filter(
        ({ merged }) => !merged.serverTLSBootstrap && !merged.tlsCertFile,
      );
      const places = unsigned.flatMap(({ placeOf }) => placeOf("serverTLSBootstrap") ?? []);
      for (const place of new Map(places.map((one) => [JSON.stringify(one), one])).values())
        yield {
          ...place,
          message: "The kubelet would sign its own serving certificate, which metrics-server refuses",
          hint: "Remove the setting, because `metrics` turns it on.",
        };
    },
  },
  {
    id: "metrics/insecure-tls",
    severity: "warning",
    explanation:
      "metrics-server sends its token to each kubelet, and HorizontalPodAutoscalers act on what it answers. With `metrics`, both connections have certificates that can be verified.",
    *find({ cluster }) {
      const release = releaseOf(cluster);
      if (!release) return;
      for (const key of ["args", "defaultArgs"])
        for (const [index, flag] of [setting(release, key)].flat().entries())
          if (UNVERIFIED.test(String(flag)))
            yield {
              path: ["metrics", "values", key, index],
              message: `With ${flag}, metrics-server does not verify the kubelets`,
              hint: "Remove the flag. The cluster's CA signs every kubelet's certificate.",
            };
      const makesItsOwn = (setting(release, "tls.type") ?? "metrics-server") === "metrics-server";
      if (makesItsOwn && setting(release, "apiService.insecureSkipTLSVerify") !== false)
        yield {
          ...at("apiService.insecureSkipTLSVerify"),
          message: "The API server does not verify metrics-server",
          hint: "Remove this value and `tls.type`.",
        };
    },
  },
];
