import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Helm } from "../../../src/tools/helm.js";
import { withKubeconfig } from "../../../src/tools/kubeconfig.js";
import { folderWith } from "../../support/project.js";
import { withVariables } from "./servers.js";

const accessWith = (token) => ({
  address: { host: "api.test", port: 443 },
  serverName: "api.test",
  credentials: { ca: "", token },
});

test("the token in Helm's kubeconfig is renewed while Helm runs, also after a failed renewal", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const token = vi.fn().mockResolvedValueOnce("the-first").mockRejectedValueOnce(new Error()).mockResolvedValue("next");
  await withKubeconfig(folderWith(), accessWith(token), async (path) => {
    const { user } = JSON.parse(readFileSync(path, "utf8")).users[0];
    const current = () => readFileSync(user.tokenFile, "utf8").trim();
    expect([Object.keys(user), current()]).toEqual([["tokenFile"], "the-first"]);
    await vi.advanceTimersByTimeAsync(120_000);
    await vi.waitFor(() => expect(current()).toBe("next"), 30_000);
  });
  expect(vi.getTimerCount()).toBe(0);
});

test("Helm gets the proxy variables, and no others of the user's", async () => {
  withVariables({ HTTPS_PROXY: "http://proxy.test", no_proxy: "a.test", AWS_PROFILE: "mine" });
  const folder = folderWith({ helm: `#!/bin/sh\necho "[\\"$HTTPS_PROXY\\", \\"$no_proxy\\", \\"$AWS_PROFILE\\"]"` });
  const program = join(folder, "helm");
  chmodSync(program, 0o755);
  const helm = new Helm({ program, folder, timeoutSeconds: 1, api: { access: accessWith(async () => "token") } });
  expect(await helm.values({ name: "a", namespace: "b" })).toEqual(["http://proxy.test", "a.test", ""]);
});
