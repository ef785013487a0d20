import * as z from "zod/mini";
import { quote } from "../../words.js";
import { Invalid } from "../problems.js";
import { policyArn } from "./aws.js";
import { chartValues } from "./chart-values.js";
import { byName, dnsLabel, key, keyedBy, matching, option, scalar, word } from "./values.js";

export const EKS_LOGS = ["api", "audit", "authenticator", "controllerManager", "scheduler"] as const;

/** By Keelson's short names. */
const EKS_ACCESS_POLICIES: ReadonlyMap<string, string> = new Map([
  ["cluster-admin", "AmazonEKSClusterAdminPolicy"],
  ["admin", "AmazonEKSAdminPolicy"],
  ["edit", "AmazonEKSEditPolicy"],
  ["view", "AmazonEKSViewPolicy"],
]);

/** Gives the name that EKS has for it. */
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
      "Write arn:aws:iam::<account>:role/<name>. For an assumed role, name the role and not the session.",
    ),
    "The ARN of an IAM role or user.",
  ),
  policy: option(accessPolicy, "`cluster-admin`, `admin`, `edit`, `view`, or the name of another of EKS's policies."),
  namespaces: option(z.array(dnsLabel(63)), "Where `policy` holds. Default: in the whole cluster."),
  groups: option(
    z.array(matching(/^[!-~]+$/, "the name of a group", "Write it with no space.")),
    "Kubernetes groups, for bindings of your own.",
  ),
});

const podRole = z.strictObject({
  namespace: key(dnsLabel(63), "That of the ServiceAccount."),
  serviceAccount: key(
    matching(
      /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/,
      "a ServiceAccount's name",
      "Use lower-case letters, digits, . and -.",
    ),
    "Its pods get the role. Keelson does not make the ServiceAccount.",
  ),
  policies: option(z.array(policyArn), "The ARNs of managed policies."),
});

const addon = z.strictObject({
  version: option(
    matching(/^v\d+\.\d+\.\d+[\w.-]*$/, "an add-on's version", "Write all of it, such as v1.2.3-eksbuild.1."),
    "The exact version. Default: EKS's default, which is then pinned.",
  ),
  values: option(chartValues, "Its configuration values, over Keelson's."),
});

const addonName = matching(/^[a-z\d][a-z\d_-]{0,99}$/, "an add-on's name", "Write one such as metrics-server.");

export const eks = z.strictObject({
  access: option(byName(40, access), "Access entries for teammates, by a name of your choice."),
  podRoles: option(byName(40, podRole), "IAM roles for pods, through Pod Identity, by a name of your choice."),
  addons: option(
    keyedBy(addonName, addon),
    "More of EKS's add-ons, and settings for those that Keelson installs, by name.",
  ),
  logs: option(z.array(word(...EKS_LOGS)), "The control plane's logs that go to CloudWatch. Default: all five."),
});
