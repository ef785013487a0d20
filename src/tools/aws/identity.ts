import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import type { AwsAccess } from "./client.js";

/** The id of the account that the credentials belong to. */
export async function accountOf(access: AwsAccess): Promise<string> {
  return (await new STSClient(access).send(new GetCallerIdentityCommand({}))).Account ?? "";
}
