/**
 * The API server calls pods for admission webhooks, conversion webhooks and aggregated APIs. Each of these is switched
 * off for as long as a real cluster would have a pod to answer it. Without such a pod it fails, as it would for real.
 */
import { isDeepStrictEqual } from "node:util";
import { pending, waitFor } from "../../engine/wait-for.js";
import { KubernetesApi, type KubernetesObject } from "../../tools/kubernetes.js";
import { isDiscovered } from "../../tools/kubernetes-resources.js";
import { CRDS, isPlaceholder } from "./placeholders.js";
import { FIELD_MANAGER, hasUnseenSoftware, patch, type Surroundings } from "./surroundings.js";
import { LAB_WEBHOOK, NEVER } from "./switched-off.js";
import { podsThatWouldRun, type ServiceReference, type WouldRun, wouldAnswer } from "./would-run.js";

interface ClientConfig {
  /** Absent when the server has a URL. */
  readonly service?: ServiceReference;
}

interface WebhookConfiguration extends KubernetesObject {
  readonly webhooks?: readonly {
    readonly name: string;
    readonly clientConfig: ClientConfig;
    readonly matchConditions?: readonly { readonly name: string }[];
  }[];
}

/** The fields of a CRD's or an APIService's spec that point to a server. */
interface Link extends ClientConfig {
  readonly conversion?: {
    readonly strategy: string;
    readonly webhook?: { readonly clientConfig?: ClientConfig } | null;
  };
  readonly group?: string;
  readonly version?: string;
  readonly caBundle?: string;
  readonly insecureSkipTLSVerify?: boolean;
}

interface Linked extends KubernetesObject {
  readonly spec?: Link;
}

type Answers = (config: ClientConfig) => Promise<boolean>;

/** Holds the fields of the spec that the sandbox has replaced. */
const ORIGINAL = "keelson/sandbox-replaced";

export const API_SERVICES = "/apis/apiregistration.k8s.io/v1/apiservices";

const LINKS = {
  conversion: { collection: CRDS, fields: ["conversion"], switchOff: convertNothing },
  apiService: {
    collection: API_SERVICES,
    fields: ["service", "caBundle", "insecureSkipTLSVerify"],
    switchOff: serveLocally,
  },
};

const serverOf = (link: Link | undefined): ClientConfig | undefined =>
  link?.service ? link : link?.conversion?.webhook?.clientConfig;

/** Whether this object makes the API server call a pod. */
export const callsServer = (object: Linked): boolean =>
  /^(Mutating|Validating)WebhookConfiguration$/.test(object.kind ?? "") ||
  (/^(APIService|CustomResourceDefinition)$/.test(object.kind ?? "") && serverOf(object.spec) !== undefined);

/** The fields that the sandbox has replaced, unless somebody has set them again. */
export function replacedIn({ metadata, spec }: Linked): Link | undefined {
  const original = metadata.annotations?.[ORIGINAL];
  return original && !serverOf(spec) ? (JSON.parse(original) as Link) : undefined;
}

/** Shows objects without the sandbox's replacements, so that a plan does not take those for drift. */
export class ApiAsApplied extends KubernetesApi {
  override async get<T>(path: string): Promise<T | undefined> {
    const object = await super.get<Linked>(path);
    const replaced = object?.metadata && replacedIn(object);
    return (replaced ? { ...object, spec: { ...object.spec, ...replaced } } : object) as T | undefined;
  }
}

/** `applied` are the objects that were just applied. One of them may have given up its conversion webhook. */
export async function standInForServers(
  surroundings: Surroundings,
  applied: readonly KubernetesObject[],
  webhooksOnly: boolean,
): Promise<void> {
  const { api } = surroundings;
  let pods: Promise<WouldRun[]> | undefined;
  // A sandbox calls nothing outside itself, so a URL is taken to answer.
  const answers: Answers = async ({ service }) => {
    if (!service) return true;
    pods ??= podsThatWouldRun(api);
    return (await wouldAnswer(api, await pods, service)) ?? hasUnseenSoftware(surroundings);
  };
  await Promise.all([
    switchWebhooks(surroundings, "mutating", answers),
    switchWebhooks(surroundings, "validating", answers),
    ...(webhooksOnly ? [] : (["conversion", "apiService"] as const)).map((subject) =>
      switchLinks(surroundings, subject, answers, applied),
    ),
  ]);
}

