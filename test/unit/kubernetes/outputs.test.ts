import { expect, test } from "vitest";
import { partsOfPath } from "../../../src/config/schema/charts.js";
import { isUnknown, refuseMissingOutputs, settle } from "../../../src/kubernetes/addons/outputs.js";
import { maskSecrets } from "../../../src/kubernetes/addons/secrets.js";
import { diffObjects, diffValues } from "../../../src/kubernetes/addons/values.js";

const PLANNED = new Map(
  Object.entries({
    roles: { value: { old: "a" }, unknown: { new: true }, sensitive: false },
    later: { value: undefined, unknown: true, sensitive: false },
    hidden: { value: { password: "b" }, unknown: false, sensitive: true },
    nothing: { value: null, unknown: false, sensitive: false },
  }),
);

test("a part of an output is known unless it, or something around it or within it, is not", () => {
  const unknown = ["roles", "roles.old", "roles.new", "later.any[0]", "hidden", "absent"].filter((output) =>
    isUnknown(PLANNED, partsOfPath(output)),
  );
  expect(unknown).toEqual(["roles", "roles.new", "later.any[0]"]);
});

test("the apply fills in what the plan did not know, and changes nothing that it showed", () => {
  const applied = new Map([
    ["roles", { value: { old: "changed", new: "c" } }],
    ["later", { value: [1] }],
  ]);
  const settled = settle(PLANNED, applied);
  expect([settled.get("roles").value, settled.get("later").value]).toEqual([{ old: "a", new: "c" }, [1]]);
});

test.for([
  ["absent", /there is no output absent$/],
  ["nothing", /the output nothing is null$/],
  ["nothing.a.b", /the output nothing is null$/],
  ["roles.olt", /the output roles has no key olt, but it has old$/],
  ["hidden.pasword", /the output hidden has no key pasword$/],
])("%s is refused", ([output, words]) => {
  const releases = [{ path: ["charts", "app"], outputs: [{ key: "a", output: partsOfPath(output) }] }];
  expect(() => refuseMissingOutputs(releases, PLANNED, "")).toThrow(words);
});

test("a plan shows neither the keys nor the values of a sensitive mapping", () => {
  const changes = diffValues({ users: { ann: 1 } }, { users: { ann: 2, bob: 3 } });
  expect(maskSecrets(changes, [["users"]], true)).toMatchObject([{ path: "users", after: "(secret)" }]);
});

test("a plan names the field of the object that changes, and notices a new order", () => {
  const valuesWith = (variables) => ({ objects: [{ kind: "Policy", metadata: { name: "one" }, variables }] });
  const [a, b] = ["a", "b"].map((name) => ({ name, expression: name }));
  expect(diffObjects(valuesWith([a, b]), valuesWith([a, { ...b, expression: "c" }]))).toEqual([
    { path: 'objects["Policy one"].variables.b.expression', before: '"b"', after: '"c"' },
  ]);
  expect(diffObjects(valuesWith([a, b]), valuesWith([b, a]))).toMatchObject([{ path: "objects" }]);
});
