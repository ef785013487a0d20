import type { AwsCluster } from "../cluster/model.js";
import { describeRoles, type Role } from "../cluster/roles.js";
import { type Content, code, lines, NOT_KNOWN, prose, type Section, table, tag } from "./html.js";

type Listed = string | readonly string[];

/** One of Keelson's statements, or one that the user wrote. */
interface Statement {
  readonly Effect?: string;
  readonly Action?: Listed;
  readonly NotAction?: Listed;
  readonly Resource?: Listed;
  readonly NotResource?: Listed;
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
}

const HEADS = ["Allowed actions", "Resources"];

function statementRow({ Effect, Action, NotAction, Resource, NotResource, Condition = {} }: Statement): Content[] {
  const conditions = Object.entries(Condition).flatMap(([operator, tests]) =>
    Object.entries(tests).map(([key, value]) => [
      "if ",
      code(key),
      ` ${operator === "StringEquals" ? "is" : operator} ${[value].flat().join(", ")}`,
    ]),
  );
  const resources = [Resource ?? NotResource ?? []].flat().map((one) => (one === "*" ? "anything" : one));
  return [
    [
      Effect === "Deny" && tag("strong", {}, "Denied: "),
      NotAction && "every action except ",
      [Action ?? NotAction ?? []].flat().map((action) => [code(action), " "]),
    ],
    lines([...(NotResource ? ["anything except"] : []), ...resources, ...conditions]),
  ];
}

const podsOf = ({ namespace, serviceAccount }: NonNullable<Role<string>["account"]>): string =>
  `the pods of ${namespace}/${serviceAccount}`;

const heading = (name: string, holder: string): Content => tag("h3", {}, name, tag("small", {}, ` for ${holder}`));

export function roles(cluster: AwsCluster): Section {
  const { permissionsBoundary, extraTofu } = cluster.aws;
  // A file can reach a role through `role_names` or by an override, so no role is known to be left alone.
  const added = [[NOT_KNOWN, prose(": whatever `aws.extraTofu` grants to this role")], NOT_KNOWN];
  const created = describeRoles(cluster).map(({ name, service, account, policy, statements = [], attached }) => {
    const rows = [
      ...[...policy, ...statements].map(statementRow),
      ...attached.map((arn) => [["Everything in ", code(arn)], "the resources that this policy names"]),
      ...(extraTofu.length > 0 ? [added] : []),
    ];
    return [
      heading(name, account ? podsOf(account) : service),
      rows.length > 0 ? table(HEADS, rows) : tag("p", {}, "Keelson gives this role no permissions."),
    ];
  });
  const existing = cluster.podRoles.map(
    (role) =>
      role.arn && [
        heading(`pod-${role.name}`, podsOf(role)),
        table(HEADS, [[[NOT_KNOWN, ": whatever the existing role ", code(role.arn), " allows"], NOT_KNOWN]]),
      ],
  );
  const people = (cluster.eks?.access ?? []).map(({ principal, policy, namespaces, groups }) => [
    code(principal),
    policy,
    policy && (namespaces.join(", ") || "the whole cluster"),
    groups.join(", "),
  ]);
  const content = [
    permissionsBoundary &&
      tag("p", {}, "Every role that Keelson creates has the permissions boundary ", code(permissionsBoundary), "."),
    extraTofu.length > 0 &&
      tag(
        "p",
        {},
        prose("The files of `aws.extraTofu` may also create other roles, and grant access in a resource's own policy."),
      ),
    created,
    existing,
    people.length > 0 && [
      tag("h3", {}, "EKS access entries"),
      table(["Principal", "Policy", "Scope", "Groups"], people),
    ],
  ];
  return { id: "roles", title: "IAM roles", content };
}
