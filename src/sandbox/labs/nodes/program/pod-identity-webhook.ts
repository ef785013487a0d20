import type { IncomingMessage } from "node:http";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { messageOf } from "../../../../errors.js";
import type { KubernetesApi, KubernetesObject } from "../../../../tools/kubernetes.js";
import { LAB_WEBHOOK, NEVER } from "../../../pods/switched-off.js";
import type { LabState } from "../../shared/program/state.js";
import { LAB_ADDRESS } from "../../shared/settings.js";
import { adminApi } from "./admin-api.js";
import { type AdmittedPod, podPatch, type RoleEntry } from "./pod-mutation.js";
import { type NodeSettings, WEBHOOK } from "./settings.js";

interface Configuration extends KubernetesObject {
  readonly webhooks: readonly { readonly matchConditions?: readonly { readonly name: string }[] }[];
}

interface Review {
  readonly request: { readonly uid: string; readonly namespace: string; readonly object: AdmittedPod };
}

interface Deployment {
  readonly spec: { readonly template: { readonly spec: { readonly containers: readonly { args?: string[] }[] } } };
}

const CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

/**
 * Stands in for the pods of amazon-eks-pod-identity-webhook. The sandbox switches their webhook off, like every other.
 * A copy of its configuration points to this server, which answers by the Deployment's flags and its ConfigMap.
 */
export class PodIdentityWebhook {
  readonly #state: LabState<NodeSettings>;
  #isListening = false;

  constructor(state: LabState<NodeSettings>) {
    this.#state = state;
  }

  async reconcile(api: KubernetesApi): Promise<void> {
    const { podIdentityWebhook: name, ca } = this.#state.settings;
    if (!name) return;
    this.#listen();
    const [original, path] = [
      await api.get<Configuration>(`${CONFIGURATIONS}/${name}`),
      `${CONFIGURATIONS}/${LAB_WEBHOOK}`,
    ];
    if (!original) return api.remove(path);
    const webhooks = original.webhooks.map((webhook) => ({
      ...webhook,
      clientConfig: { url: `https://${WEBHOOK.host}:${WEBHOOK.port}/`, caBundle: btoa(ca.certificate) },
      matchConditions: webhook.matchConditions?.filter((condition) => condition.name !== NEVER.name),
    }));
    const { apiVersion, kind } = original;
    await api.apply(path, { apiVersion, kind, metadata: { name: LAB_WEBHOOK }, webhooks }, { manager: LAB_WEBHOOK });
  }

  #listen(): void {
    if (this.#isListening) return;
    this.#isListening = true;
    const { certificate: cert, key } = this.#state.settings.hosts[WEBHOOK.host] ?? {};
    createServer({ cert, key }, (incoming, response) => {
      this.#review(incoming).then(
        (answer) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer)),
        (error: unknown) => response.writeHead(500).end(messageOf(error)),
      );
    })
      .on("error", (error) => console.error(messageOf(error)))
      .listen(WEBHOOK.port, LAB_ADDRESS);
  }

  /** Like the real webhook, this one answers without an API version, which only `v1beta1` accepts. */
  async #review(incoming: IncomingMessage): Promise<object> {
    const { uid, namespace, object } = ((await json(incoming)) as Review).request;
    const { view, settings } = this.#state;
    const api = adminApi(view);
    const deployment = await api?.get<Deployment>(
      `/apis/apps/v1/namespaces/kube-system/deployments/${settings.podIdentityWebhook}`,
    );
    const args = deployment?.spec.template.spec.containers[0]?.args;
    if (!args) throw new Error("The webhook has no Deployment");
    const flag = (name: string): string | undefined =>
      args.findLast((one) => one.startsWith(`--${name}=`))?.split("=")[1];
    const path = `/api/v1/namespaces/${flag("namespace") ?? "eks"}/configmaps/pod-identity-webhook`;
    const map = flag("watch-config-map") === "true" ? await api?.get<{ data?: { config?: string } }>(path) : undefined;
    const entries = JSON.parse(map?.data?.config ?? "{}") as Record<string, RoleEntry>;
    const entry = entries[`${namespace}/${object.spec.serviceAccountName}`];
    const patch = entry && Buffer.from(JSON.stringify(podPatch(object, entry, flag("aws-default-region"))));
    return {
      response: { uid, allowed: true, ...(patch && { patchType: "JSONPatch", patch: patch.toString("base64") }) },
    };
  }
}
