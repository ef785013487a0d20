import { EKS_PUBLIC_RANGES, EKS_SERVICE_PREFIX, EKS_SERVICE_RANGES } from "../catalog/eks.js";
import { kindOf } from "../catalog/outlying-zones.js";
import { untaintedWorkers } from "../cluster/model.js";
import { Cidr } from "../config/cidr.js";
import { listOf } from "../words.js";
import { isPrivate } from "./network.js";
import { itemsAt, type Rule } from "./rule.js";

export const eksRules: readonly Rule[] = [
  {
    id: "eks/zones",
    severity: "error",
    explanation:
      "EKS runs its control plane in at least two availability zones. Wavelength and Local Zones do not count.",
    *find({ cluster, spec: { aws } }) {
      const ordinary = new Set(aws.zones.filter((zone) => kindOf(zone) === "availability"));
      if (!cluster.eks || ordinary.size >= 2 || aws.zones.length === 0) return;
      yield {
        path: ["aws", "zones"],
        message: `EKS needs two ordinary availability zones, and this has ${ordinary.size}`,
        hint: `List two or more, such as [${aws.region}a, ${aws.region}b].`,
        reads: [["aws", "zones"]],
      };
    },
  },
  {
    id: "eks/services",
    severity: "error",
    explanation: "EKS takes a /12 to a /24 from the private ranges of RFC 1918 for Services, and no other.",
    *find({ cluster: { eks, network } }) {
      const { services } = network;
      const { shortest, longest } = EKS_SERVICE_PREFIX;
      const within = EKS_SERVICE_RANGES.some((range) => Cidr.of(range).contains(services));
      if (!eks || (within && services.prefix >= shortest && services.prefix <= longest)) return;
      yield {
        path: ["network", "services"],
        message: `EKS needs a private range of /${shortest} to /${longest} for Services, and ${services} is not one`,
        hint: `Use part of ${listOf(EKS_SERVICE_RANGES, "or")}, such as 172.20.0.0/16.`,
      };
    },
  },
  {
    id: "eks/regional-pool",
    severity: "error",
    explanation:
      "CoreDNS, webhooks and Cilium's operator stay on nodes in the Region, and tolerate no taint of yours. Without the operator no node gets addresses for its pods.",
    *find({ cluster: { eks, pools } }) {
      if (!eks || untaintedWorkers(pools) > 0) return;
      yield {
        path: ["pools"],
        message: "DNS and webhooks need a pool in an ordinary zone, with a node that has no taint",
        hint: "Add a pool without `zones` and `taints`, with a count or minimum of at least 1.",
        reads: [["pools"]],
      };
    },
  },
  {
    id: "eks/public-ranges",
    severity: "error",
    explanation: "EKS's public endpoint takes at most 40 ranges, and refuses private ones.",
    *find({ cluster: { eks, api }, spec }) {
      if (!eks || !api.public) return;
      const reads = [["api", "public"]];
      for (const [path, range] of itemsAt(["api", "allowCidrs"], spec.api.allowCidrs)) {
        if (!isPrivate(range)) continue;
        const hint = "Remove it, or set `public: false` if you have a route into the VPC.";
        yield { path, message: `EKS's public endpoint refuses the private range ${range}`, hint, reads };
      }
      if (api.allowCidrs.length <= EKS_PUBLIC_RANGES) return;
      const message = `EKS's public endpoint takes ${EKS_PUBLIC_RANGES} ranges, and this has ${api.allowCidrs.length}`;
      yield { path: ["api", "allowCidrs"], message, hint: "Merge some.", reads };
    },
  },
  {
    id: "eks/addon",
    severity: "error",
    explanation: "Cilium is the pod network and the Service proxy. EKS's add-ons for those would fight with it.",
    *find({ spec }) {
      for (const name of ["vpc-cni", "kube-proxy"].filter((one) => spec.eks?.addons?.[one]))
        yield { path: ["eks", "addons", name], message: `Cilium takes the place of ${name}`, hint: "Remove it." };
    },
  },
  {
    id: "eks/patch",
    severity: "warning",
    explanation: "EKS takes a minor, and chooses and updates the patch itself.",
    *find({ cluster: { eks }, spec: { kubernetes } }) {
      if (!eks || kubernetes.version?.patch === undefined) return;
      const message = `EKS chooses the patch, so the cluster may not get ${kubernetes.version}`;
      yield { path: ["kubernetes", "version"], message, hint: `Write "${kubernetes.version.series}".` };
    },
  },
];
