import type { Addon } from "./addon.js";
import { autoscaler } from "./autoscaler.js";
import { certificates } from "./certificates.js";
import { devicePlugin } from "./device-plugin.js";
import { dns } from "./dns.js";
import { kubeletCertificates } from "./kubelet-certificates.js";
import { loadBalancers } from "./load-balancers.js";
import { metrics } from "./metrics.js";

/** The optional add-ons, in the order of installation. */
export const ADDONS: readonly Addon[] = [
  devicePlugin,
  kubeletCertificates,
  // `up` waits for each add-on in turn, and the pods of the later ones may need a node that only the autoscaler adds.
  autoscaler,
  metrics,
  loadBalancers,
  certificates,
  dns,
];
