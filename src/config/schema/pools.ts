import * as z from "zod/mini";
import { closest, quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { idOf, imageId, instanceType, keyName, policyArn, zone } from "./aws.js";
import { chartValues } from "./chart-values.js";
import { disk, POST_BOOT, postBoot } from "./machine.js";
import { dataDisks, guest } from "./talos.js";
import {
  byName,
  filledList,
  flag,
  key,
  option,
  scalar,
  scalarOrMapping,
  text,
  version,
  wholeNumber,
  word,
} from "./values.js";

const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: (typeof EFFECTS)[number];
}

const taint = scalar<Taint>("a taint, written key=value:Effect", { type: "string" }, (spelling) => {
  const [, name, value = "", written = ""] = /^([^=:]+)(?:=([^:]*))?:([^:]*)$/.exec(spelling.trim()) ?? [];
  if (name === undefined) {
    return new Invalid(`${quote(spelling)} is not a taint`, "Write key=value:Effect, such as batch=true:NoSchedule.");
  }
  const effect = EFFECTS.find((candidate) => candidate.toLowerCase() === written.toLowerCase());
  if (effect) return { key: name, value, effect };
  const guess = closest(written, EFFECTS);
  const hint = guess ? `Did you mean ${guess}?` : "Write NoSchedule, PreferNoSchedule or NoExecute.";
  return new Invalid(`${quote(written)} is not a taint effect`, hint);
});

/** Kubernetes supports 5000 nodes in a cluster. */
const nodes = wholeNumber(0, 5000);

const range = z.strictObject({
  min: key(nodes, "The least, and the size at creation."),
  max: key(nodes, "The most."),
});

const instanceTypes = filledList(instanceType);

/** Gives it as text, with no exponent and no needless zero. */
const price = scalar<string, string | number>("a price", { type: ["string", "number"] }, (spelling) =>
  /^\d{0,4}\.?\d{1,6}$/.test(spelling.trim()) && Number(spelling) > 0.001
    ? String(Number(spelling))
    : new Invalid(`${quote(spelling)} is not a price above 0.001`, "Write US dollars an hour, such as 0.08."),
);

const spot = z.strictObject({
  onDemandBase: option(nodes, "So many of the first nodes are on-demand. Default: 0."),
  onDemandPercent: option(wholeNumber(0, 100), "The on-demand share of the others, rounded up. Default: 0."),
  maxPrice: option(price, "The most for one Spot machine, in US dollars an hour. Default: the on-demand price."),
});

const pool = z.strictObject({
  count: option(
    scalarOrMapping(nodes, range),
    "How many nodes. `{min, max}` leaves the live size to an autoscaler that you install. Default: 1.",
  ),
  capacity: option(word("on-demand", "spot"), "How the machines are bought. Default: `on-demand`."),
  spot: option(spot, "For `capacity: spot`: some on-demand nodes, and a price cap."),
  instanceTypes: option(
    instanceTypes,
    "**Required on AWS.** Types of one architecture. On-demand pools try them in this order.",
  ),
  zones: option(
    filledList(zone),
    "Some of `aws.zones`, or Local Zones, or one Wavelength zone. Default: all of `aws.zones`.",
  ),
  manager: option(word("auto-scaling", "spot-fleet"), "What keeps the pool at its size. Default: `auto-scaling`."),
  image: option(
    imageId,
    "An AMI based on Ubuntu or Debian, or for EKS on its AL2023. Default: Ubuntu 24.04, or that AL2023.",
  ),
  disk: option(disk, "The root disk."),
  labels: option(
    z.record(z.string(), text),
    "Node labels. Nodes also get `keelson/pool`, and on AWS `keelson/capacity`.",
  ),
  taints: option(z.array(taint), "Node taints, each `key=value:Effect` or `key:Effect`."),
  publicIp: option(
    flag,
    "Puts the machines in the public subnets, with public or carrier addresses. Default: only in Wavelength and Local Zones.",
  ),
  keyName: option(keyName, "An EC2 key pair, in place of `aws.keyName`."),
  sshKeys: option(z.array(text), "Public SSH keys, in place of `aws.sshKeys`."),
  postBoot: option(postBoot, POST_BOOT),
  policies: option(z.array(policyArn), "The ARNs of more managed policies. The pool then has a role of its own."),
  securityGroups: option(z.array(idOf("sg", "a security group")), "More security groups, from `aws.vpc`."),
  kubelet: option(chartValues, "Fields of the KubeletConfiguration, such as `maxPods`."),
  runtime: option(word("containerd", "cri-o"), "The container runtime. Default: `containerd`."),
  runtimeClasses: option(z.array(word("gvisor")), "More runtimes that pods can ask for by `runtimeClassName`."),
  kubeletVersion: option(version, "Up to three minors behind the control plane. Default: `kubernetes.version`."),
  ...guest,
  dataDisks: option(
    dataDisks,
    "On libvirt: more disks for each machine, by name. The name is the disk's serial number.",
  ),
});

/** A pool's name is also the value of a label. */
export const pools = byName(63, pool);

const awsPool = z.extend(pool, { instanceTypes });
export const awsPools = byName(63, awsPool);

export type PoolSpec = z.output<typeof awsPool>;
