import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { standInCharts } from "../support/charts.js";
import { persistentCluster } from "../support/persistent.js";
import { CLI, keelson, needs } from "../support/programs.js";
import { COMPANY, COMPANY_FILES, edited } from "../support/project.js";

const SECRET = 'tr0ub4dor "and" three';
const env = { KEELSON_CHART_DIR: standInCharts(), ORDERS_DB_PASSWORD: SECRET };

test("no file, log or process argument has the secret value", async (context) => {
  needs(context, "strace", "strace", "-V");
  const { cwd, remove } = persistentCluster(edited({ "aws.extraTofu": undefined }, COMPANY), { files: COMPANY_FILES });
  onTestFinished(remove);
  const trace = join(cwd, "arguments.log");
  const strace = ["-DDD", "-f", "--seccomp-bpf", "-qq", "-e", "trace=execve", "-s", "100000", "-o", trace];
  const options = { cwd, env: { ...env, TMPDIR: cwd }, stdin: "ignore", stdout: { file: join(cwd, "out.log") } };
  const shell = ["sh", "-c", 'exec "$@" >out.log 2>err.log', "sh", "strace", ...strace];
  await execa(shell[0], [...shell.slice(1), process.execPath, CLI, "up", "--sandbox", "--yes", "--json"], {
    ...options,
    stdout: "ignore",
    stderr: "ignore",
  });
  await keelson(["render", "--out", "out"], { cwd, env, reject: true });
  expect(JSON.parse(readFileSync(join(cwd, "out.log"))).changes).toContainEqual(
    expect.objectContaining({ address: "release.shop/orders" }),
  );

  expect(readFileSync(trace, "utf8")).toMatch(/helm", "upgrade".*"orders"/);
  const files = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const spellings = ["tr0ub4dor", Buffer.from(SECRET).toString("base64").slice(0, 12)];
  const leaks = files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => spellings.some((one) => readFileSync(path).includes(one)));
  expect([files.length > 40, leaks]).toEqual([true, []]);
});
