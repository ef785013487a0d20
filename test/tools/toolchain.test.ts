import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fetchMicromamba, OWN_BUILD } from "../../src/tools/micromamba.js";
import { PROGRAMS } from "../../src/tools/programs.js";
import { Toolchain } from "../../src/tools/toolchain.js";
import { releases, withPrograms } from "../support/installers.js";
import { keelson, keelsonJson } from "../support/programs.js";
import { EXAMPLE, folderWith, TALOS } from "../support/project.js";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

test("a program on PATH is taken if its version fits", async () => {
  const env = withPrograms({ tofu: "echo OpenTofu v1.12.6" });
  expect(await new Toolchain({ env }).find("tofu")).toBe(join(env.PATH, "tofu"));
});

test.for([
  ["4.1.0", undefined],
  ["4.1.1", "PATH"],
])("only a Helm that keeps an object whose API version changes is taken from PATH: %s", async ([version, source]) => {
  const env = withPrograms({ helm: `echo v${version}+g1234567` });
  expect((await new Toolchain({ env }).locate(PROGRAMS.helm))?.source).toBe(source);
});

test("`doctor` warns of programs that are newer than the tested ones or out of support, and accepts them", async () => {
  const env = withPrograms({ talosctl: "echo Talos v1.60.0", helm: "echo v5.0.0", tofu: "echo OpenTofu v1.11.14" });
  const { ok, tools } = await keelsonJson(["doctor"], { env: { ...env, KEELSON_TODAY: "2026-08-19" } });
  expect({ ok, ...Object.fromEntries(tools.map((tool) => [tool.name, tool])) }).toMatchObject({
    ok: true,
    talosctl: { version: "1.60.0", warnings: [expect.stringContaining("talosctl 1.60.0 on PATH is newer")] },
    helm: { status: "installable", warnings: [expect.stringMatching(/helm 5\.0\.0 .* so Keelson uses 4/)] },
    tofu: { warnings: [expect.stringContaining("OpenTofu 1.11 ended on 2026-08-19")] },
  });
});

test("a failed installation shows its cause, and its remains are not taken for a program", async () => {
  const env = withPrograms({ conda: '/bin/mkdir -p "$5/bin"; echo "no route to $8" >&2; exit 1' });
  for (const _ of [1, 2]) await expect(new Toolchain({ env }).find("etcd")).rejects.toThrow("no route to conda-forge");
});

test("`doctor` finds what the tests installed", async () => {
  expect((await keelsonJson(["doctor"])).tools.filter(({ status }) => status !== "found")).toEqual([]);
});

test.for([
  ["check", EXAMPLE, []],
  ["render --out out", EXAMPLE, []],
  ["doctor", EXAMPLE, []],
  ["status --sandbox", EXAMPLE, []],
  ["down --sandbox --yes", TALOS, []],
  ["down --sandbox --yes", EXAMPLE, ["moto"]],
  ["plan --sandbox", TALOS, ["talosctl"]],
  ["rehearse", TALOS, ["talosctl", "kubernetes-helm", "etcd", "kubernetes-server"]],
])("`%s` installs only what it needs (%#)", async ([command, file, packages]) => {
  // This installer makes empty environments, so each command fails at the first program that it runs.
  const env = withPrograms({ conda: '/bin/mkdir -p "$5"; echo "${9%%=*}" >>"$KEELSON_CACHE_DIR/asked"' });
  await keelson(command.split(" "), { cwd: folderWith({ "cluster.yaml": file }), env });
  const asked = join(env.KEELSON_CACHE_DIR, "asked");
  expect(existsSync(asked) ? readFileSync(asked, "utf8").trim().split("\n") : []).toEqual(packages);
});

describe("with no installer on PATH", () => {
  const asset = `micromamba-${OWN_BUILD.platform}`;

  test("`doctor` calls a program of the wrong version installable, and downloads nothing", async () => {
    const { env, requests } = await releases({});
    const report = await keelsonJson(["doctor"], {
      env: { ...withPrograms({ tofu: "echo OpenTofu v1.9.1" }), ...env },
    });
    expect([report.exitCode, report.tools[0], requests]).toMatchObject([
      0,
      { name: "tofu", status: "installable" },
      [],
    ]);
  });

  test.for([
    [
      "is another program",
      { [asset]: "#!/bin/sh\n", [`${asset}.sha256`]: "0".repeat(64) },
      /has the SHA-256 \w+, but should have/,
    ],
    ["is missing", {}, /could not download http.*: status 404/],
  ])("a download that %s is an error with a fix, and nothing of it is kept", async ([, files, message]) => {
    const env = { ...withPrograms({}), ...(await releases(files)).env };
    const { error } = await keelsonJson(["doctor", "--install"], { env });
    expect(error).toMatchObject({ message: expect.stringMatching(message), hint: expect.stringContaining("on PATH") });
    expect(readdirSync(join(env.KEELSON_CACHE_DIR, "tools"))).toEqual([]);
  });

  test("the published digest counts only where Keelson pins none", async () => {
    const { env } = await releases({ "micromamba-x": "program", "micromamba-x.sha256": `${sha256("program")}\n` });
    const path = join(folderWith(), "micromamba");
    await expect(fetchMicromamba(path, { platform: "x", sha256: sha256("other") }, { env })).rejects.toThrow(
      "should have",
    );
    await fetchMicromamba(path, { platform: "x" }, { env });
    expect(readFileSync(path, "utf8")).toBe("program");
  });
});
