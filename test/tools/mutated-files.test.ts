import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { check, render } from "../../src/index.js";
import { run } from "../support/programs.js";
import { EVERYTHING, folderWith, projectOf } from "../support/project.js";

const seed = 20_261_225;
fc.configureGlobal({ seed });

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
    for (const [index, text] of fc.sample(mutant, 750).entries()) {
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
    expect(modules.size).toBeGreaterThan(50);
    await run("tofu", ["fmt", "-check", "-diff"], { cwd: folderWith(modules) });
  });
});
