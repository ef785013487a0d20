import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, expect } from "vitest";
import { removeSandbox } from "../../src/sandbox/folder.js";
import { runOn } from "../../src/sandbox/ground.js";
import { Sandbox } from "../../src/sandbox/sandbox.js";
import { Instances } from "../../src/tools/aws/instances.js";
import { poll } from "../../src/tools/poll.js";
import { apiOf, standInCharts } from "./charts.js";
import { keelson, keelsonJson } from "./programs.js";
import { edited, folderWith } from "./project.js";
import { untilItSays } from "./sandbox.js";

const WEB = `
apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      terminationGracePeriodSeconds: 8
      containers:
        - name: web
          image: busybox
          command: [sh, -c, "mkdir /www && echo hello >/www/index.html && exec httpd -f -p 8080 -h /www"]
          readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 5 }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { clusterIP: 10.96.0.80, selector: { app: web }, ports: [{ port: 80, targetPort: 8080 }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { minAvailable: 1, selector: { matchLabels: { app: web } } }
`;

const ASK = `while ((SECONDS < 3000)) && [[ ! -e /run/enough ]]; do
  curl --silent --show-error --max-time 10 http://10.96.0.80/ 2>&1 || echo "failed at $(date +%T)"; sleep 0.1
done; rm /run/enough`;

/** The example with a Deployment, on booted machines, in a sandbox that lasts as long as the test file. */
export function bootedCluster(first) {
  let text = edited({ "pools.batch": undefined, manifests: { web: { path: "web.yaml" } }, ...first });
  const cwd = folderWith({ "cluster.yaml": text, "web.yaml": WEB });
  const folder = join(cwd, ".keelson/spot-lab.sandbox");
  const options = { cwd, env: { KEELSON_CHART_DIR: standInCharts() } };
  afterAll(() => removeSandbox(folder));

  const cluster = {
    cwd,
    sandbox: () => Sandbox.resume(folder, {}),
    api: async () => apiOf(await cluster.sandbox()),
    edit(changes) {
      text = edited(changes, text);
      writeFileSync(join(cwd, "cluster.yaml"), text);
    },
    run: (...args) => keelsonJson([...args, "--sandbox"], options),
    async succeed(...args) {
      const result = await cluster.run(...args);
      if (!result.ok) throw new Error(`${JSON.stringify(result.layers ?? "")}\n${result.stderr.slice(-6000)}`);
      return result;
    },
    /** Runs a command until it says this, and then until `condition` holds, and kills it there. */
    async kill(command, pattern, condition = async () => true) {
      const child = keelson([command, "--sandbox", "--yes"], options);
      await untilItSays(child, pattern);
      const ended = child.then(({ stderr }) => Promise.reject(new Error(`It ended first:\n${stderr.slice(-6000)}`)));
      await Promise.race([cluster.until(condition), ended]);
      child.kill("SIGKILL");
      await child;
    },
    access: async () => ({ ...(await cluster.sandbox()).cloud.sdkSettings, region: "eu-north-1" }),
    instances: async () => new Instances(await cluster.access()),
    async machines() {
      const { controlPlane, pools } = await cluster.run("status");
      return { members: controlPlane.instances, workers: pools.flatMap(({ instances }) => instances) };
    },
    on: async ({ id }, script) =>
      runOn((await cluster.sandbox()).lab.onMachine(id), [
        "systemd-run",
        "--quiet",
        "--pipe",
        "--setenv=HOME=/root",
        "bash",
        "-c",
        script,
      ]),
    async until(ask) {
      expect(
        await poll(
          () =>
            ask().then(
              (met) => met || undefined,
              () => undefined,
            ),
          { milliseconds: 300_000, interval: 1000 },
        ),
        String(ask),
      ).toBeTruthy();
    },
    async served() {
      const [api, { members }] = [await cluster.api(), await cluster.machines()];
      await cluster.until(
        async () => (await api.get("/apis/apps/v1/namespaces/default/deployments/web")).status.readyReplicas === 2,
      );
      await cluster.until(() => cluster.on(members[0], "curl --silent --max-time 2 http://10.96.0.80/"));
      return members[0];
    },
    /** A control plane asks the Deployment's Service ten times a second meanwhile. */
    async withoutAFailedRequest(work) {
      const member = await cluster.served();
      const [program, ...prefix] = (await cluster.sandbox()).lab.onMachine(member.id);
      const stream = execa(program, [...prefix, "bash", "-c", ASK], { reject: false });
      try {
        await work();
      } finally {
        await cluster.on(member, "touch /run/enough");
      }
      const lines = (await stream).stdout.split("\n");
      console.log(`${lines.length} requests`);
      expect([lines.length > 100, lines.filter((line) => line !== "hello")]).toEqual([true, []]);
    },
  };
  return cluster;
}
