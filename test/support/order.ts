import { basename } from "node:path";
import { BaseSequencer } from "vitest/node";

const LONGEST = [
  "rehearsals",
  "company-eks",
  "charts",
  "changes",
  "released-json",
  "rendered-files",
  "package",
  "upgrade",
  "restore",
];

/** On a clean checkout Vitest takes a file's size for its duration, and so would start some of the longest last. */
export class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const place = LONGEST.indexOf(basename(moduleId, ".test.ts"));
      return place < 0 ? LONGEST.length : place;
    };
    return (await super.sort(files)).toSorted((one, other) => rank(one) - rank(other));
  }
}
