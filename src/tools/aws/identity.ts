import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { type AwsAccess, clientFor } from "./client.js";

/** The id of the account that the credentials belong to. */
export async function accountOf(access: AwsAccess): Promise<string> {
  return (await clientFor(STSClient, access).send(new GetCallerIdentityCommand({}))).Account ?? "";
}

/** The ARN of the credentials' role or user, without its path. */
export async function callerOf(access: AwsAccess): Promise<string> {
  const { Arn = "" } = await clientFor(STSClient, access).send(new GetCallerIdentityCommand({}));
  return Arn.replace(/:sts:(.*):assumed-role\/([^/]+)\/.*/, ":iam:$1:role/$2").replace(/\/.*\//, "/");
}
