import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { runThroughSsm } from "../../src/tools/aws/commands.js";

// moto runs no command, so this server stands in for SSM. It gives these answers in turn, in the API reference's form.
async function ssm(...answers) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(JSON.parse(await text(request)));
    const answer = answers.shift();
    response.writeHead(answer.status ?? (answer.__type ? 400 : 200)).end(JSON.stringify(answer));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close());
  const credentials = { accessKeyId: "test", secretAccessKey: "test" };
  const access = {
    region: "eu-west-3",
    endpoint: `http://127.0.0.1:${server.address().port}`,
    credentials,
    maxAttempts: 1,
  };
  return { requests, run: (...command) => runThroughSsm(access, "i-0abc", command) };
}

const SENT = { Command: { CommandId: "0" } };

test("a command keeps its words, and is waited for from before SSM lists it", async () => {
  const done = { Status: "Success", StandardOutputContent: "said" };
  const { run, requests } = await ssm(SENT, { __type: "InvocationDoesNotExist" }, { Status: "InProgress" }, done);
  expect(await run("printf", "%s|", "two words", "$HOME")).toBe("said");
  expect((await execa("sh", ["-c", ...requests[0].Parameters.commands])).stdout).toBe("two words|$HOME|");
});

test.for([
  [[{ __type: "InvalidInstanceId" }], /^SSM does not list i-0abc/],
  [[SENT, { Status: "Failed", StandardErrorContent: "No peer\nfailed to run commands: exit status 1" }], /^No peer$/],
  [[SENT, { Status: "TimedOut", StatusDetails: "DeliveryTimedOut" }], /DeliveryTimedOut/],
])("a failure gives its cause (%#)", async ([answers, message]) => {
  await expect((await ssm(...answers)).run("true")).rejects.toMatchObject({
    code: "command-failed",
    message: expect.stringMatching(message),
  });
});

test("the wait for a command survives throttling and a server error", async () => {
  const errors = [{ __type: "ThrottlingException" }, { __type: "InternalServerError", status: 500 }];
  const { run } = await ssm(SENT, ...errors, { Status: "Success", StandardOutputContent: "done" });
  expect(await run("true")).toBe("done");
});
