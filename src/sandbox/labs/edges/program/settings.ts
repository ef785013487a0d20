import { LAB_FILE } from "../../nodes/program/settings.js";

/** The edge lab's stand-in for AWS's endpoints, on the router. */
export const AWS_PORT = 4566;

/** What is in the edge lab's folder, which is also its processes' working folder. */
export const EDGE_FILE = {
  settings: LAB_FILE.settings,
  /** A machine's disk, with a log for each program. */
  disk: (id: string) => `machines/${id}`,
  /** The process that has a running machine's namespaces, as the lab sees it. */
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
