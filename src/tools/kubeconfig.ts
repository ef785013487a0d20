import { realpath } from "node:fs/promises";
import { Document, isMap, isSeq, parseDocument } from "yaml";
import { KeelsonError } from "../errors.js";
import { readIfPresent, writeAtomically } from "./files.js";
import type { ApiAccess } from "./kubernetes.js";

const LISTS = ["clusters", "users", "contexts"] as const;

export type Kubeconfig = Record<(typeof LISTS)[number], { name: string; [field: string]: unknown }[]> & {
  apiVersion: "v1";
  kind: "Config";
  "current-context": string;
};

/** `given` takes the place of the access's own credentials. */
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

/** Adds or replaces the entries of that name, and makes its context current. All else in the file stays as it is. */
export async function mergeKubeconfig(file: string, addition: Kubeconfig): Promise<void> {
  const path = await realpath(file).catch(() => file);
  const present = parseDocument((await readIfPresent(path))?.toString() ?? "");
  if (present.errors.length > 0 || (present.contents !== null && !isMap(present.contents))) {
    throw new KeelsonError(
      `${file} is not a kubeconfig that can be read`,
      "Mend it, or move it away. It is unchanged.",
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
