import { AssignPrivateIpAddressesCommand, EC2Client } from "@aws-sdk/client-ec2";
import { GetParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { STSClient } from "@aws-sdk/client-sts";
import { MetadataService } from "@aws-sdk/ec2-metadata-service";
import { fromInstanceMetadata } from "@smithy/credential-provider-imds";
import { eksToken } from "./eks-token.js";
import type { Configuration } from "./settings.js";

/** All that the agent asks of AWS, with the machine's role. Its callers do the retrying. */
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
    // A kept connection may have died in silence, which a failover cannot wait to find out.
    const httpsAgent = { keepAlive: false };
    this.#ec2 = new EC2Client({ ...this.#settings, requestHandler: { ...this.#settings.requestHandler, httpsAgent } });
  }

  /** Takes the floating address from whoever has it. It is never unassigned: that would drop its public address. */
  async claim(): Promise<void> {
    const { interfaceId: NetworkInterfaceId, floating } = this.#configuration;
    const request = { NetworkInterfaceId, PrivateIpAddresses: [floating], AllowReassignment: true };
    await this.#ec2.send(new AssignPrivateIpAddressesCommand(request));
  }

  /** A move is done when instance metadata shows it. */
  async ownsAddress(): Promise<boolean> {
    const read = (path: string): Promise<string> => this.#metadata.request(`latest/meta-data/${path}`, {});
    const addresses = await read(`network/interfaces/macs/${await read("mac")}/local-ipv4s`);
    return addresses.split(/\s+/).includes(this.#configuration.floating);
  }

  /** For the Kubernetes API. */
  async token(): Promise<string> {
    const { credential } = this.#configuration;
    if ("eksCluster" in credential) return eksToken(new STSClient(this.#settings), credential.eksCluster);
    const command = new GetParameterCommand({ Name: credential.parameter, WithDecryption: true });
    return (await new SSMClient(this.#settings).send(command)).Parameter?.Value ?? "";
  }
}
