import {
  DeleteParametersCommand,
  GetParameterCommand,
  ListTagsForResourceCommand,
  PutParameterCommand,
  paginateGetParametersByPath,
  SSMClient,
} from "@aws-sdk/client-ssm";
import { type AwsAccess, clientFor, collect, tagsOf, unless } from "./client.js";

const DELETE_BATCH = 10;

/** SSM's Parameter Store. */
export class Parameters {
  readonly #client: SSMClient;

  constructor(access: AwsAccess) {
    this.#client = clientFor(SSMClient, access);
  }

  async get(name: string): Promise<string | undefined> {
    const request = this.#client.send(new GetParameterCommand({ Name: name, WithDecryption: true }));
    return (await unless(request, "ParameterNotFound"))?.Parameter?.Value;
  }

  async put(name: string, value: string, type: "String" | "SecureString"): Promise<void> {
    const parameter = { Name: name, Value: value, Type: type };
    await this.#client.send(new PutParameterCommand({ ...parameter, Overwrite: true, Tier: "Intelligent-Tiering" }));
  }

  /** The names of all parameters below a path. */
  async list(folder: string): Promise<string[]> {
    const pages = paginateGetParametersByPath({ client: this.#client }, { Path: `${folder}/`, Recursive: true });
    return (await collect(pages, (page) => page.Parameters)).flatMap(({ Name }) => Name ?? []);
  }

  async tags(name: string): Promise<Record<string, string | undefined>> {
    const request = this.#client.send(new ListTagsForResourceCommand({ ResourceType: "Parameter", ResourceId: name }));
    return tagsOf((await unless(request, "InvalidResourceId"))?.TagList);
  }

  async remove(names: readonly string[]): Promise<void> {
    for (let start = 0; start < names.length; start += DELETE_BATCH) {
      await this.#client.send(new DeleteParametersCommand({ Names: names.slice(start, start + DELETE_BATCH) }));
    }
  }
}
