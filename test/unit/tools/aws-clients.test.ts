import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { EC2Client } from "@aws-sdk/client-ec2";
import { SSMClient } from "@aws-sdk/client-ssm";
import { expect, test, vi } from "vitest";
import { awsSettings, clientFor, explainAwsError, isTransientAwsError } from "../../../src/tools/aws/client.js";
import { Eks } from "../../../src/tools/aws/eks.js";
import { pollAws } from "../../../src/tools/aws/errors.js";
import { Instances } from "../../../src/tools/aws/instances.js";
import { Parameters } from "../../../src/tools/aws/parameters.js";
import { folderWith } from "../../support/project.js";
import { listen, proxyTo, withVariables } from "./servers.js";

const KEYS = { accessKeyId: "test", secretAccessKey: "test" };
const region = "eu-west-3";

/** Points the SDK at a server with this handler, and away from this computer's own AWS configuration. */
async function aws(handler, variables = {}) {
  const { port, sockets } = await listen(createServer(handler));
  withVariables({
    AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`,
    AWS_MAX_ATTEMPTS: "1",
    AWS_CONFIG_FILE: "/dev/null",
    AWS_SHARED_CREDENTIALS_FILE: "/dev/null",
    AWS_PROFILE: undefined,
    AWS_ACCESS_KEY_ID: undefined,
    ...variables,
  });
  return { port, sockets };
}

const answerEmpty = (request, response) => response.end(request.headers["x-amz-target"] ? "{}" : "<Response/>");
const readParameter = (settings) => new Parameters({ ...settings, region }).get("/a");

async function callThreeServices(settings) {
  for (let count = 0; count < 10; count++) {
    await Promise.all([readParameter(settings), new Eks({ ...settings, region }, "a").token()]);
    await new Instances({ ...settings, region: "us-east-1" }).of("a", "b");
  }
}

test("an operation runs credential_process once, and reuses its connections", async () => {
  const folder = folderWith({
    "process.sh": `echo run >>"\${0%/*}/runs"; echo '{"Version":1,"AccessKeyId":"test","SecretAccessKey":"test"}'`,
  });
  const config = folderWith({ config: `[default]\ncredential_process = /bin/sh ${folder}/process.sh\n` });
  const { sockets } = await aws(answerEmpty, { AWS_CONFIG_FILE: join(config, "config") });
  await callThreeServices(awsSettings());
  expect(readFileSync(join(folder, "runs"), "utf8")).toBe("run\n");
  expect(sockets.length).toBeLessThanOrEqual(2);
});

test("a program's own credential provider is called once for all services", async () => {
  await aws(answerEmpty);
  const provider = vi.fn(async () => ({ ...KEYS, expiration: new Date(Date.now() + 3_600_000) }));
  await callThreeServices(awsSettings(provider));
  expect(provider).toHaveBeenCalledTimes(1);
});

test("there is one client for each operation, service and region", () => {
  const settings = awsSettings(KEYS);
  const clients = [
    clientFor(SSMClient, { ...settings, region }),
    clientFor(SSMClient, { ...settings, region }),
    clientFor(SSMClient, { ...settings, region: "us-east-1" }),
    clientFor(EC2Client, { ...settings, region }),
    clientFor(SSMClient, { ...awsSettings(KEYS), region }),
  ];
  expect(clients.map((client) => clients.indexOf(client))).toEqual([0, 0, 2, 3, 4]);
});

const refuse = (status, __type) => (_, response) => response.writeHead(status).end(JSON.stringify({ __type }));
const stopHalfway = (_, response) => response.writeHead(200, { "content-length": 9 }).write("{");

test.for([
  ["silence", () => undefined, true, "aws-request-failed", /^AWS did not answer in time/],
  ["half a body", stopHalfway, true, "aws-request-failed", /^AWS did not answer in time/],
  ["a hang-up", ({ socket }) => socket.destroy(), true, "aws-request-failed", /^The connection to AWS failed/],
  ["throttling", refuse(400, "ThrottlingException"), true, "aws-request-failed", /Throttling/],
  ["EC2's throttling", refuse(400, "RequestLimitExceeded"), true, "aws-request-failed", /RequestLimit/],
  ["a server error", refuse(503, "Unavailable"), true, "aws-request-failed", /Unavailable/],
  ["a vCPU quota", refuse(400, "VcpuLimitExceeded"), false, "aws-request-failed", /Vcpu/],
  ["another quota", refuse(400, "LimitExceededException"), false, "aws-request-failed", /LimitExceeded/],
  ["a denial", refuse(400, "AccessDeniedException"), false, "aws-request-failed", /AccessDenied/],
  ["an expired token", refuse(400, "ExpiredTokenException"), false, "aws-credentials", /rejected the credentials/],
])("%s is classified and explained", async ([, handler, transient, code, message]) => {
  await aws(handler);
  const error = await readParameter(awsSettings(KEYS, 1500)).catch((thrown) => thrown);
  const explained = explainAwsError(error);
  expect([isTransientAwsError(error), isTransientAwsError(explained)]).toEqual([transient, transient]);
  expect(explained).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("a wait for instances survives a server error", async () => {
  const statuses = [200, 503, 200];
  await aws((_, response) => response.writeHead(statuses.shift()).end("<Response/>"));
  await new Instances({ ...awsSettings(KEYS), region }).terminateAndWait(["i-0abc"], 30);
  expect(statuses).toEqual([]);
});

test("a wait that ends during an outage reports the outage", async () => {
  await aws(refuse(503, "Unavailable"));
  const wait = pollAws(() => readParameter(awsSettings(KEYS)), { milliseconds: 0, interval: 1 });
  await expect(wait).rejects.toMatchObject({ name: "Unavailable" });
});

test("AWS is reached through HTTPS_PROXY, and a refusal by the proxy is not transient", async () => {
  const proxy = await proxyTo();
  await aws(answerEmpty, { HTTPS_PROXY: proxy.url, AWS_ENDPOINT_URL: "https://aws.test" });
  const error = await readParameter(awsSettings(KEYS)).catch((thrown) => thrown);
  expect([proxy.targets, isTransientAwsError(error)]).toEqual([["aws.test:443"], false]);
  expect(explainAwsError(error).message).toMatch(/^The connection to AWS failed: .*403/);
});

test("an explicit endpoint bypasses the handler that follows the proxy variables", async () => {
  const { port, sockets } = await aws(answerEmpty);
  const settings = awsSettings(KEYS);
  const handle = vi.spyOn(settings.requestHandler, "handle");
  await readParameter({ ...settings, endpoint: `http://127.0.0.1:${port}` });
  expect([handle.mock.calls, sockets.length]).toEqual([[], 1]);
});
