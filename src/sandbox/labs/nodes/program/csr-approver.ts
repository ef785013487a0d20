import { existsSync } from "node:fs";
import { request } from "node:https";
import { json } from "node:stream/consumers";
import { writeAtomically } from "../../../../tools/files.js";
import type { ApiAccess, Condition, KubernetesApi, KubernetesObject } from "../../../../tools/kubernetes.js";
import type { LabState } from "../../shared/program/state.js";
import { NODE_USER, type RequestSpec, refusalOf } from "./csr-rules.js";
import { addressOf } from "./dns.js";
import { NODE_FILE, type NodeSettings } from "./settings.js";

interface SigningRequest extends KubernetesObject {
  readonly spec: RequestSpec;
  readonly status?: { readonly conditions?: readonly Condition[] };
}

const REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

/**
 * Stands in for the pod of kubelet-csr-approver, from when its release is installed. The stand-in acts as the
 * approver's ServiceAccount, so the chart's RBAC rules and the cluster's admission policies judge each approval.
 */
export class CsrApprover {
  readonly #state: LabState<NodeSettings>;
  /** Why each node's latest request was refused, by the node's name. */
  readonly #refusals: Record<string, string | undefined> = {};

  constructor(state: LabState<NodeSettings>) {
    this.#state = state;
  }

  async reconcile(api: KubernetesApi): Promise<void> {
    const { approver } = this.#state.settings;
    if (!approver) return;
    const { release, user, values } = approver;
    const all = await api.list<SigningRequest>(REQUESTS, {
      fieldSelector: "spec.signerName=kubernetes.io/kubelet-serving",
    });
    const pending = all
      .filter(({ status }) => !status?.conditions?.some(({ type }) => type === "Approved" || type === "Denied"))
      .filter(({ spec }) => !values.ignoreNonSystemNode || spec.username?.startsWith(NODE_USER))
      .sort((a, b) => Date.parse(a.metadata.creationTimestamp ?? "") - Date.parse(b.metadata.creationTimestamp ?? ""));
    if (pending.length === 0 || !(await wouldRun(api, release))) return;
    // Without upstream's chart, nothing has given the ServiceAccount any rights.
    const groups = (await hasBinding(api, release)) ? [] : ["system:masters"];
    for (const one of pending) {
      const refusal = refusalOf(one.spec, values, (name) => addressOf(name, this.#state));
      const error = refusal && values.skipDenyStep ? undefined : await decide(api.access, user, groups, one, refusal);
      this.#refusals[one.spec.username?.replace(NODE_USER, "") ?? ""] = refusal ?? error;
    }
    await writeAtomically(NODE_FILE.refusedRequests, JSON.stringify(this.#refusals));
  }
}

/** A release whose chart is unavailable is never installed, but its kubelets need their certificates all the same. */
async function wouldRun(api: KubernetesApi, release: string): Promise<boolean> {
  if (existsSync(NODE_FILE.approverLeftOut)) return true;
  return (await api.list("/api/v1/secrets", { labelSelector: `owner=helm,name=${release}` })).length > 0;
}

async function hasBinding(api: KubernetesApi, release: string): Promise<boolean> {
  const bindings = await api.list("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings");
  return bindings.some(({ metadata }) => metadata.annotations?.["meta.helm.sh/release-name"] === release);
}

/** Approves a request, or denies it for a reason. Returns the API server's objection, if it has one. */
function decide(
  { address, serverName: servername, credentials: { ca, cert, key } }: ApiAccess,
  user: string,
  groups: string[],
  object: SigningRequest,
  refusal: string | undefined,
): Promise<string | undefined> {
  const condition = { type: refusal ? "Denied" : "Approved", status: "True", reason: "KeelsonLab", message: refusal };
  const headers = { "content-type": "application/json", "impersonate-user": user, "impersonate-group": groups };
  const path = `${REQUESTS}/${object.metadata.name}/approval`;
  const options = { ...address, servername, ca, cert, key, path, headers, signal: AbortSignal.timeout(15_000) };
  return new Promise((resolve, reject) => {
    request({ ...options, method: "PUT", agent: false }, (response) =>
      resolve((json(response) as Promise<{ message?: string }>).then(({ message }) => message)),
    )
      .on("error", reject)
      .end(JSON.stringify({ ...object, status: { conditions: [condition] } }));
  });
}
