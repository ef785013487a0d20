import type { ELK, ElkExtendedEdge, ElkNode } from "elkjs";
import { type Content, type Markup, tag } from "./html.js";
import type { Arrow, Box, Topology } from "./topology.js";

/** Text metrics in pixels. The font is monospaced, so a text's width is known without a browser. */
const TEXT = { character: 7.3, line: 16, margin: 10 };

const LEGEND: Readonly<Record<Arrow["kind"], string>> = {
  traffic: "Service traffic",
  api: "Kubernetes API traffic",
  egress: "Outbound traffic",
};

function nodeOf({ id, lines, children = [] }: Box): ElkNode {
  const width = Math.max(...lines.map(({ length }) => length)) * TEXT.character + 2 * TEXT.margin;
  const height = lines.length * TEXT.line + 2 * TEXT.margin - 4;
  if (children.length === 0) return { id, width, height };
  const layoutOptions = {
    "elk.padding": `[top=${height},left=12,bottom=12,right=12]`,
    "elk.nodeSize.constraints": "MINIMUM_SIZE",
    "elk.nodeSize.minimum": `(${width},${height})`,
    "elk.spacing.nodeNode": "14",
  };
  return { id, layoutOptions, children: children.map(nodeOf) };
}

function drawBox(box: Box, { x = 0, y = 0, width, height, children = [] }: ElkNode): Content {
  const text = box.lines.map((line, index) =>
    tag(
      "text",
      { x: x + TEXT.margin, y: y + TEXT.margin + 10 + index * TEXT.line, class: index === 0 ? "title" : undefined },
      line,
    ),
  );
  return [
    tag("g", { class: `box ${box.kind}` }, tag("rect", { x, y, width, height, rx: 6 }), text),
    box.children?.map((child) => drawBox(child, children.find(({ id }) => id === child.id) as ElkNode)),
  ];
}

function drawArrow({ kind }: Arrow, { sections = [] }: ElkExtendedEdge): Content {
  return sections.map(({ startPoint, bendPoints = [], endPoint }) => {
    const points = [startPoint, ...bendPoints, endPoint].map(({ x, y }) => `${x},${y}`).join(" ");
    return tag("polyline", { points, class: `arrow ${kind}`, "marker-end": `url(#${kind})` });
  });
}

/** Lays the boxes out with ELK, and draws them. */
export async function diagram({ boxes, arrows }: Topology): Promise<Markup> {
  // elkjs is a CommonJS module, but its types describe an ES module.
  const Elk = (await import("elkjs/lib/elk.bundled.js")).default as unknown as new () => ELK;
  const laid = await new Elk().layout<ElkNode>({
    id: "",
    layoutOptions: {
      "elk.algorithm": "layered",
      "elk.direction": "RIGHT",
      "elk.hierarchyHandling": "INCLUDE_CHILDREN",
      "elk.json.shapeCoords": "ROOT",
      "elk.json.edgeCoords": "ROOT",
      "elk.padding": "[top=2,left=2,bottom=2,right=2]",
    },
    children: boxes.map(nodeOf),
    edges: arrows.map(({ from, to }, index) => ({ id: `arrow ${index}`, sources: [from], targets: [to] })),
  });
  const kinds = [...new Set(arrows.map(({ kind }) => kind))];
  const heads = kinds.map((id) =>
    tag(
      "marker",
      { id, viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
      tag("path", { d: "M0 0L8 4L0 8z", class: `head ${id}` }),
    ),
  );
  const { width = 0, height = 0, children = [], edges = [] } = laid;
  const picture = tag(
    "svg",
    {
      class: "diagram",
      viewBox: `0 0 ${width} ${height}`,
      width,
      role: "img",
      "aria-label": "The cluster's networks and machines",
    },
    tag("defs", {}, heads),
    boxes.map((box) => drawBox(box, children.find(({ id }) => id === box.id) as ElkNode)),
    arrows.map((arrow, index) => drawArrow(arrow, edges.find(({ id }) => id === `arrow ${index}`) as ElkExtendedEdge)),
  );
  const legend = kinds.map((kind) => tag("span", { class: `key ${kind}` }, LEGEND[kind]));
  return tag("figure", {}, tag("div", { class: "wide" }, picture), tag("figcaption", {}, legend));
}
