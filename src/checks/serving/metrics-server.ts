import { listOf } from "../../words.js";
import type { ContentRule } from "../content.js";
import { kubeletSettings } from "../kubeadm/kubelet-settings.js";
import { at, describe } from "../objects/placed.js";
import { itemsAt } from "../rule.js";
import { pathInValues, publishedNameOf } from "./chart-values.js";
import { usersWorkloads } from "./refusals.js";

/** The flags with which metrics-server accepts a certificate that the cluster's CA has not signed, as JSON has them. */
const TRUSTING =
  /kubelet-insecure-tls(?!=false|":"?false)|kubelet-certificate-authority|deprecated-kubelet-completely-insecure/;

export const metricsServerRule: ContentRule = {
  id: "metrics-server/kubelet-certificates",
  severity: "warning",
  explanation:
    "On kubeadm and Talos, each kubelet signs its own serving certificate unless `metrics` is on. metrics-server refuses those certificates, and so never becomes ready.",
  *find(subject) {
    const places = [
      ...subject.offer.unrendered
        .filter(
          (release) => publishedNameOf(release) === "metrics-server" && !TRUSTING.test(JSON.stringify(release.values)),
        )
        .map((release) => ({ path: pathInValues(release, ["args"]), who: `The chart ${release.name}` })),
      ...usersWorkloads(subject).flatMap(({ placed, template, pod }) =>
        itemsAt([...template, "spec", "containers"], pod.containers)
          .filter(([, { image = "" }]) => /(^|\/)metrics-server(-a[mr]\w+)?(:|@|$)/.test(image))
          .filter(([, { command, args }]) => !TRUSTING.test(JSON.stringify([command, args])))
          .map(([field]) => ({ ...at(placed, ...field, "args"), who: describe(placed) })),
      ),
    ];
    if (places.length === 0 || subject.cluster.eks) return;
    const kubelets = kubeletSettings(subject);
    const selfSigned = kubelets.filter(({ merged }) => merged.serverTLSBootstrap !== true && !merged.tlsCertFile);
    if (selfSigned.length === 0) return;
    const some = selfSigned.length < kubelets.length && ` in ${listOf(selfSigned.map(({ path }) => path.join(".")))}`;
    for (const { who, ...place } of places)
      yield {
        ...place,
        message: `${who} runs metrics-server, which does not trust the kubelets' self-signed certificates${some || ""}`,
        hint: "Remove it and set `metrics: true`, which installs metrics-server and has the cluster's CA sign those certificates. To keep your own, give every kubelet `serverTLSBootstrap: true` and install an approver of their requests.",
      };
  },
};
