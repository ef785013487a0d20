import { gzipSync } from "node:zlib";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { GZIP_MARGIN, SURELY_FITS } from "../src/checks/boot.js";
import { fitName, Names } from "../src/cluster/names.js";
import { pinsOf, resolve } from "../src/cluster/resolve.js";
import { allocateSubnets } from "../src/cluster/subnets.js";
import { check, load, render } from "../src/index.js";
import { printHcl } from "../src/render/hcl/print.js";
import { ref, template } from "../src/render/hcl/syntax.js";
import { printEnvironment } from "../src/render/shell.js";
import { printYaml } from "../src/render/yaml.js";
import { Cidr } from "../src/spec/cidr.js";
import { run } from "./support/programs.js";
import { EVERYTHING, EXAMPLE, edited, folderWith, projectOf } from "./support/project.js";

const seed = 20_261_225;
fc.configureGlobal({ seed });

const AWKWARD = [
  "${",
  "%{",
  "$",
  "%",
  "{",
  "}",
  "~",
  '"',
  "'",
  "\\",
  "\n",
  "\r",
  "\t",
  " ",
  "#",
  ": ",
  "- ",
  "`",
  "$(",
  "!",
  "&",
  "*",
  "|",
  "\u2028",
  "\u0085",
  "\uFEFF",
  "\x7f",
  "é",
  "😀",
];
const WORDS = [
  "",
  "for",
  "null",
  "true",
  "yes",
  "On",
  "y",
  "~",
  "=",
  "<<",
  "007",
  "0o7",
  "1_000",
  "1:30",
  "1e3",
  ".inf",
  "2026-01-02",
  "---",
  "a\n",
  "a\n\n",
  "\na",
  " a\nb",
  "a \nb",
  "a\n  b\n\nc",
];
const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom(...AWKWARD, "a") }),
  fc.string({ unit: fc.constantFrom("$", "%", "{", "}", "a") }),
  fc.string({ unit: fc.constantFrom("a", " ", "\n", "#", "-", ":") }),
);
const TEXTS = [...WORDS, ...fc.sample(anyText, 1500)];

describe("any string survives", () => {
  test("HCL, as a value, a key and beside an expression", async () => {
    // HCL itself composes Unicode, which is why `check` refuses a tag that is not composed.
    const texts = TEXTS.map((text) => text.normalize());
    const all = texts.map((text) => ({
      keyed: { [text]: 1, neighbour_: 2 },
      text,
      joined: template(text, ref("(1)"), text),
    }));
    const cwd = folderWith({ "main.tf": printHcl([{ type: "output", labels: ["all"], body: { value: all } }]) });
    await run("tofu", ["fmt", "-check", "-diff"], { cwd });
    await run("tofu", ["apply", "-auto-approve"], { cwd });
    const { stdout } = await run("tofu", ["output", "-json", "all"], { cwd });
    const joined = (text) => (text === "" ? 1 : `${text}1${text}`.normalize());
    expect(JSON.parse(stdout)).toEqual(
      texts.map((text) => ({ keyed: { [text]: 1, neighbour_: 2 }, text, joined: joined(text) })),
    );
  });

  test("YAML, as cloud-init's reader and a YAML 1.2 reader see it", async () => {
    const all = TEXTS.map((text) => ({ [text]: [text], last_: text }));
    const input = printYaml(all);
    expect(input).toMatch(/^[ -~\n]*$/);
    expect(parse(input)).toEqual(all);
    const script = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)";
    expect(JSON.parse((await run("moto", ["-c", script], { input })).stdout)).toEqual(all);
  });

  test("a shell's environment file", async () => {
    const texts = TEXTS.filter((text) => !text.includes("\0"));
    const cwd = folderWith({
      env: printEnvironment(Object.fromEntries(texts.map((text, index) => [`V${index}`, text]))),
    });
    const script = `. ./env; for ((i = 0; i < ${texts.length}; i++)); do name=V$i; printf '%s\\0' "\${!name}"; done`;
    const { stdout } = await execa("bash", ["-c", script], { cwd, encoding: "buffer" });
    expect(Buffer.from(stdout).toString().split("\0").slice(0, -1)).toEqual(texts);
  });

  test("a postBoot file, whatever its bytes", async () => {
    const text = edited({ "pools.batch.postBoot": [{ file: "step" }] });
    const bytes = fc.oneof(fc.uint8Array(), anyText).map((value) => Buffer.from(value));
    const survives = async (step) => {
      const config = parse(render(await projectOf(text, { step })).get("infra/boot/pool-batch.yaml"), {
        version: "1.1",
      });
      const { content, encoding } = config.write_files.find(({ path }) => path.includes("post-boot"));
      expect(Buffer.from(content, encoding ? "base64" : "utf8")).toEqual(step);
    };
    await fc.assert(fc.asyncProperty(bytes, survives));
  });
});

