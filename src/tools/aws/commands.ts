import { GetCommandInvocationCommand, SendCommandCommand, SSMClient } from "@aws-sdk/client-ssm";
import { KeelsonError } from "../../errors.js";
import { shellQuote } from "../../format/shell.js";
import { poll } from "../poll.js";
import { type AwsAccess, unless } from "./client.js";

/** SSM's least time for a command to reach its machine, and this driver's for it to run. */
const SECONDS = { delivery: 30, execution: 300 };

/** Runs a command as root through SSM, and gives what it printed. */
export async function runThroughSsm(
  access: AwsAccess,
  id: string,
  command: readonly string[],
  signal?: AbortSignal,
): Promise<string> {
  const client = new SSMClient(access);
  const request = new SendCommandCommand({
    InstanceIds: [id],
    DocumentName: "AWS-RunShellScript",
    TimeoutSeconds: SECONDS.delivery,
    Parameters: { commands: [command.map(shellQuote).join(" ")], executionTimeout: [String(SECONDS.execution)] },
  });
  const sent = await unless(client.send(request), "InvalidInstanceId");
  if (!sent) throw new KeelsonError("SSM does not know the machine as running");

  const deliveredBy = performance.now() + SECONDS.delivery * 1000;
  const result = await poll(
    async () => {
      const query = new GetCommandInvocationCommand({ CommandId: sent.Command?.CommandId, InstanceId: id });
      const invocation = await unless(client.send(query), "InvocationDoesNotExist");
      const status = invocation?.Status ?? "Pending";
      if (["Pending", "Delayed"].includes(status)) return performance.now() > deliveredBy ? null : undefined;
      return status === "InProgress" ? undefined : invocation;
    },
    { milliseconds: (SECONDS.delivery + SECONDS.execution) * 1000, interval: 500, signal },
  );
  if (!result) throw new KeelsonError("The machine does not answer through SSM");
  if (result.Status === "Success") return result.StandardOutputContent ?? "";
  const complaint = result.StandardErrorContent?.replace(/^failed to run commands:.*/m, "").trim();
  throw new KeelsonError(complaint || `SSM reports ${result.StatusDetails ?? result.Status}`);
}
