/** The checks of postfinance/kubelet-csr-approver, in its order. */
import "reflect-metadata";
import { BlockList, isIPv6 } from "node:net";
import { Pkcs10CertificateRequest, SubjectAlternativeNameExtension } from "@peculiar/x509";

/** The values of the approver's chart. The chart leaves out each one that is empty or zero. */
export interface ApproverValues {
  readonly providerRegex?: string;
  readonly providerIpPrefixes?: readonly string[];
  readonly maxExpirationSeconds?: number | string;
  readonly allowedDnsNames?: number;
  readonly bypassDnsResolution?: boolean;
  readonly bypassHostnameCheck?: boolean;
  readonly ignoreNonSystemNode?: boolean;
  readonly skipDenyStep?: boolean;
}

export interface RequestSpec {
  readonly signerName: string;
  readonly username?: string;
  /** A PEM text in base64. */
  readonly request: string;
  readonly expirationSeconds?: number;
}

export const NODE_USER = "system:node:";
const LONGEST_SECONDS = 367 * 86_400;

const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

function isWithin(prefixes: readonly string[], address: string): boolean {
  const ranges = new BlockList();
  for (const [network = "", length] of prefixes.map((prefix) => prefix.split("/")))
    ranges.addSubnet(network, Number(length), familyOf(network));
  return prefixes.length === 0 || ranges.check(address, familyOf(address));
}

/** Returns why the approver would refuse a request, or undefined if it would approve it. */
export function refusalOf(
  { username = "", request, expirationSeconds = 0 }: RequestSpec,
  values: ApproverValues,
  resolve: (name: string) => string | undefined,
): string | undefined {
  const { providerRegex = "", providerIpPrefixes = [] } = values;
  const parsed = new Pkcs10CertificateRequest(Buffer.from(request, "base64").toString());
  const alternatives = parsed.extensions.flatMap((one) =>
    one instanceof SubjectAlternativeNameExtension ? one.names.items : [],
  );
  const ofType = (wanted: string): string[] =>
    alternatives.flatMap(({ type, value }) => (type === wanted ? value : []));
  const [names, addresses] = [ofType("dns"), ofType("ip")];
  const resolves = names.length > 0 && !values.bypassDnsResolution;

  if (!username.startsWith(NODE_USER)) return `${username} is not a node`;
  if (names.length + addresses.length === 0) return "it has neither a DNS name nor an IP address";
  if (parsed.subjectName.getField("CN").at(-1) !== username) return `its common name is not ${username}`;
  if (names.length > (values.allowedDnsNames || 1)) return `it has more DNS names than allowedDnsNames`;
  for (const name of names) {
    if (!values.bypassHostnameCheck && !name.startsWith(username.slice(NODE_USER.length)))
      return `${name} does not start with the node's name`;
    if (!new RegExp(providerRegex).test(name)) return `${name} does not match providerRegex`;
    if (resolves && !resolve(name)) return `${name} does not resolve`;
  }
  const resolved = resolves ? names.flatMap((name) => resolve(name) ?? []) : [];
  const unnamed = resolves && addresses.find((address) => !resolved.includes(address));
  if (unnamed) return `none of its DNS names resolves to ${unnamed}`;
  const outside = [...resolved, ...addresses].find((address) => !isWithin(providerIpPrefixes, address));
  if (outside) return `${outside} is outside providerIpPrefixes`;
  if (expirationSeconds > Number(values.maxExpirationSeconds || LONGEST_SECONDS))
    return "it asks for longer than maxExpirationSeconds";
  return undefined;
}
