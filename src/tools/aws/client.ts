import type { S3ClientConfig } from "@aws-sdk/client-s3";
import { KeelsonError, messageOf } from "../../errors.js";

/** Settings that every AWS SDK client takes. Empty means the SDK's usual look-up of credentials and endpoints. */
export type AwsSettings = Pick<
  S3ClientConfig,
  | "credentials"
  | "defaultsMode"
  | "retryMode"
  | "maxAttempts"
  | "useFipsEndpoint"
  | "useDualstackEndpoint"
  | "userAgentAppId"
  | "authSchemePreference"
  | "forcePathStyle"
> & { readonly endpoint?: string };

/** Keys, or a function that gives them, as the AWS SDK takes either. */
export type AwsCredentials = NonNullable<AwsSettings["credentials"]>;

/** The settings for all of one operation's clients. Without `credentials`, the SDK looks them up as usual. */
export function awsSettings(credentials?: AwsCredentials): AwsSettings {
  return { credentials };
}

/** Whether a failed call may well succeed when it is made again: throttling, a server error or a broken connection. */
export function isTransientAwsError(error: unknown): boolean {
  if (!(error instanceof Error && "$metadata" in error)) return false;
  const { httpStatusCode } = error.$metadata as { httpStatusCode?: number };
  return (
    httpStatusCode === undefined ||
    httpStatusCode === 429 ||
    httpStatusCode >= 500 ||
    /Throttl|LimitExceeded/.test(error.name)
  );
}

export type AwsAccess = AwsSettings & { readonly region: string };

/** Whether AWS answered with one of these error codes. */
export function isAwsError(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && codes.includes(error.name);
}

/** Gives nothing in place of these errors. */
export async function unless<T>(request: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isAwsError(error, ...codes)) return undefined;
    throw error;
  }
}

/** Everything that a paginator yields. */
export async function collect<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

export function tagsOf(list: readonly { Key?: string; Value?: string }[] = []): Record<string, string | undefined> {
  return Object.fromEntries(list.map(({ Key, Value }) => [Key, Value]));
}

/** Turns a failure of the SDK into one for the user, and leaves any other error as it is. */
export function explainAwsError(error: unknown): unknown {
  if (isAwsError(error, "CredentialsProviderError", "TokenProviderError")) {
    const hint = "Set AWS_PROFILE or the AWS_ACCESS_KEY_ID variables, or log in. `keelson rehearse` needs no account.";
    return new KeelsonError(`No AWS credentials could be had: ${messageOf(error)}`, hint, { cause: error });
  }
  if (!(error instanceof Error && "$metadata" in error)) return error;
  const hint = "Check the credentials, their rights, the region and the network, and run the command again.";
  return new KeelsonError(`A call to AWS failed: ${error.name}: ${messageOf(error)}`, hint, { cause: error });
}
