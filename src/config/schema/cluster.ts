import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { DISTRIBUTIONS } from "./applicable.js";
import { aws } from "./aws.js";
import { backups } from "./backups.js";
import { charts, manifests } from "./charts.js";
import { cilium } from "./cilium.js";
import { controlPlane } from "./control-plane.js";
import { edges } from "./edges.js";
import { eks } from "./eks.js";
import { linkerd } from "./linkerd.js";
import { allowCidrs, api, network } from "./network.js";
import { kubeadm } from "./patches.js";
import { awsPools, pools } from "./pools.js";
import { state } from "./state.js";
import { libvirt, talos } from "./talos.js";
import { dnsLabel, flag, key, option, scalar, text, version, word } from "./values.js";

const formatVersion = scalar<1, 1>("1", { type: "integer", enum: [1] }, (spelling) =>
  Number(spelling) === 1
    ? 1
    : new Invalid(
        `This Keelson reads format version 1, not ${quote(spelling)}`,
        "Write `version: 1`, or use a newer Keelson. The Kubernetes version goes in kubernetes.version.",
      ),
);

const kubernetes = z.strictObject({
  distribution: key(word(...DISTRIBUTIONS), "What forms the cluster."),
  version: option(version, "A minor or a patch. A minor means the newest patch that Keelson knows. Default: `1.34`."),
});

/** The keys of every distribution. `applicable.ts` says which belong to which. */
export const clusterSchema = z.strictObject({
  $schema: option(text, "For editors: where the output of `keelson schema` is saved."),
  version: key(formatVersion, "The file's format version."),
  name: key(dnsLabel(40), "A DNS label of up to 40 characters. Every other name derives from it."),
  kubernetes: key(kubernetes, "Which Kubernetes."),
  aws: option(aws, "**Required for kubeadm and EKS.** Where they run."),
  eks: option(eks, "Access, pods' roles, add-ons and logs."),
  kubeadm: option(kubeadm, "Changes to what Keelson gives kubeadm."),
  libvirt: option(libvirt, "Where Talos runs."),
  talos: option(talos, "The nodes' operating system."),
  api: option(api, "**Required on AWS.** The Kubernetes API's endpoint."),
  network: option(network, "Address ranges. They may not overlap."),
  controlPlane: option(controlPlane, "The machines that run the API and etcd."),
  pools: option(pools, "Groups of worker nodes, by name."),
  edges: option(edges, "HAProxy machines that serve Services of `type: LoadBalancer`, by name."),
  cilium: option(cilium, "The pod network. It is always installed."),
  linkerd: option(linkerd, "The service mesh. Settings turn it on. Default: false."),
  storage: option(flag, "On AWS: installs the EBS driver and an encrypted default StorageClass. Default: false."),
  charts: option(charts, "Your own Helm releases, by name."),
  manifests: option(manifests, "Your own plain objects, by a name of your choice."),
  backups: option(backups, "On kubeadm: the scheduled backups of etcd."),
  state: option(state, "Where the state is kept. Default: `.keelson/` beside the file."),
  allow: option(z.array(text), "Ids of rules to turn into warnings. Only rules that rest on a dated table allow it."),
});

/** The same keys, with those required that AWS needs. */
export const awsSchema = z.extend(clusterSchema, {
  aws,
  api: z.extend(api, { allowCidrs }),
  pools: z.optional(awsPools),
});

/** A cluster file as it is written in TypeScript. */
export type ClusterFile = z.input<typeof clusterSchema>;

/** A cluster file once it is parsed. It has no defaults filled in. */
export type Spec = z.output<typeof clusterSchema>;

export type AwsSpec = z.output<typeof awsSchema>;

/** The loader has parsed such a file with `awsSchema`. */
export function isOnAws(spec: Spec): spec is AwsSpec {
  return spec.kubernetes.distribution !== "talos";
}

/** Gives a TypeScript cluster file its types. */
export function defineCluster(cluster: ClusterFile): ClusterFile {
  return cluster;
}