async function switchWebhooks({ api, stoodIn }: Surroundings, type: string, answers: Answers): Promise<void> {
  const collection = `/apis/admissionregistration.k8s.io/v1/${type}webhookconfigurations`;
  for (const { metadata, webhooks = [] } of await api.list<WebhookConfiguration>(collection)) {
    if (metadata.name === LAB_WEBHOOK) continue;
    const switched = webhooks.map(async (webhook) => {
      const conditions = webhook.matchConditions ?? [];
      const own = conditions.filter(({ name }) => name !== NEVER.name);
      const isOff = await answers(webhook.clientConfig);
      if (isOff) stoodIn.add("webhook", `${metadata.name}/${webhook.name}`);
      if (isOff === own.length < conditions.length) return webhook;
      return { ...webhook, matchConditions: isOff ? [...own, NEVER] : own };
    });
    const wanted = await Promise.all(switched);
    if (!isDeepStrictEqual(wanted, webhooks)) await patch(api, `${collection}/${metadata.name}`, { webhooks: wanted });
  }
}

async function switchLinks(
  surroundings: Surroundings,
  subject: keyof typeof LINKS,
  answers: Answers,
  applied: readonly KubernetesObject[],
): Promise<void> {
  const { api, stoodIn } = surroundings;
  const { collection, fields, switchOff } = LINKS[subject];
  for (const object of await api.list<Linked>(collection)) {
    const { name } = object.metadata;
    if (isPlaceholder(object)) stoodIn.add("placeholder", name);
    const replaced = replacedIn(object);
    const server = serverOf(replaced ?? object.spec);
    if (!server) continue;
    const forget = (spec: Link): Promise<void> =>
      patch(api, `${collection}/${name}`, { metadata: { annotations: { [ORIGINAL]: null } }, spec });
    if (replaced && applied.some((one) => one.metadata.name === name && !callsServer(one))) await forget({});
    else if (await answers(server)) {
      stoodIn.add(subject, name);
      const original = Object.entries(object.spec ?? {}).filter(([field]) => fields.includes(field));
      if (!replaced) await switchOff(surroundings, object, JSON.stringify(Object.fromEntries(original)));
    } else if (replaced) await forget(replaced);
  }
}

function convertNothing({ api }: Surroundings, { metadata }: Linked, original: string): Promise<void> {
  const spec = { conversion: { strategy: "None", webhook: null } };
  return patch(api, `${CRDS}/${metadata.name}`, { metadata: { annotations: { [ORIGINAL]: original } }, spec });
}

/** Discovery keeps its failure to read a server until the APIService is deleted, so a patch would not be enough. */
async function serveLocally(
  { api, session }: Surroundings,
  { metadata, spec }: Linked,
  original: string,
): Promise<void> {
  const { name, labels, annotations } = metadata;
  const { service: _service, caBundle: _ca, insecureSkipTLSVerify: _insecure, ...local } = spec ?? {};
  await api.remove(`${API_SERVICES}/${name}`);
  // A CRD of the same group and version keeps it in discovery, and the server then registers that version by itself.
  await waitFor(session.run, {
    seconds: 2,
    intervalMs: 50,
    look: async () => ((await isDiscovered(api, local.group ?? "", local.version ?? "")) ? pending() : undefined),
    onTimeout: () => undefined,
  });
  const replacement = {
    ...{ apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", spec: local },
    metadata: { name, labels, annotations: { ...annotations, [ORIGINAL]: original } },
  };
  await api.apply(`${API_SERVICES}/${name}`, replacement, { manager: FIELD_MANAGER });
}
