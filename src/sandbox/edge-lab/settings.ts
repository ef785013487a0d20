/** The edge lab's stand-in for AWS's endpoints, on the router. */
export const AWS_PORT = 4566;

/** What is in the edge lab's folder, which is also its processes' working folder. */
export const EDGE_FILE = {
  settings: "settings.json",
  /** A machine's disk, with a log for each program. */
  disk: (id: string) => `machines/${id}`,
  /** The process that has a running machine's namespaces, by its number in the lab. */
  holder: (id: string) => `machines/${id}/holder`,
  /** The machine fetches its configuration anew, and then takes this away. */
  syncRequest: (id: string) => `machines/${id}/sync`,
} as const;

/** What the edge lab is told. It reads this anew as it runs. */
export interface EdgeSettings {
  readonly region: string;
  readonly cloudPort: number;
  /** Where the API server is on loopback. */
  readonly apiPort: number;
  readonly bucket: string;
  /** For each edge: its router's address with the subnet's prefix, and each side's key in the bucket. */
  readonly edges: Readonly<
    Record<string, { readonly router: string; readonly keys: Readonly<Record<string, string>> }>
  >;
}

/** Runs a command in the namespaces that a process made with `unshare`. */
export function entering(pid: number | string, ...kinds: ("user" | "net" | "mount" | "pid")[]): string[] {
  const files = { user: "user", net: "net", mount: "mnt", pid: "pid_for_children" };
  return [
    "nsenter",
    "--preserve-credentials",
    `--wd=/proc/${pid}/cwd`,
    ...kinds.map((kind) => `--${kind}=/proc/${pid}/ns/${files[kind]}`),
  ];
}
