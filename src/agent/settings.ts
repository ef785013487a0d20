/** What the agent is told, and where it meets HAProxy and keepalived. A lock file pins the agent, so only add to this. */

/** One machine's file in the cluster's bucket. */
export interface Configuration {
  readonly format: 1;
  /** The SHA-256 of the agent's bundle. */
  readonly agent: string;
  readonly region: string;
  readonly zone: string;
  readonly side: "a" | "b";
  /** Whether there is another machine. */
  readonly paired: boolean;
  readonly interfaceId: string;
  readonly address: string;
  readonly floating: string;
  /** The public or carrier address on the floating one. */
  readonly publicAddress: string;
  readonly className: string;
  readonly ports: readonly { readonly protocol: "tcp" | "udp"; readonly first: number; readonly last: number }[];
  /** No backend is outside this range. */
  readonly vpc: string;
  readonly routablePods: boolean;
  /** `ca` is PEM text. */
  readonly api: { readonly host: string; readonly port: number; readonly ca: string };
  readonly credential: { readonly eksCluster: string } | { readonly parameter: string };
  readonly haproxy: string;
  readonly keepalived: string;
}

/** What `keelson-edge status` prints. */
export interface Report {
  /** `faulty` cannot become the master. */
  readonly state: "master" | "standby" | "faulty";
  /** Why it is faulty. */
  readonly fault?: string;
  /** Whether EC2 has the floating address on this machine. */
  readonly ownsAddress: boolean;
  readonly paired: boolean;
  /** Whether it hears the other machine say that that is not the master. */
  readonly hearsStandby: boolean;
  /** Why it does not follow the cluster, or why its last change or claim failed. Traffic may flow all the same. */
  readonly troubles: readonly string[];
  readonly listeners: number;
  /** The SHA-256 of the configuration that it runs. */
  readonly configuration: string;
}

export const METRICS_PORT = 9405;

export const RUN_FOLDER = "/run/keelson-edge";

/** The files that keepalived follows. */
export const TRACKED = ["health", "ready", "yielding", "mastering"] as const;

export const RUN_FILE = {
  proxySocket: `${RUN_FOLDER}/haproxy.sock`,
  controlSocket: `${RUN_FOLDER}/agent.sock`,
  /** The watchdog's verdict on HAProxy. */
  health: `${RUN_FOLDER}/health`,
  /** The agent's: slower, and with whether there is anything to serve. */
  ready: `${RUN_FOLDER}/ready`,
  /** During a switchover. */
  yielding: `${RUN_FOLDER}/yielding`,
  mastering: `${RUN_FOLDER}/mastering`,
  /** Exists while HAProxy loads a configuration. */
  reloading: `${RUN_FOLDER}/reloading`,
} as const;

/** keepalived puts one of these on the loopback interface while its owner's beacon is not heard, or is its own. */
export const BEACONS = { a: "169.254.77.1", b: "169.254.77.2" } as const;
