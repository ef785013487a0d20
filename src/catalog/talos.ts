/** Talos releases and requirements, as of August 2026. */

/** The Talos minors that Keelson supports, each with its tested patch, its newest patch and its Kubernetes minors. */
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

/** The Image Factory's schematic id for an image with no extensions or kernel arguments. */
export const PLAIN_SCHEMATIC = "376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba";

/** Memory and disk in MiB. */
export const TALOS_MINIMUM = {
  "control-plane": { cpus: 2, memory: 2048, disk: 10_240 },
  worker: { cpus: 1, memory: 1024, disk: 10_240 },
} as const;

/** The capabilities that Cilium's containers may have on Talos, which lets no pod load a kernel module. */
export const CILIUM_CAPABILITIES = {
  ciliumAgent: [
    ...["CHOWN", "DAC_OVERRIDE", "FOWNER", "IPC_LOCK", "KILL", "NET_ADMIN"],
    ...["NET_RAW", "SETGID", "SETUID", "SYS_ADMIN", "SYS_RESOURCE"],
  ],
  cleanCiliumState: ["NET_ADMIN", "SYS_ADMIN", "SYS_RESOURCE"],
};
