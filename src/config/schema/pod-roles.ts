import * as z from "zod/mini";
import { closest, quote } from "../../words.js";
import { ACTION, OPERATOR, RESOURCE } from "../policy-grammar.js";
import { Invalid } from "../problems.js";
import { policyArn } from "./aws.js";
import { byName, dnsLabel, key, keyedBy, matching, oneOrList, option, scalar, text, word } from "./values.js";

const actions = oneOrList(
  matching(ACTION, "an IAM action", 'Write the service, a colon and the action, such as s3:GetObject, or "*".'),
);

const resources = oneOrList(matching(RESOURCE, "a resource", 'Write an ARN, such as arn:aws:s3:::bucket/*, or "*".'));

const COMMON_OPERATORS = "StringEquals StringNotEquals StringLike StringNotLike ArnEquals ArnLike Bool Null IpAddress";

const operator = scalar("a condition operator", { type: "string", pattern: OPERATOR.source }, (spelling) => {
  if (OPERATOR.test(spelling)) return spelling;
  const guess = closest(spelling, COMMON_OPERATORS.split(" "));
  return new Invalid(
    `${quote(spelling)} is not one of IAM's condition operators`,
    guess
      ? `Did you mean ${guess}?`
      : 'Write an operator with its keys, such as `StringEquals: { "aws:RequestedRegion": eu-north-1 }`.',
  );
});

const conditionKey = matching(
  /^[^:\s]+:.+$/,
  "a condition key",
  "Write the key with its service's prefix, such as aws:RequestedRegion.",
);

const statement = z.strictObject({
  Sid: option(matching(/^[A-Za-z\d]*$/, "a statement's id", "Use only letters and digits."), "The statement's id."),
  Effect: option(word("Allow", "Deny"), "Whether the statement allows or denies. Default: `Allow`."),
  Action: option(actions, "The actions, such as `s3:GetObject`. A statement has either this key or `NotAction`."),
  NotAction: option(actions, "The only actions to which the statement does not apply."),
  Resource: option(resources, 'The ARNs, or `"*"`. A statement has either this key or `NotResource`.'),
  NotResource: option(resources, "The only resources to which the statement does not apply."),
  Condition: option(
    keyedBy(operator, keyedBy(conditionKey, oneOrList(text))),
    "The values that a request must have, by condition operator and then by condition key.",
  ),
});

export type StatementSpec = z.output<typeof statement>;

const podRole = z.strictObject({
  namespace: key(dnsLabel(63), "The namespace of the ServiceAccount."),
  serviceAccount: key(
    matching(
      /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/,
      "a ServiceAccount's name",
      "Use lower-case letters, digits, . and -.",
    ),
    "The ServiceAccount whose pods get the role. Keelson does not create the ServiceAccount.",
  ),
  policies: option(z.array(policyArn), "The ARNs of the managed policies to attach to the role."),
  statements: option(z.array(statement), "The statements of the role's inline policy, with IAM's own keys."),
  role: option(
    matching(
      /^arn:aws[a-z-]*:iam::\d{12}:role\/([\w+=,.@-]+\/)*[\w+=,.@-]{1,64}$/,
      "the ARN of an IAM role",
      "Write arn:aws:iam::<account>:role/<name>, with the role's path before its name if it has one.",
    ),
    "The ARN of an existing role, in place of `policies` and `statements`. Default: Keelson creates a role.",
  ),
});

export const podRoles = byName(40, podRole);
