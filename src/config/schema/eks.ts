import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { chartValues } from "./chart-values.js";
import { podRoles } from "./pod-roles.js";
import { byName, dnsLabel, key, keyedBy, matching, option, scalar, word } from "./values.js";

export const EKS_LOGS = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

/** The names of EKS access policies, by Keelson's short names. */
const EKS_ACCESS_POLICIES: ReadonlyMap<string, string> = new Map([
  ["cluster-admin", "AmazonEKSClusterAdminPolicy"],
  ["admin", "AmazonEKSAdminPolicy"],
  ["edit", "AmazonEKSEditPolicy"],
  ["view", "AmazonEKSViewPolicy"],
]);

/** Parses a short name, a name or an ARN into the policy's name in EKS. */
const accessPolicy = scalar("an access policy", { type: "string" }, (spelling) => {
  const name = spelling.trim().replace(/^arn:aws[a-z-]*:eks::aws:cluster-access-policy\//, "");
  const known = EKS_ACCESS_POLICIES.get(name.toLowerCase()) ?? (/^Amazon\w+Policy$/.test(name) ? name : undefined);
  const hint = `Write ${[...EKS_ACCESS_POLICIES.keys()].join(", ")}, or a name from \`aws eks list-access-policies\`.`;
  return known ?? new Invalid(`${quote(spelling)} is not one of EKS's access policies`, hint);
});

const access = z.strictObject({
  principal: key(
    matching(
      /^arn:aws[a-z-]*:iam::\d{12}:(role|user)\/[\w+=,.@/-]+$/,
      "the ARN of an IAM role or user",
      "Write arn:aws:iam::<account>:role/<name>. For an assumed role, write the ARN of the role, not of the session.",
    ),
    "The ARN of the IAM role or user that gets access.",
  ),
  policy: option(
    accessPolicy,
    "The access policy: `cluster-admin`, `admin`, `edit`, `view`, or the name of another EKS access policy.",
  ),
  namespaces: option(z.array(dnsLabel(63)), "The namespaces in which `policy` applies. Default: the whole cluster."),
  groups: option(
    z.array(matching(/^[!-~]+$/, "the name of a group", "Write the group's name in ASCII, without spaces.")),
    "Kubernetes groups for the principal, which your own RBAC bindings can name.",
  ),
});

const addon = z.strictObject({
  version: option(
    matching(/^v\d+\.\d+\.\d+[\w.-]*$/, "an add-on's version", "Write the full version, such as v1.2.3-eksbuild.1."),
    "The add-on's exact version. Default: the version that EKS recommends by default, which Keelson then pins.",
  ),
  values: option(chartValues, "The add-on's configuration values, which are merged over Keelson's values."),
});

const addonName = matching(
  /^[a-z\d][a-z\d_-]{0,99}$/,
  "an add-on's name",
  "Write the name that EKS uses, such as metrics-server.",
);

export const eks = z.strictObject({
  access: option(
    byName(40, access),
    "EKS access entries for other people and roles, each under a name of your choice.",
  ),
  podRoles: option(podRoles, "The same as `podRoles`. Moving an entry there changes nothing in the cluster."),
  addons: option(
    keyedBy(addonName, addon),
    "Additional EKS add-ons, and settings for the add-ons that Keelson installs, by the add-on's name.",
  ),
  logs: option(z.array(word(...EKS_LOGS)), "The control-plane logs to send to CloudWatch. Default: all five."),
});
