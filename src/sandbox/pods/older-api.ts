/** A sandbox may run an older API server than the cluster's, which lacks the version of Keelson's admission policy. */
import { injectsRoles } from "../../cluster/addons/pod-identity/release.js";
import { BETA_POLICY_API } from "../../cluster/addons/pod-identity-flags.js";
import type { ChartValues } from "../../config/schema/chart-values.js";
import type { Installation } from "../../tools/helm.js";
import type { KubernetesObject } from "../../tools/kubernetes.js";
import type { Surroundings } from "./surroundings.js";

/** Holds the values as they were given, so that the next plan compares those. */
const GIVEN = "keelsonSandboxGiven";

const isPolicy = ({ kind = "" }: KubernetesObject): boolean => kind.startsWith("MutatingAdmissionPolicy");

/** The beta version has the same fields. Without that version, the release is installed empty. */
export async function forOlderApi({ api, stoodIn }: Surroundings, installation: Installation): Promise<Installation> {
  const { values, name, namespace } = installation;
  const objects = (injectsRoles(installation) ? values.objects : []) as (ChartValues & KubernetesObject)[];
  const policy = objects.find(isPolicy);
  if (!policy || (await api.pathOf(policy, namespace))) return installation;
  const hasBeta = await api.pathOf({ ...policy, apiVersion: BETA_POLICY_API }, namespace);
  stoodIn.add(hasBeta ? "betaPolicy" : "noPolicy", name);
  const older = objects.map((one) => (isPolicy(one) ? { ...one, apiVersion: BETA_POLICY_API } : one));
  return { ...installation, values: { objects: hasBeta ? older : [], [GIVEN]: values } };
}

export const valuesAsGiven = (values: ChartValues): ChartValues => (values[GIVEN] as ChartValues | undefined) ?? values;
