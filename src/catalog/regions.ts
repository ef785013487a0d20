/** AWS's regions, as of 2026. */
export const REGIONS: readonly string[] = [
  "af-south-1",
  "ap-east-1",
  "ap-east-2",
  "ap-northeast-1",
  "ap-northeast-2",
  "ap-northeast-3",
  "ap-south-1",
  "ap-south-2",
  "ap-southeast-1",
  "ap-southeast-2",
  "ap-southeast-3",
  "ap-southeast-4",
  "ap-southeast-5",
  "ap-southeast-6",
  "ap-southeast-7",
  "ca-central-1",
  "ca-west-1",
  "cn-north-1",
  "cn-northwest-1",
  "eu-central-1",
  "eu-central-2",
  "eu-north-1",
  "eu-south-1",
  "eu-south-2",
  "eu-west-1",
  "eu-west-2",
  "eu-west-3",
  "eusc-de-east-1",
  "il-central-1",
  "me-central-1",
  "me-south-1",
  "mx-central-1",
  "sa-east-1",
  "us-east-1",
  "us-east-2",
  "us-gov-east-1",
  "us-gov-west-1",
  "us-west-1",
  "us-west-2",
];

export interface Partition {
  /** As in `arn:<id>:…`. */
  readonly id: string;
  /** As in `ssm.<region>.<domain>`. */
  readonly domain: string;
}

export function partitionOf(region: string): Partition {
  if (region.startsWith("cn-")) return { id: "aws-cn", domain: "amazonaws.com.cn" };
  if (region.startsWith("eusc-")) return { id: "aws-eusc", domain: "amazonaws.eu" };
  return { id: region.startsWith("us-gov-") ? "aws-us-gov" : "aws", domain: "amazonaws.com" };
}

/** Whether S3 offers bucket names that only one account can take. It does everywhere except in Bahrain and the UAE. */
export const hasAccountNamespace = (region: string): boolean => region !== "me-central-1" && region !== "me-south-1";

export interface ZoneName {
  readonly region: string;
  readonly kind: "availability" | "local" | "wavelength";
}

/** Returns the region and the kind of zone that a name implies, or `undefined` if it is not a zone's name. */
export function parseZone(name: string): ZoneName | undefined {
  const [, region, rest = ""] = /^([a-z]{2,4}(?:-[a-z]+)+-\d+)(.*)$/.exec(name) ?? [];
  if (region === undefined) return undefined;
  if (/^[a-z]$/.test(rest)) return { region, kind: "availability" };
  if (/^(-wl\d+)?-[a-z]+-wlz-\d+[a-z]?$/.test(rest)) return { region, kind: "wavelength" };
  return /^-[a-z]+-\d+[a-z]$/.test(rest) ? { region, kind: "local" } : undefined;
}
