import { realpath } from "node:fs/promises";
import { Document, isMap, isSeq, parseDocument } from "yaml";
import { failure } from "../errors.js";
import { readIfPresent, writeAtomically } from "./files.js";
import type { ApiAccess } from "./kubernetes.js";
import { withSecretFiles } from "./secret-files.js";

const LISTS = ["clusters", "users", "contexts"] as const;
/** EKS accepts a token for 15 minutes, and for less when the credentials that signed it expire first. */
const TOKEN_RENEWAL_MS = 60_000;

export type Kubeconfig = Record<(typeof LISTS)[number], { name: string; [field: string]: unknown }[]> & {
  apiVersion: "v1";
  kind: "Config";
  "current-context": string;
};

/** `given` replaces the access's own credentials as the kubeconfig's user entry. */
export async function kubeconfigFor(
  name: string,
  { address, serverName, credentials }: ApiAccess,
  given?: object,
): Promise<Kubeconfig> {
  const encode = (pem: string): string => Buffer.from(pem).toString("base64");
  const cluster = {
    server: `https://${address.host}:${address.port}`,
    ...(serverName !== address.host && { "tls-server-name": serverName }),
    "certificate-authority-data": encode(credentials.ca),
  };
  const user =
    given ??
    (credentials.token
      ? { token: await credentials.token() }
      : { "client-certificate-data": encode(credentials.cert), "client-key-data": encode(credentials.key) });
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
}

/**
 * Calls `work` with the path of a kubeconfig that stays valid for as long as `work` runs. A token goes in a `tokenFile`
 * that is renewed meanwhile, and that client-go reads again every minute.
 */
export async function withKubeconfig<T>(
  folder: string,
  access: ApiAccess,
  work: (path: string) => Promise<T>,
): Promise<T> {
  const withUser = async (user?: object): Promise<T> => {
    const kubeconfig = JSON.stringify(await kubeconfigFor("keelson", access, user));
    return withSecretFiles(folder, [kubeconfig], ([path = ""]) => work(path));
  };
  const { token } = access.credentials;
  if (!token) return withUser();

  let content = await token();
  return withSecretFiles(folder, [content], ([tokenFile], [file]) => {
    const renew = async (): Promise<void> => {
      // Padding instead of truncating makes this a single write. client-go trims the spaces.
      content = (await token()).padEnd(content.length);
      await file?.write(content, 0);
    };
    // After a failed renewal the previous token is still valid, and the next renewal tries again.
    const timer = setInterval(() => renew().catch(() => undefined), TOKEN_RENEWAL_MS);
    return withUser({ tokenFile }).finally(() => clearInterval(timer));
  });
}

/** Adds or replaces the cluster, user and context of `addition`, and selects that context. Other entries are kept. */
export async function mergeKubeconfig(file: string, addition: Kubeconfig): Promise<void> {
  const path = await realpath(file).catch(() => file);
  const present = parseDocument((await readIfPresent(path))?.toString() ?? "");
  if (present.errors.length > 0 || (present.contents !== null && !isMap(present.contents))) {
    throw failure(
      "invalid-usage",
      `${file} is not a valid kubeconfig`,
      "Fix its YAML, or move the file away. Keelson has not changed it.",
    );
  }
  const document: Document = present.contents === null ? new Document({ apiVersion: "v1", kind: "Config" }) : present;
  for (const list of LISTS) {
    const entries = document.get(list);
    const others = isSeq(entries) ? entries.items : [];
    const kept = others.filter((entry) => !isMap(entry) || entry.get("name") !== addition["current-context"]);
    document.set(list, document.createNode([...kept, ...addition[list]]));
  }
  document.set("current-context", addition["current-context"]);
  await writeAtomically(path, document.toString({ lineWidth: 0 }));
}