describe("any file", () => {
  const pathsIn = (value, path = []) =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([key, item]) => [[...path, key], ...pathsIn(item, [...path, key])])
      : [];
  const base = parse(EVERYTHING);
  const paths = pathsIn(base);
  const valueAt = (root, path) => path.reduce((value, key) => value?.[key], root);
  const plausible = fc.constantFrom(
    0,
    1,
    5,
    false,
    "none",
    "single",
    "spot",
    "gp2",
    "1.31",
    "10.0.0.0/24",
    "10.0.0.0/28",
    "us-west-2z",
    [],
    {},
    null,
  );
  const replacement = fc.oneof(
    fc.constant(undefined),
    plausible,
    fc.constantFrom(...paths).map((path) => valueAt(base, path)),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const mutant = fc
    .array(fc.tuple(fc.constantFrom(...paths), replacement), { minLength: 1, maxLength: 3 })
    .map((edits) => {
      const file = structuredClone(base);
      for (const [path, value] of edits) {
        const parent = valueAt(file, path.slice(0, -1));
        if (Array.isArray(parent) && value === undefined) parent.splice(Number(path.at(-1)), 1);
        else if (parent && typeof parent === "object") parent[path.at(-1)] = structuredClone(value);
      }
      return JSON.stringify(file, null, 1);
    });

  test("either gets diagnostics with a place and a fix, or renders a module that OpenTofu parses", async () => {
    const modules = new Map();
    for (const [index, text] of fc.sample(mutant, 1500).entries()) {
      const project = await projectOf(text, {}, "cluster.json");
      const { ok, diagnostics } = await check(project);
      for (const diagnostic of diagnostics) {
        const filled = expect.stringMatching(/\w/);
        expect(diagnostic, text).toMatchObject({
          line: expect.any(Number),
          column: expect.any(Number),
          message: filled,
          hint: filled,
        });
        expect(diagnostic.message + diagnostic.hint, text).not.toMatch(/undefined|NaN|\[object/);
      }
      if (!ok) continue;
      const hcl = [...render(project)].flatMap(([path, content]) => (path.endsWith(".tf") ? [content] : [])).join("\n");
      const declared = Array.from(hcl.matchAll(/^(?:resource|(data)) "(\w+)" "(\w+)"/gm), (match) =>
        match.slice(1).filter(Boolean).join("."),
      );
      expect(new Set(declared).size, text).toBe(declared.length);
      const used = hcl.match(/(?<![\w"])(data\.)?aws_\w+\.\w+/g);
      expect(
        used.filter((address) => !declared.includes(address)),
        text,
      ).toEqual([]);
      modules.set(`${index}.tf`, hcl);
    }
    expect(modules.size).toBeGreaterThan(100);
    await run("tofu", ["fmt", "-check", "-diff"], { cwd: folderWith(modules) });
  });
});

describe("allocation", () => {
  const zoneSet = (letters) =>
    fc.uniqueArray(fc.constantFrom(...[...letters].map((letter) => `eu-north-1${letter}`)), {
      minLength: 1,
      maxLength: 6,
    });
  const vpc = (longest) => fc.integer({ min: 16, max: longest }).map((prefix) => Cidr.of(`10.8.0.0/${prefix}`));

  test("never overlaps, and with a lock never renumbers", () => {
    const holds = (range, history) => {
      let pinned = new Map();
      let edges = {};
      for (const zones of history) {
        // Edges come and go with the zones.
        const lock = { subnets: Object.fromEntries(pinned), edges };
        const { subnets: next, edgeSubnets } = allocateSubnets(range, zones.toSorted(), zones.slice(0, 2), lock);
        for (const [name, subnet] of edgeSubnets) expect(subnet).toEqual(edges[name]?.subnet ?? subnet);
        edges = Object.fromEntries([...edgeSubnets].map(([name, subnet]) => [name, { subnet }]));
        for (const zone of zones) if (pinned.has(zone)) expect(next.get(zone)).toEqual(pinned.get(zone));
        const subnets = [...new Map([...pinned, ...next]).values(), ...Object.values(edges)].flatMap(Object.values);
        for (const subnet of subnets) {
          expect(range.contains(subnet) && subnet.prefix <= 28 && subnet.first % subnet.size === 0).toBe(true);
          expect(subnets.filter((other) => other.overlaps(subnet))).toHaveLength(1);
        }
        pinned = next;
      }
    };
    fc.assert(fc.property(vpc(28), fc.array(zoneSet("abcdefghijkz"), { minLength: 2 }), holds), { numRuns: 300 });
  });

  test("without a lock, gives a zone the same subnets whichever others there are", () => {
    const holds = (range, zones) => {
      const allocate = (some) => allocateSubnets(range, some, [], undefined).subnets;
      const together = allocate(zones);
      expect(together.size).toBe(zones.length);
      for (const zone of zones) expect(together.get(zone)).toEqual(allocate([zone]).get(zone));
    };
    fc.assert(fc.property(vpc(23), zoneSet("abcdefgh"), holds));
  });

  test("with a lock, new zones move neither the control plane, the NAT gateway nor a default", async () => {
    const clusterOf = async (zones, lock) => {
      const changes = {
        "aws.zones": zones,
        "controlPlane.count": 3,
        pools: undefined,
        network: undefined,
        "kubernetes.version": undefined,
      };
      return resolve((await load(parse(edited(changes)))).content.spec, new Map(), lock);
    };
    const holds = async (zones, more) => {
      const first = await clusterOf(zones);
      const lock = { ...pinsOf(first, 1), network: { ...pinsOf(first, 1).network, pods: Cidr.of("172.30.0.0/16") } };
      const later = await clusterOf([...new Set([...more, ...zones])], lock);
      expect(later.controlPlane.members).toEqual(first.controlPlane.members);
      expect(later.network.zones).toEqual(expect.arrayContaining(first.network.zones));
      expect(String(later.network.pods)).toBe("172.30.0.0/16");
    };
    await fc.assert(fc.asyncProperty(zoneSet("abcdef"), zoneSet("abcdef"), holds), { numRuns: 40 });
  });
});

test("every name that a valid file can give suits AWS", () => {
  const label = (longest) =>
    fc
      .oneof(
        fc.stringMatching(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, { size: "large" }),
        fc.constantFrom("sg-1", "internal-a", "aws", "ssm", "a"),
      )
      .filter((name) => name.length <= longest);
  const suits = (cluster, pool) => {
    const names = new Names(cluster);
    for (const scheme of ["internal", "public"])
      expect(names.loadBalancer(scheme)).toMatch(/^(?!internal-)[a-z][a-z0-9-]{0,30}[a-z0-9]$/);
    expect(names.rolePrefix("control-plane")).toMatch(/^[\w+=,.@-]{1,38}$/);
    expect(names.launchTemplatePrefix(pool)).toMatch(/^[\w()./-]{3,99}$/);
    expect(names.securityGroupPrefix("workers")).toMatch(/^(?!sg-)[\w.-]{1,229}$/);
    for (const name of names.machineParameters) expect(name).toMatch(/^\/(?!aws|ssm)[\w./-]+$/);
  };
  fc.assert(fc.property(label(40), label(63), suits), { numRuns: 300 });
  expect(fitName(`${"a".repeat(39)}1`, 32)).not.toBe(fitName(`${"a".repeat(39)}2`, 32));
  expect(new Names("a").of("b-c")).not.toBe(new Names("a-b").of("c"));
});

test("user data that `check` lets through fits after OpenTofu's own compression", async () => {
  const noise = (length) => Buffer.from(fc.sample(fc.uint8Array({ minLength: length, maxLength: length }), 1)[0]);
  const text = edited({ "controlPlane.postBoot": [{ file: "step" }] }, EXAMPLE);
  // Control characters are the text that grows most in YAML.
  const steps = [noise(SURELY_FITS).map((byte) => (byte % 31) + 1), noise(SURELY_FITS), noise(3000)];
  const files = {};
  for (const [index, step] of steps.entries()) {
    files[index] = render(await projectOf(text, { step })).get("infra/boot/control-plane-1.yaml");
    const input = `length(base64gzip(file("${index}"))) * 3 / 4`;
    const size = Number((await run("tofu", ["console"], { cwd: folderWith(files), input })).stdout);
    expect(size).toBeLessThanOrEqual(Math.min(16_384, gzipSync(files[index]).length + GZIP_MARGIN));
  }
});
