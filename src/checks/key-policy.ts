import type { KeyGrant } from "./account-facts.js";

/** The KMS operations that a service needs in order to launch an instance with an encrypted volume. */
const NEEDED = ["CreateGrant", "Decrypt", "GenerateDataKeyWithoutPlaintext", "ReEncryptFrom", "ReEncryptTo"];

export type OneOrMany<T> = T | readonly T[];

interface Statement {
  readonly Effect?: string;
  readonly Principal?: "*" | { readonly AWS?: OneOrMany<string> };
  readonly Action?: OneOrMany<string>;
  readonly NotAction?: OneOrMany<string>;
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, OneOrMany<string>>>>>;
}

export function many<T>(value: OneOrMany<T> | undefined): readonly T[] {
  return value === undefined ? [] : ([value].flat() as T[]);
}

export function matchesAny(patterns: OneOrMany<string> | undefined, text: string): boolean {
  return many(patterns).some((pattern) => {
    const source = String(pattern)
      .replace(/[^\w*?]/g, "\\$&")
      .replaceAll("*", ".*")
      .replaceAll("?", ".");
    return new RegExp(`^${source}$`, "i").test(text);
  });
}

/** Evaluates the conditions on the caller. Any other condition is assumed to hold for an Allow, and not for a Deny. */
function conditionsHold({ Condition = {}, Effect }: Statement, role: string): boolean {
  const account = role.split(":")[4];
  const known: Record<string, string | undefined> = {
    "aws:principalarn": role,
    "aws:principalaccount": account,
    "kms:calleraccount": account,
  };
  return Object.entries(Condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, patterns]) => {
      const value = known[key.toLowerCase()];
      return value === undefined ? Effect === "Allow" : matchesAny(patterns, value) !== operator.includes("Not");
    }),
  );
}

/**
 * The operations that a KMS key does not allow to a service-linked role. A statement for the account's root does not
 * help: it delegates to IAM policies, and the policy of a service-linked role cannot be edited.
 */
export function withheldOperations(policy: string, grants: readonly KeyGrant[], role: string): string[] {
  const statements = many((JSON.parse(policy) as { Statement?: OneOrMany<Statement> }).Statement).filter(
    (statement) => {
      const principals = statement.Principal === "*" ? ["*"] : many(statement.Principal?.AWS);
      return (principals.includes("*") || principals.includes(role)) && conditionsHold(statement, role);
    },
  );
  return NEEDED.filter((operation) => {
    const effects = statements
      .filter(({ Action, NotAction }) => matchesAny(Action ?? NotAction, `kms:${operation}`) === (Action !== undefined))
      .map((statement) => statement.Effect);
    const granted = grants.some(({ grantee, operations }) => grantee === role && operations.includes(operation));
    return effects.includes("Deny") || !(granted || effects.includes("Allow"));
  });
}
