import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../support/project.js";

const PAGES = [
  ...readdirSync(ROOT),
  ...readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith(".md"));

const withoutCodeBlocks = (page) => readFileSync(page, "utf8").replace(/^ *```[\s\S]*?^ *```/gm, "");

/** The targets of a page's relative links and images, in both the inline and the reference style. */
function linksOf(page) {
  const text = withoutCodeBlocks(page).replace(/`[^`\n]*`/g, "");
  return [...text.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm)]
    .map(([, inline, reference]) => inline ?? reference)
    .filter((target) => !/^[a-z]+:/.test(target));
}

/** The anchors that GitHub gives a page's headings. A repeated heading gets a numeric suffix. */
function anchorsOf(page) {
  const slugs = [...withoutCodeBlocks(page).matchAll(/^#+ +(.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats > 0 ? `${slug}-${repeats}` : slug;
  });
}

function targetOf(page, link) {
  const [path, anchor] = link.split("#");
  return { file: path ? join(dirname(page), path) : page, anchor };
}

function brokenLinksOf(page) {
  return linksOf(page).filter((link) => {
    const { file, anchor } = targetOf(page, link);
    return !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
  });
}

test.for(PAGES)("every relative link and anchor in %s resolves", (page) => {
  expect(brokenLinksOf(join(ROOT, page))).toEqual([]);
});

test("the index links to every page of the docs", () => {
  const index = join(ROOT, "docs/README.md");
  const listed = linksOf(index).map((link) => relative(ROOT, targetOf(index, link).file));
  const pages = PAGES.filter((page) => page.startsWith("docs/") && page !== "docs/README.md");
  expect(listed.toSorted()).toEqual(pages.toSorted());
});

test("a missing file, image or anchor is reported, and code and external links are ignored", () => {
  const folder = folderWith({
    "guides/other.md": "## 1. What `up` does\n## Method\n## Method\n```sh\n# comment\n```\n",
    "page.md": [
      "# Top",
      "[a](#top) [`b`](guides/other.md#1-what-up-does) [c](guides/other.md#method-1) [d](https://example.com/none)",
      "`[e](code.md)` [f](missing.md) ![g](missing.png) [h](#bottom) [i](guides/other.md#comment)",
      "[j]: reference.md",
    ].join("\n"),
  });
  expect(brokenLinksOf(join(folder, "page.md"))).toEqual([
    "missing.md",
    "missing.png",
    "#bottom",
    "guides/other.md#comment",
    "reference.md",
  ]);
});
