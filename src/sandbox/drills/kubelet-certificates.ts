import { isIP } from "node:net";
import { isOwn, named, OPTIONAL_RELEASE } from "../../cluster/addons/release.js";
import type { AwsCluster } from "../../cluster/model.js";
import { describeMachine } from "../../engine/health.js";
import type { StepOutput } from "../../engine/phase.js";
import { failure, messageOf } from "../../errors.js";
import type { Node } from "../../tools/kubernetes.js";
import { counted } from "../../words.js";
import type { NodeLab } from "../labs/nodes/client.js";
import { runOn } from "../labs/shared/network.js";
import { BootedCluster } from "./booted.js";
import { type AwsFixture, type Drill, ensure } from "./drill.js";

const KUBELET_PORT = 10_250;
const CLUSTER_CA = "/etc/kubernetes/pki/ca.crt";

export const hasApprover = ({ releases }: AwsCluster): boolean =>
  named(releases.filter(isOwn), OPTIONAL_RELEASE.csrApprover) !== undefined;

export const KUBELET_CERTIFICATES: Drill = {
  id: "kubelet-certificates",
  title: "The cluster's CA has signed each kubelet's certificate",
  run: verifyKubelets,
};

/**
 * Runs OpenSSL on the machine `from`, and trusts only the cluster's CA. Returns OpenSSL's complaint, unless the kubelet's
 * certificate is valid for each of its Node's addresses and names.
 */
export async function kubeletFault(lab: NodeLab, from: string, { status }: Node): Promise<string | undefined> {
  const addresses = status?.addresses ?? [];
  const target = addresses.find(({ type }) => type === "InternalIP")?.address;
  if (!target) return "the Node has no internal address";
  const connect = ["timeout", "10", "openssl", "s_client", "-brief", "-connect", `${target}:${KUBELET_PORT}`];
  const trust = ["-CAfile", CLUSTER_CA, "-no-CApath", "-no-CAstore", "-verify_return_error"];
  for (const name of new Set(addresses.map(({ address }) => address))) {
    const command = [...connect, ...trust, isIP(name) ? "-verify_ip" : "-verify_hostname", name];
    const fault = await runOn(lab.onMachine(from), command).then(() => undefined, messageOf);
    if (fault) return `for ${name}: ${fault}`;
  }
  return undefined;
}

/** A worker connects if there is one, because metrics-server usually runs on a worker. */
async function verifyKubelets(fixture: AwsFixture, step: StepOutput): Promise<void> {
  const booted = await BootedCluster.of(fixture);
  const { api, lab } = booted;
  const machines = await booted.machines();
  const from = machines.find(({ pool }) => pool) ?? machines[0];
  ensure(from, "The cluster has no node");
  for (const machine of machines) {
    let fault: string | undefined;
    const isVerified = async (): Promise<true | undefined> => {
      const node = await api.get<Node>(`/api/v1/nodes/${machine.id}`);
      fault = node ? await kubeletFault(lab, from.id, node) : "the instance has no Node";
      return fault === undefined || undefined;
    };
    await booted.until(`the kubelet's certificate on ${describeMachine(machine)}`, isVerified).catch(async (error) => {
      const refusal = await lab.certificateRefusal(machine.id);
      const causes = [...(refusal ? [`Its request was refused: ${refusal}`] : []), `The last attempt failed: ${fault}`];
      throw failure("drill-failed", [messageOf(error), ...causes].join("\n  "));
    });
  }
  step.figures = { kubelets: machines.length };
  step.detail = `OpenSSL verified ${counted(machines.length, "kubelet")} for every address and name of the Node`;
}
