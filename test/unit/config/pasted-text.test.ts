import { expect, test } from "vitest";
import { diagnosticsOf, EXAMPLE, edited, replaced } from "../../support/project.js";

const MANIFEST = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: a\n";

test.for([
  ["a Markdown fence", (text) => `\`\`\`yaml\n${text}\`\`\`\n`, /code fence/],
  ["a comment with slashes", (text) => `// Written by hand\n${text.replace(/^#.*\n/gm, "")}`, /`\/\/` comment/],
  ["a no-break space", (text) => text.replace(/^(\w+): /m, "$1:\u00a0"), /no-break space/],
])("%s is named as the cause, in the cluster file and in a manifest", async ([, damage, words]) => {
  expect(await diagnosticsOf(damage(EXAMPLE))).toMatchObject([{ hint: expect.stringMatching(words) }]);
  expect(await diagnosticsOf(edited({ "manifests.a.path": "a.yaml" }), { "a.yaml": damage(MANIFEST) })).toMatchObject([
    { message: expect.stringMatching(words) },
  ]);
});

test("full-width letters get the word that they spell", async () => {
  expect(await diagnosticsOf(replaced("distribution: kubeadm", "distribution: ｋｕｂｅａｄｍ"))).toMatchObject([
    { hint: "Did you mean kubeadm?" },
  ]);
});

test("the hint for an empty required key does not offer to remove it", async () => {
  expect(await diagnosticsOf(replaced("name: spot-lab", "name:"))).toMatchObject([{ hint: "Write a name." }]);
});
