import { AssignPrivateIpAddressesCommand, EC2Client } from "@aws-sdk/client-ec2";
import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { STSClient } from "@aws-sdk/client-sts";
import { MetadataService } from "@aws-sdk/ec2-metadata-service";
import { fromInstanceMetadata } from "@smithy/credential-provider-imds";
import { type Configuration, eksToken } from "./settings.js";

/** The agent's AWS calls, made with the instance's role. Callers do their own retrying. */
export class Aws {
  readonly #configuration: Configuration;
  readonly #settings;
  readonly #ec2: EC2Client;
  readonly #metadata = new MetadataService({ httpOptions: { timeout: 1000 }, ec2MetadataV1Disabled: true, retries: 0 });

  constructor(configuration: Configuration) {
    this.#configuration = configuration;
    this.#settings = {
      region: configuration.region,
      credentials: fromInstanceMetadata({ ec2MetadataV1Disabled: true }),
      maxAttempts: 1,
      requestHandler: { connectionTimeout: 1000, requestTimeout: 10_000, throwOnRequestTimeout: true },
    };
    // A kept-alive connection may have died unnoticed, and a failover cannot wait for its time-out.
    const httpsAgent = { keepAlive: false };
    this.#ec2 = new EC2Client({ ...this.#settings, requestHandler: { ...this.#settings.requestHandler, httpsAgent } });
  }

  /** Reassigns the floating IP to this instance. Unassigning it first would disassociate its public address. */
  async claim(): Promise<void> {
    const { interfaceId: NetworkInterfaceId, floating } = this.#configuration;
    const request = { NetworkInterfaceId, PrivateIpAddresses: [floating], AllowReassignment: true };
    await this.#ec2.send(new AssignPrivateIpAddressesCommand(request));
  }

  /** Whether instance metadata shows the floating IP on this instance, which means that a move has finished. */
  async ownsAddress(): Promise<boolean> {
    const read = (path: string): Promise<string> => this.#metadata.request(`latest/meta-data/${path}`, {});
    const addresses = await read(`network/interfaces/macs/${await read("mac")}/local-ipv4s`);
    return addresses.split(/\s+/).includes(this.#configuration.floating);
  }

  /** Returns a bearer token for the Kubernetes API. */
  async token(): Promise<string> {
    const { credential } = this.#configuration;
    if ("eksCluster" in credential) return eksToken(new STSClient(this.#settings), credential.eksCluster);
    const command = new GetParameterCommand({ Name: credential.parameter, WithDecryption: true });
    return (await new SSMClient(this.#settings).send(command)).Parameter?.Value ?? "";
  }
}
