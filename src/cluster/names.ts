import { NAME_LENGTH } from "../catalog/aws-limits.js";

/** Keelson's own tags. */
export const TAG = {
  cluster: "keelson/cluster",
  /** Tells this cluster's resources from those of a namesake that another state manages. */
  owner: "keelson/owner",
  /** The resource's address in OpenTofu, by which a state that lost it can take it back. */
  address: "keelson/address",
  /** On what a controller in the cluster has made. */
  madeBy: "keelson/made-by",
  pool: "keelson/pool",
  /** On a worker. See `render/boot/made-with.ts`. */
  madeWith: "keelson/made-with",
  member: "keelson/member",
  edge: "keelson/edge",
  /** Which machine of an edge: `a` or `b`. */
  side: "keelson/side",
} as const;

/** Keelson's own labels in Kubernetes. */
export const LABEL = {
  controlPlane: "node-role.kubernetes.io/control-plane",
  notBalanced: "node.kubernetes.io/exclude-from-external-load-balancers",
  pool: "keelson/pool",
  capacity: "keelson/capacity",
  gvisor: "keelson/gvisor",
  /** On nodes outside the Region: `wavelength` or `local`. */
  outlying: "keelson/outlying",
  /** On the ServiceAccount of an edge. */
  edge: "keelson/edge",
  /** On the namespaces and the Helm releases that Keelson keeps. */
  managed: "keelson/managed",
  /** On a Helm release: the start of its chart's digest. */
  chart: "keelson/chart",
  /** On a Helm release: whether some of its values came from the environment. */
  secretValues: "keelson/secret-values",
} as const;

/** The annotation in which a node says how its boot ended: `done`, or `failed: <reason>`. */
export const BOOT_ANNOTATION = "keelson/boot";

/** The annotation in which a control plane says when its certificates end. */
export const EXPIRY_ANNOTATION = "keelson/certificates-end";

/** What a boot script prints before its reason for giving up. */
export const BOOT_FAILED = "keelson: FAILED";

/** The value of the founder parameter until the first control plane has made the cluster. */
export const NOT_FOUNDED = "none";

/** The files in /etc/kubernetes/pki that all control planes have in common. kubeadm derives the rest on each. */
export const SHARED_KEYS: readonly string[] = [
  "ca.crt",
  "ca.key",
  "sa.pub",
  "sa.key",
  "front-proxy-ca.crt",
  "front-proxy-ca.key",
  "etcd/ca.crt",
  "etcd/ca.key",
  "encryption.yaml",
];

/** Where the edges' programs are in the bucket, each under its SHA-256. */
export const AGENT_FOLDER = "agents/";

/** What is in the backups' bucket. */
export const BACKUP_OBJECT = {
  settings: "settings.json",
  /** Each version is a backup. */
  snapshots: "etcd.age",
  /** A file on its way to a restore. */
  imported: "etcd-imported.age",
  key: (recipient: string): string => `keys/${recipient}.age`,
} as const;

export type RoleName =
  | "control-plane"
  | "worker"
  | "spot-fleet"
  | "eks"
  | "cilium-operator"
  | "ebs"
  | `${"edge" | "pool" | "pod"}-${string}`;

const DIGEST_LENGTH = 8;

/** `name`, or when that is too long, its start and a digest of the whole. */
export function fitName(name: string, longest: number): string {
  if (name.length <= longest) return name;
  // Loaded here, because most runs of `check` never need it.
  const digest = process.getBuiltinModule("node:crypto").createHash("sha256").update(name).digest("hex");
  return `${name.slice(0, longest - DIGEST_LENGTH - 1)}-${digest.slice(0, DIGEST_LENGTH)}`;
}

/**
 * Every name in the account. Parts are joined by dots where AWS allows, since no cluster or pool name holds one:
 * pool `b-c` of cluster `a` and pool `c` of cluster `a-b` must not collide. Where AWS bars a prefix (`sg-`,
 * `internal-`, `aws`, `ssm`), a fixed word comes first, so that any cluster name works.
 */
export class Names {
  readonly #cluster: string;

  constructor(cluster: string) {
    this.#cluster = cluster;
  }

  /** For Name tags and Auto Scaling groups. */
  of(part: string): string {
    return `${this.#cluster}.${part}`;
  }

  securityGroupPrefix(part: string): string {
    return `keelson.${this.of(part)}.`;
  }

  rolePrefix(part: string): string {
    return `${fitName(this.of(part), NAME_LENGTH.rolePrefix - 1)}.`;
  }

  launchTemplatePrefix(pool: string): string {
    return `${fitName(this.of(pool), NAME_LENGTH.launchTemplatePrefix - 1)}.`;
  }

  /** Also the name of its target group. */
  loadBalancer(scheme: "internal" | "public"): string {
    return fitName(`${scheme === "public" ? "api" : "int"}-${this.#cluster}`, NAME_LENGTH.loadBalancer);
  }

  /** It holds the edges' program and configuration. Bucket names are global, and have at most 63 characters. */
  bucket<Account>(account: Account, region: string): [string, Account, string] {
    return [`keelson-${fitName(this.#cluster, 24)}-`, account, `-${region}`];
  }

  backupBucket<Account>(account: Account, region: string): [string, Account, string] {
    return [`keelson-backups-${fitName(this.#cluster, 18)}-`, account, `-${region}`];
  }

  /** Within the edges' bucket. */
  edgeFolder(edge: string): string {
    return `edges/${edge}/`;
  }

  get eksLogGroup(): string {
    return `/aws/eks/${this.#cluster}/cluster`;
  }

  get iamPath(): string {
    return `/keelson/${this.#cluster}/`;
  }

  /** The SSM folder that holds all of the cluster's parameters. */
  get parameters(): string {
    return `/keelson/${this.#cluster}`;
  }

  /** The API's host names. Every node reads it. */
  get endpointParameter(): string {
    return `${this.parameters}/endpoint`;
  }

  /** The join token and the CA's hash. Every node reads it. */
  get joinParameter(): string {
    return `${this.parameters}/join`;
  }

  /** The SSM folder that only control planes read: the keys, the founder and the admin kubeconfig. */
  get controlPlaneParameters(): string {
    return `${this.parameters}/control-plane`;
  }

  get founderParameter(): string {
    return `${this.controlPlaneParameters}/founder`;
  }

  /** Tells the founder which backup to start from. */
  get restoreParameter(): string {
    return `${this.controlPlaneParameters}/restore`;
  }

  get adminParameter(): string {
    return `${this.controlPlaneParameters}/admin.conf`;
  }

  /** The SSM folder that holds the `SHARED_KEYS`. */
  get keyFolder(): string {
    return `${this.controlPlaneParameters}/pki`;
  }

  get keyParameters(): string[] {
    return SHARED_KEYS.map((file) => `${this.keyFolder}/${file}`);
  }

  /** The SSM folder in which kubeadm's control planes keep a token for each edge, under its name. */
  get edgeTokenFolder(): string {
    return `${this.parameters}/edges`;
  }

  /** Those that machines write, besides the edges' tokens. OpenTofu does not know them, so that no secret reaches its state. */
  get machineParameters(): string[] {
    return [this.joinParameter, this.adminParameter, this.restoreParameter, ...this.keyParameters];
  }

  /** The tag by which Kubernetes' AWS controllers know a cluster's resources. */
  get kubernetesTag(): string {
    return `kubernetes.io/cluster/${this.#cluster}`;
  }
}
