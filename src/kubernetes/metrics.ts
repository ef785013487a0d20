/** Finds kubelets without a serving certificate. No pod shows them, because metrics-server is ready once it has read one. */
import type { CertificateSigningRequest } from "kubernetes-types/certificates/v1.js";
import type { KubernetesApi } from "../tools/kubernetes.js";
import { listOf } from "../words.js";
import { isReady } from "./drain.js";

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

/** How long a new node's request may wait. */
const GRACE_MINUTES = 5;
/** A kubelet that waits makes a new request every 15 minutes. An older request is one that it has given up. */
const ABANDONED_MINUTES = 20;

/** Whether a kubelet has been waiting for its certificate, given all of its requests. */
function isWaiting(requests: readonly CertificateSigningRequest[]): boolean {
  const now = Date.now();
  const ageOf = ({ metadata }: CertificateSigningRequest): number =>
    (now - Date.parse(metadata?.creationTimestamp ?? "")) / 60_000;
  const lastIssued = Math.min(...requests.filter(({ status }) => status?.certificate).map(ageOf));
  const since = requests.map(ageOf).filter((age) => age < lastIssued);
  return since.some((age) => age < ABANDONED_MINUTES) && since.some((age) => age > GRACE_MINUTES);
}

export async function metricsFaults(api: KubernetesApi): Promise<string[]> {
  const [nodes, requests] = await Promise.all([
    api.nodes(),
    api.list<CertificateSigningRequest>(REQUESTS, { fieldSelector: "spec.signerName=kubernetes.io/kubelet-serving" }),
  ]);
  const requestsOf = (name: string) => requests.filter(({ spec }) => spec.username === `system:node:${name}`);
  const waiting = nodes
    .filter(isReady)
    .map(({ metadata }) => metadata.name)
    .filter((name) => isWaiting(requestsOf(name)));
  if (waiting.length === 0) return [];
  return [`The kubelet's serving certificate has not been issued on ${listOf(waiting)}. See \`kubectl get csr\`.`];
}
