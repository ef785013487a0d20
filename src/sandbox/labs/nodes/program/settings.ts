import type { KeyPair } from "../../../../state/record.js";

/** The lab's router, where all that it serves is. The range is reserved for documentation, so no VPC uses it. */
export const LAB_ADDRESS = "192.0.2.1";
export const METADATA_PORT = 1338;
/** What root on a machine is on the computer: the first of 65,536 ids in systemd's range for containers. */
export const MACHINE_ROOT_UID = 0x6b65_0000;
/** Stands for the image's own package mirror. */
export const DEBIAN_HOST = "debian.lab.test";

/** What is in the lab's folder, which is also its processes' working folder. */
export const LAB_FILE = {
  settings: "settings.json",
  cgroups: "cgroups.json",
  /** The next new machine takes this away, and boots from the bare image. */
  bareRequest: "next-is-bare",
  /** Once it exists, the lab stops its machines and ends. */
  stopRequest: "stop",
  /** Sockets, which join the lab's network to the host's loopback. */
  api: "api.sock",
  cloud: "cloud.sock",
  /** A machine's disk, until it is terminated. `upper/` in it has all that the machine wrote. */
  disk: (id: string) => `machines/${id}`,
  console: (id: string) => `consoles/${id}.log`,
} as const;

export interface ContainerImage {
  /** The path of its one layer, less `.tar`. */
  readonly layer: string;
  readonly entrypoint?: readonly string[];
  readonly command?: readonly string[];
}

/** What the lab is told. It reads this anew as it runs. */
export interface Settings {
  readonly region: string;
  readonly cloudPort: number;
  readonly adminParameter: string;
  readonly podRange: string;
  /** Folders of the node image. `network` has the programs of the network's stand-in. */
  readonly layers: { readonly system: string; readonly baked: string; readonly edge: string };
  readonly network: { readonly plugins: string; readonly proxy: string };
  readonly ca: KeyPair;
  /** Every name that the lab serves, with its certificate. */
  readonly hosts: Readonly<Record<string, KeyPair>>;
  /** Those of them that lead to the emulator. */
  readonly awsHosts: readonly string[];
  /** By URL: a folder if that ends in a slash, and a file. */
  readonly folders: Readonly<Record<string, string>>;
  readonly files: Readonly<Record<string, string>>;
  /** By `host/repository`, for any tag, or by `host/repository:tag`. */
  readonly images: Readonly<Record<string, ContainerImage>>;
}
