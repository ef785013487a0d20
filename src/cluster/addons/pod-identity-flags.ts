import type { Version } from "../../config/version.js";

const GROUP = "admissionregistration.k8s.io";

/** The minors in which MutatingAdmissionPolicy became beta and stable, and in which its beta version is removed. */
const SINCE = { beta: 34, stable: 36, betaRemoved: 40 };

export const BETA_POLICY_API = `${GROUP}/v1beta1`;

/** The API version of MutatingAdmissionPolicy that Keelson uses. Older clusters get the webhook instead. */
export function policyApiVersion({ minor }: Version): string | undefined {
  if (minor < SINCE.beta) return undefined;
  return minor < SINCE.stable ? BETA_POLICY_API : `${GROUP}/v1`;
}

/**
 * The API server's flags that the release keelson-pod-identity needs. The beta version is served for as long as it
 * exists, because Helm cannot upgrade or uninstall a release whose last revision has a version that is not served.
 */
export function podIdentityFlags({ minor }: Version): Record<string, string> {
  if (minor < SINCE.beta || minor >= SINCE.betaRemoved) return {};
  return {
    ...(minor < SINCE.stable && { "feature-gates": "MutatingAdmissionPolicy=true" }),
    "runtime-config": `${BETA_POLICY_API}=true`,
  };
}
