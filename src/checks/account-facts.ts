/** Why the account did not answer a question. */
export class Unanswered {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

export interface ZoneFacts {
  readonly usable: boolean;
  readonly optedIn: boolean;
  readonly group: string;
  readonly id: string;
  readonly borderGroup: string | undefined;
}

export interface ImageFacts {
  readonly id: string;
  readonly state: string;
  /** As EC2 spells it. */
  readonly architecture: string;
  readonly rootGibibytes: number | undefined;
}

export interface KeyGrant {
  readonly grantee: string;
  readonly operations: readonly string[];
}

export interface KeyFacts {
  readonly arn: string;
  readonly state: string;
  readonly symmetric: boolean;
  /** AWS's own EBS key admits every role of the account. */
  readonly awsManaged: boolean;
  readonly access: { readonly policy: string; readonly grants: readonly KeyGrant[] } | Unanswered;
}

/** What only the account knows. `tools/aws/lookups.ts` reads it. */
export interface AccountFacts {
  readonly account: string;
  readonly zones: ReadonlyMap<string, ZoneFacts> | Unanswered;
  /** For each instance type, the zones that offer it. */
  readonly offerings: ReadonlyMap<string, ReadonlySet<string>> | Unanswered;
  /** By id, and the default ones by their key too. One that does not exist is absent. */
  readonly images: ReadonlyMap<string, ImageFacts> | Unanswered;
  readonly keyPairs: ReadonlySet<string> | Unanswered;
  /** The services whose linked role a Spot Fleet needs, and that have none yet. */
  readonly missingServiceRoles: readonly string[] | Unanswered;
  /** `aws.diskKmsKey`, or else the account's default. */
  readonly diskKey: KeyFacts | "missing" | "aws-default" | Unanswered;
}
