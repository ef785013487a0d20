import { hostnameOf, type Instance } from "../../shared/program/emulator.js";

interface NodeAddress {
  readonly type: string;
  readonly address: string;
}

/** The addresses that AWS's cloud controller gives an instance's Node, with the DNS names that EC2 would assign. */
export function nodeAddresses({ address, publicAddress }: Instance, region: string, domain: string): NodeAddress[] {
  const isFirstRegion = region === "us-east-1";
  const privateName = `${hostnameOf(address)}.${isFirstRegion ? "ec2" : `${region}.compute`}.internal`;
  const publicName = `ec2-${publicAddress?.replaceAll(".", "-")}.${isFirstRegion ? "compute-1" : `${region}.compute`}`;
  return [
    { type: "InternalIP", address },
    ...(publicAddress ? [{ type: "ExternalIP", address: publicAddress }] : []),
    { type: "InternalDNS", address: privateName },
    { type: "Hostname", address: privateName },
    ...(publicAddress ? [{ type: "ExternalDNS", address: `${publicName}.${domain}` }] : []),
  ];
}
