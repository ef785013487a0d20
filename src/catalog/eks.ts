/** EKS's limits, as of 2026. */

export const EKS_API_PORT = 443;
export const EKS_SERVICE_PREFIX = { shortest: 12, longest: 24 } as const;
/** A cluster's Services must lie within one of these. */
export const EKS_SERVICE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"] as const;
export const EKS_PUBLIC_RANGES = 40;
/** What the control plane wants to find free in each of its subnets. */
export const EKS_FREE_ADDRESSES = 6;
/** A node's own address, those that Cilium keeps ready for pods, and those of its own few. */
export const EKS_ADDRESSES_PER_NODE = 12;
/** Zones that take no control plane, by id. Each account gives them other names. */
export const EKS_BARRED_ZONES: readonly string[] = ["use1-az3", "usw1-az2", "cac1-az3"];
