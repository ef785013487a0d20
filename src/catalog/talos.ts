/** Talos' releases and needs, as of August 2026. */

/** The minors whose configuration Keelson writes: the tested patch, the newest one, and the Kubernetes minors they run. */
export const TALOS_LINES: ReadonlyMap<
  number,
  { patch: number; newest: number; kubernetes: readonly [number, number] }
> = new Map([
  [12, { patch: 6, newest: 11, kubernetes: [30, 35] }],
  [13, { patch: 9, newest: 9, kubernetes: [31, 36] }],
]);

export const DEFAULT_TALOS_MINOR = 12;

export const KUBE_PRISM_PORT = 7445;

export const IMAGE_FACTORY = "https://factory.talos.dev";

/** The Image Factory's id for an image with nothing added. */
export const PLAIN_SCHEMATIC = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba";

/** Memory and disk in MiB. */
export const TALOS_MINIMUM = {
  "control-plane": { cpus: 2, memory: 2048, disk: 10_240 },
  worker: { cpus: 1, memory: 1024, disk: 10_240 },
} as const;

/** What Talos leaves Cilium's containers. It lets no pod load a kernel module. */
export const CILIUM_CAPABILITIES = {
  ciliumAgent: [
    ...["CHOWN", "DAC_OVERRIDE", "FOWNER", "IPC_LOCK", "KILL", "NET_ADMIN"],
    ...["NET_RAW", "SETGID", "SETUID", "SYS_ADMIN", "SYS_RESOURCE"],
  ],
  cleanCiliumState: ["NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"],
};
