import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { printHcl } from "../../src/format/hcl/print.js";
import { ref, template } from "../../src/format/hcl/syntax.js";
import { printEnvironment } from "../../src/format/shell.js";
import { printYaml } from "../../src/format/yaml.js";
import { render } from "../../src/index.js";
import { run } from "../support/programs.js";
import { edited, folderWith, projectOf } from "../support/project.js";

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
});

describe("user data keeps", () => {
  test("a postBoot file, whatever its bytes", async () => {
    const text = edited({ "pools.batch.postBoot": [{ file: "step" }], allow: ["boot/windows-text"] });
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
