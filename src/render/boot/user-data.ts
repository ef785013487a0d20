import { API_PORT } from "../../catalog/kubernetes.js";
import type { BootStep, Cluster, ControlPlane, Pool } from "../../cluster/model.js";
import { BOOT_ANNOTATION, BOOT_FAILED, NOT_FOUNDED, SHARED_KEYS } from "../../cluster/names.js";
import { HEADER } from "../files.js";
import { printEnvironment } from "../shell.js";
import { printYaml } from "../yaml.js";
import {
  CRI_SOCKETS,
  ENCRYPTION_CONFIGURATION,
  GVISOR_RUNTIME_CLASS,
  initConfiguration,
  joinConfiguration,
} from "./kubeadm.js";
import { ENTRY_POINT, REVISIONS } from "./revisions.js";

/** Where a machine's user data is, within the OpenTofu module. */
export function userDataPath(machines: ControlPlane | Pool, member?: number): string {
  return machines.role === "worker" ? `boot/pool-${machines.name}.yaml` : `boot/control-plane-${member}.yaml`;
}

/**
 * The cloud-config of a pool, or of one member of the control plane. Nothing in it is known only at apply, because
 * nodes read the endpoint from SSM. So it needs no templating, and its size is known to `check`.
 */
export function userData(cluster: Cluster, machines: ControlPlane | Pool, member?: number): string {
  const scripts = REVISIONS.get(cluster.bootRevision)?.[machines.role];
  if (!scripts) throw new RangeError(`There is no boot revision ${cluster.bootRevision}`);
  const settings: Record<string, string> = {
    "node.env": printEnvironment(environment(cluster, machines, member)),
    "kubeadm-join.yaml": printYaml(joinConfiguration(machines)),
    ...(member === 1 && {
      "kubeadm-init.yaml": printYaml(...initConfiguration(cluster)),
      "encryption.yaml": printYaml(ENCRYPTION_CONFIGURATION),
      "runtime-classes.yaml": printYaml(GVISOR_RUNTIME_CLASS),
    }),
  };
  const config = {
    ssh_authorized_keys: machines.sshKeys.length > 0 ? machines.sshKeys : undefined,
    runcmd: [[ENTRY_POINT]],
    write_files: [
      ...Object.entries(settings).map(([name, content]) => ({ path: `/etc/keelson/${name}`, content })),
      ...machines.postBoot.map(stepFile),
      ...Object.entries(scripts).map(([path, content]) => {
        return { path, permissions: content.startsWith("#!") ? "0755" : undefined, content };
      }),
    ],
  };
  return `#cloud-config\n${HEADER}\n${printYaml(config)}`;
}

function environment(
  { aws, names, version }: Cluster,
  machines: ControlPlane | Pool,
  member: number | undefined,
): Record<string, string | number | boolean> {
  return {
    ROLE: machines.role,
    REGION: aws.region,
    SSM_URL: `https://ssm.${aws.region}.${aws.partition.domain}`,
    ENDPOINT_PARAMETER: names.endpointParameter,
    JOIN_PARAMETER: names.joinParameter,
    KUBERNETES_VERSION: String(version),
    KUBELET_VERSION: String(machines.kubeletVersion),
    RUNTIME: machines.runtime,
    CRI_SOCKET: CRI_SOCKETS[machines.runtime],
    GVISOR: machines.gvisor,
    BOOT_ANNOTATION,
    BOOT_FAILED,
    ...(member !== undefined && {
      MEMBER: member,
      API_PORT,
      EC2_URL: `https://ec2.${aws.region}.${aws.partition.domain}`,
      KEY_FOLDER: names.keyFolder,
      SHARED_KEYS: SHARED_KEYS.join(" "),
      ADMIN_PARAMETER: names.adminParameter,
      FOUNDER_PARAMETER: names.founderParameter,
      NOT_FOUNDED,
    }),
  };
}

/** Where a node keeps the script of a `postBoot` step. */
export function stepPath(index: number): string {
  return `/etc/keelson/post-boot/${String(index + 1).padStart(4, "0")}`;
}

function stepFile(step: BootStep, index: number): object {
  const path = stepPath(index);
  if ("url" in step) return { path: `${path}.url`, content: `${step.sha256} ${step.url}\n` };
  const text = step.script.toString();
  // Text stays readable, and compresses better than base64.
  if (!text.includes("\0") && Buffer.from(text).equals(step.script))
    return { path, permissions: "0700", content: text };
  return { path, permissions: "0700", encoding: "b64", content: step.script.toString("base64") };
}
