import * as ec2 from "@aws-sdk/client-ec2";
import { TAG } from "../../cluster/names.js";
import { type AwsAccess, clientFor, collect, tagsOf, unless } from "./client.js";

export interface EdgeInterface {
  readonly id: string;
  readonly side: string | undefined;
  readonly addresses: readonly string[];
}

export interface PublicAddress {
  readonly id: string;
  readonly ip: string;
  /** Absent on the floating IP address. */
  readonly side: string | undefined;
  /** The private IP address that this address is associated with. */
  readonly privateIp: string | undefined;
}

/** Network interfaces, and the public and carrier addresses on them. */
export class Addresses {
  readonly #client: ec2.EC2Client;

  constructor(access: AwsAccess) {
    this.#client = clientFor(ec2.EC2Client, access);
  }

  async ofEdge(edge: string, owner: string): Promise<{ interfaces: EdgeInterface[]; publics: PublicAddress[] }> {
    const Filters = filters({ [TAG.owner]: owner, [TAG.edge]: edge });
    const [interfaces, { Addresses: publics = [] }] = await Promise.all([
      this.#interfaces(Filters),
      this.#client.send(new ec2.DescribeAddressesCommand({ Filters })),
    ]);
    return {
      interfaces: interfaces.map(({ NetworkInterfaceId: id = "", TagSet, PrivateIpAddresses = [] }) => {
        return {
          id,
          side: tagsOf(TagSet)[TAG.side],
          addresses: PrivateIpAddresses.flatMap((one) => one.PrivateIpAddress ?? []),
        };
      }),
      publics: publics.map(({ AllocationId: id = "", CarrierIp, PublicIp, Tags, PrivateIpAddress: privateIp }) => {
        return { id, ip: CarrierIp ?? PublicIp ?? "", side: tagsOf(Tags)[TAG.side], privateIp };
      }),
    };
  }

  async associate({ id: AllocationId }: PublicAddress, { id }: EdgeInterface, PrivateIpAddress: string): Promise<void> {
    const request = { AllocationId, NetworkInterfaceId: id, PrivateIpAddress, AllowReassociation: true };
    await this.#client.send(new ec2.AssociateAddressCommand(request));
  }

  /** Deletes the interfaces that Cilium's operator created and left unattached, which block their subnet's deletion. */
  async deleteOrphanedInterfaces(cluster: string): Promise<void> {
    const orphans = await this.#interfaces(filters({ [TAG.cluster]: cluster, [TAG.madeBy]: "cilium" }));
    for (const { NetworkInterfaceId } of orphans.filter(({ Status }) => Status === "available")) {
      const request = this.#client.send(new ec2.DeleteNetworkInterfaceCommand({ NetworkInterfaceId }));
      await unless(request, "InvalidNetworkInterfaceID.NotFound", "InvalidNetworkInterface.InUse");
    }
  }

  #interfaces(Filters: ec2.Filter[]): Promise<ec2.NetworkInterface[]> {
    return collect(
      ec2.paginateDescribeNetworkInterfaces({ client: this.#client }, { Filters }),
      (page) => page.NetworkInterfaces,
    );
  }
}

function filters(tags: Readonly<Record<string, string>>): ec2.Filter[] {
  return Object.entries(tags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
}
