import { type AwsCluster, machinesOf } from "../cluster/model.js";
import { listOf } from "../words.js";
import { buildOf, versionsOf } from "./labs/nodes/image/image.js";

export const EMULATOR =
  "AWS is moto, an emulator. It judges neither IAM policies, quotas nor capacity, and it is given the zones, images, keys, bucket, policies, add-ons and VPC that the file names.";

export const NO_BOOT =
  "No machine boots, so no user data runs and no node joins. Charts are installed without their hooks, and no pod starts.";

export const LOOPBACK_API =
  "The control plane is a real etcd and kube-apiserver 1.34 on loopback, with certificates that kubeadm made from the cluster's configuration.";

export const EKS_API =
  "EKS's control plane is a real etcd and kube-apiserver 1.34 on loopback. The emulator maps a token to its access entry, without checking the signature, and only records EKS's add-ons.";

export function edgeStandIns({ edges }: AwsCluster): string[] {
  const enterprise = edges.some(({ edition }) => edition === "enterprise");
  return [
    "Each edge machine is a set of namespaces with this computer's HAProxy, keepalived and nftables and the real agent. Its user data does not run, and SSM and systemd are stood in for.",
    "The edges' backends are small servers behind made-up EndpointSlices and Nodes. Outages leave out AWS's own time to move the address.",
    ...(enterprise ? ["The community edition serves for HAProxy Enterprise."] : []),
  ];
}

/** What differs from AWS when the machines boot. */
export function labStandIns(cluster: AwsCluster, cgroupVersion: number | undefined): string[] {
  const own = process.arch === "x64" ? "amd64" : process.arch;
  const foreign = machinesOf(cluster).some(({ image }) => image.architecture !== own);
  const substitutes = versionsOf(cluster).flatMap((version) =>
    String(buildOf(version)) === String(version) ? [] : [`${buildOf(version)} for ${version}`],
  );
  return [
    `Each machine is a systemd-nspawn container on this kernel (cgroup v${cgroupVersion}), with Debian 13${foreign ? ` for ${own}` : ""} in place of its AMI. cloud-init takes the user data from NoCloud.`,
    "The lab plays instance metadata, DNS and the API's load balancers. It enforces no security group.",
    "The package repositories and the registry are the lab's, filled from Debian and conda-forge. etcd is 3.5, and CoreDNS is 1.8.",
    ...(substitutes.length > 0 ? [`conda-forge lacks some patches, so Kubernetes is ${listOf(substitutes)}.`] : []),
    ...(cluster.pools.some(({ gvisor }) => gvisor)
      ? ["gVisor is Debian's build, which lacks the shim for containerd. It is installed, and no pod runs in it."]
      : []),
    ...(cluster.edges.length > 0
      ? [
          "The edges' image has Debian's Node.js, and commands reach them without SSM. Their outages include up to a second in which the lab moves the address.",
        ]
      : []),
    "Cilium is routes, the ptp plugin and kube-proxy.",
    "The cloud controller is the lab, which initialises each Node and deletes those of ended instances.",
    "Charts are installed without their hooks, and their pods find no image. Only `busybox` can be pulled.",
  ];
}

export const NO_TALOS = "The sandbox boots no Talos node";

export function talosStandIns(withGuests: boolean): string[] {
  return [
    "No Talos node has been booted. A stand-in answers for each, after the real talosctl has accepted the command and its flags.",
    withGuests
      ? "The host is a private libvirtd, whose emulated guests start from a blank image unless talos.imageFile names one. Its memory, disk and routes are not judged: `check --online` asks the real host."
      : "There is no libvirtd, so no network, volume or domain is made.",
    "The control plane is a real etcd and kube-apiserver 1.34 on loopback, with the CA, the Pod Security settings and the inline manifests of the first node's configuration.",
    "Charts are installed without their hooks, and no pod starts. The CRDs of the address pools, which Cilium's operator would make, have no schema.",
  ];
}
