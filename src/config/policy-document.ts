/** IAM's grammar for the policy of a user or a role. Each message is followed by its hint, on a second line. */
import { z } from "zod";
import { ACTION, OPERATOR, RESOURCE } from "./policy-grammar.js";
import { Literal } from "./tree.js";

const text = (error: string) =>
  z.preprocess((value) => (value instanceof Literal ? value.text : value), z.string({ error }));

/** IAM takes a single value wherever it takes a list. */
const oneOrMore = <T extends z.ZodType>(item: T, error: string) =>
  z.preprocess(
    (value) => (value === undefined || Array.isArray(value) ? value : [value]),
    z.array(item, { error }).min(1, { error }),
  );

const matching = (pattern: RegExp, error: string) =>
  oneOrMore(text(error).pipe(z.string().regex(pattern, { error })), error).optional();

/** The message about an unknown key is the list of the known ones. */
const element = <Shape extends z.ZodRawShape>(shape: Shape, error: string) =>
  z.strictObject(shape, { error: ({ code }) => (code === "unrecognized_keys" ? Object.keys(shape).join(" ") : error) });

const ACTIONS = matching(
  ACTION,
  'An action is expected\nWrite the service, a colon and the action, such as "ec2:RunInstances", or "*".',
);
const RESOURCES = matching(RESOURCE, 'A resource is expected\nWrite an ARN, or "*".');
const VALUE = "A condition needs a value\nWrite a string, a number, a boolean or a list of them.";
const CONDITION =
  'A condition is expected\nWrite a known operator with its keys, such as {"StringEquals": {"aws:RequestedRegion": "eu-north-1"}}.';

const STATEMENT = element(
  {
    Sid: text("A Sid is a string\nWrite letters and digits in quotes.").optional(),
    Effect: z.enum(["Allow", "Deny"], { error: 'A statement needs an effect\nWrite "Effect": "Allow" or "Deny".' }),
    Action: ACTIONS,
    NotAction: ACTIONS,
    Resource: RESOURCES,
    NotResource: RESOURCES,
    Condition: z
      .record(z.string().regex(OPERATOR), z.record(z.string(), oneOrMore(text(VALUE), VALUE), { error: CONDITION }), {
        error: CONDITION,
      })
      .optional(),
  },
  "A statement is expected\nWrite an object with Effect, Action and Resource.",
).superRefine((statement, context) => {
  for (const key of ["Action", "Resource"] as const) {
    if (key in statement === `Not${key}` in statement)
      context.addIssue(`A statement needs either ${key} or Not${key}\nWrite exactly one of the two.`);
  }
});

export const POLICY_DOCUMENT = element(
  {
    Version: z
      .enum(["2012-10-17", "2008-10-17"], { error: 'IAM does not know this version\nWrite "2012-10-17".' })
      .optional(),
    Id: text("An Id is a string\nWrite it in quotes.").optional(),
    Statement: oneOrMore(STATEMENT, "A policy needs a statement"),
  },
  "This is not a policy document",
);

export type PolicyDocument = z.infer<typeof POLICY_DOCUMENT>;
