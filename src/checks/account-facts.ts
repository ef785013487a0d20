import type { Cidr } from "../config/cidr.js";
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

export interface SubnetFacts {
  readonly zone: string;
  readonly range: Cidr;
  readonly available: number;
  /** How many addresses the cluster holds. */
  readonly own: number;
  /** Each address in use, with the cluster's edge that has it, if one does. */
  readonly taken: ReadonlyMap<string, string | undefined>;
  /** The target of its default route. */
  readonly wayOut: string | undefined;
  /** What it has routes to, outside the VPC. */
  readonly routed: readonly Cidr[];
}

export interface VpcFacts {
  readonly ranges: readonly Cidr[];
  /** The DNS attributes that are off. */
  readonly lacking: readonly string[];
  readonly subnets: ReadonlyMap<string, SubnetFacts>;
  readonly groups: ReadonlySet<string>;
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
  /** Absent when the cluster has its own. */
  readonly vpc: VpcFacts | "missing" | Unanswered | undefined;
  /** The managed policies that the file names, and that do not exist. */
  readonly missingPolicies: readonly string[] | Unanswered;
  /** The services whose linked role a Spot Fleet needs, and that have none yet. */
  readonly missingServiceRoles: readonly string[] | Unanswered;
  /** `aws.diskKmsKey`, or else the account's default. */
  readonly diskKey: KeyFacts | "missing" | "aws-default" | Unanswered;
}
