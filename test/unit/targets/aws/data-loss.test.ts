import { expect, test } from "vitest";
import { changedAspects } from "../../../../src/render/boot/made-with.js";
import { markLosses } from "../../../../src/targets/aws/infrastructure/data-loss.js";

const LOST = { action: "create", drift: true };

test.for([
  ["one lost of three", 3, [LOST], [false]],
  ["two lost of five", 5, [LOST, LOST], [false, false]],
  ["two lost of three", 3, [LOST, LOST], [true, true]],
  ["the only one lost", 1, [LOST], [true]],
  ["one lost of three, while another is replaced", 3, [LOST, { action: "replace" }], [true, true]],
  ["a living one replaced", 3, [{ action: "replace" }], [true]],
  ["a living one deleted", 3, [{ action: "delete" }], [true]],
  ["two added", 1, [{ action: "create" }, { action: "create" }], [false, false]],
])("which changes to etcd's members are losses: %s", ([, members, changes, losses]) => {
  const planned = changes.map((change, index) => ({ ...change, address: `aws_instance.control_plane_${index + 1}` }));
  expect(markLosses(planned, { edges: [] }, members).map(({ loses }) => loses !== undefined)).toEqual(losses);
});

test("an aspect that only a newer Keelson records replaces no machine", () => {
  expect(changedAspects("image=1", "image=1 disk=2")).toEqual([]);
  expect(changedAspects("labels=1 boot=1 disk=1", "labels=2 boot=2 disk=2")).toEqual(["labels", "disk"]);
});
