import type { Cluster } from "../cluster/model.js";
import { RANGES } from "../cluster/network.js";
import type { Bytes } from "../state/backup.js";

export interface Backup {
  /** What `restore --from` takes. */
  readonly id: string;
  readonly takenAt: string;
  readonly bytes: number;
}

/** Where one cluster's backups are kept. */
export interface Shelf {
  readonly location: string;
  /** The newest first. */
  list(): Promise<Backup[]>;
  /** Gives the id of a new one. */
  take(seconds: number): Promise<string>;
  /** Decrypted. */
  open(id: string): Bytes;
  destroy(): Promise<void>;
}

/** What a backup says of its cluster, and a restore demands of the file. */
export function identityOf({ name, distribution, network }: Cluster) {
  const ranges = RANGES.filter((range) => range !== "nodes").map((range) => [range, String(network[range])] as const);
  return { name, distribution, network: Object.fromEntries(ranges) };
}
