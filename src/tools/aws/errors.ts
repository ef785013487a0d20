import { isThrottlingError } from "@smithy/core/retry";
import { failure, hasCode, isFailure, KeelsonError, messageOf } from "../../errors.js";
import { type PollOptions, poll } from "../poll.js";

type SdkError = Parameters<typeof isThrottlingError>[0];

const TIMEOUT_CODES = ["ETIMEDOUT", "UND_ERR_CONNECT_TIMEOUT", "UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT"];
const CONNECTION_CODES = [
  ...["ECONNRESET", "ECONNREFUSED", "EPIPE", "EHOSTUNREACH", "ENETUNREACH", "ENETDOWN", "ENOTFOUND", "EAI_AGAIN"],
  ...["UND_ERR_SOCKET", "UND_ERR_PRX_CONN"],
];
const REJECTED_CREDENTIALS = [
  ...["ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId", "UnrecognizedClientException"],
  ...["AuthFailure", "InvalidAccessKeyId"],
];

/** Whether AWS answered with one of these error codes. */
export function isAwsError(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && codes.includes(error.name);
}

/** The SDK marks its errors with `$metadata`, except for those of a response body that the caller streams. */
function isSdkError(error: unknown): error is SdkError {
  return error instanceof Error && ("$metadata" in error || hasCode(error, "UND_ERR_BODY_TIMEOUT", "UND_ERR_SOCKET"));
}

const timedOut = (error: Error): boolean => hasCode(error, ...TIMEOUT_CODES) || error.name === "TimeoutError";

/**
 * Whether a failed call may succeed when it is repeated: throttling, a server error, a time-out or a lost connection.
 * An exhausted quota, bad credentials and an untrusted certificate are not transient.
 */
export function isTransientAwsError(error: unknown): boolean {
  if (isFailure(error, "aws-request-failed")) return isTransientAwsError(error.cause);
  if (!isSdkError(error)) return false;
  // The SDK counts this as throttling, but the services that Keelson calls use it for quotas.
  if (error.name === "LimitExceededException") return false;
  const status = error.$metadata?.httpStatusCode ?? 0;
  return (
    isThrottlingError(error) ||
    (status >= 500 && status !== 501) ||
    timedOut(error) ||
    isAwsError(error, "RequestTimeout", "RequestTimeoutException") ||
    hasCode(error, ...CONNECTION_CODES)
  );
}

/** Like `poll`, but keeps asking after a transient error. Throws that error if the last attempt failed with it. */
export async function pollAws<T>(ask: () => Promise<T | undefined>, options: PollOptions): Promise<T | undefined> {
  let lastError: unknown;
  const answer = await poll(() => {
    lastError = undefined;
    return ask().catch((error: unknown) => {
      if (!isTransientAwsError(error)) throw error;
      lastError = error;
      return undefined;
    });
  }, options);
  if (lastError) throw lastError;
  return answer;
}

/** Turns an error of the SDK into one for the user, and returns any other error as it is. */
export function explainAwsError(error: unknown): unknown {
  const options = { cause: error };
  if (isAwsError(error, "CredentialsProviderError", "TokenProviderError")) {
    const hint =
      "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws sso login`. `keelson rehearse` needs no account.";
    return failure("aws-credentials", `No AWS credentials were found: ${messageOf(error)}`, hint, options);
  }
  if (!isSdkError(error) || error instanceof KeelsonError) return error;
  if (isAwsError(error, ...REJECTED_CREDENTIALS)) {
    const hint = "Log in again or renew the access key. `aws sts get-caller-identity` shows whether it works.";
    return failure("aws-credentials", `AWS rejected the credentials: ${error.name}: ${error.message}`, hint, options);
  }
  const status = error.$metadata?.httpStatusCode;
  if (status === undefined || status < 300) {
    const what = timedOut(error) ? "AWS did not answer in time" : "The connection to AWS failed";
    const hint = "Check the network, the region, HTTPS_PROXY and AWS_ENDPOINT_URL, then run the command again.";
    return failure("aws-request-failed", `${what}: ${messageOf(error)}`, hint, options);
  }
  const hint = isTransientAwsError(error)
    ? "AWS is throttling requests or has an outage. Wait a few minutes, then run the command again."
    : "Check the credentials' IAM permissions, the account's quotas and the region, then run the command again.";
  return failure("aws-request-failed", `A call to AWS failed: ${error.name}: ${messageOf(error)}`, hint, options);
}
