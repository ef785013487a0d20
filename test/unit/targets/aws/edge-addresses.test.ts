import { expect, test } from "vitest";
import { Cidr } from "../../../../src/config/cidr.js";
import { chooseAddresses } from "../../../../src/targets/aws/pins/vpc.js";

test("an edge keeps its addresses in a shared subnet, unless somebody else has taken one", () => {
  const edge = { name: "front", zone: "z", sides: ["a", "b"], pinned: ["10.0.0.14", "10.0.0.13"] };
  const choose = (...taken) =>
    chooseAddresses(edge, { range: Cidr.of("10.0.0.0/28"), taken: new Map(taken) }, new Set(edge.pinned));
  expect(choose(["10.0.0.14", "front"], ["10.0.0.12", undefined])).toEqual(["10.0.0.14", "10.0.0.13", "10.0.0.11"]);
  expect(choose(["10.0.0.13", undefined])).toEqual(["10.0.0.14", "10.0.0.12", "10.0.0.11"]);
  expect(() => choose(...[4, 5, 6, 7, 8, 9, 10, 11, 12].map((last) => [`10.0.0.${last}`]))).toThrow("no free address");
});
