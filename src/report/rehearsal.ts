import type { StepResult, Trace } from "../engine/events.js";
import { badge, type Markup, prose, type Section, table, tag } from "./html.js";

export interface Rehearsed {
  readonly steps: readonly StepResult[];
  readonly standIns: readonly string[];
}

const PLOT = { width: 460, height: 70, top: 18, bottom: 22 };

/** Charts the responses that a client received over time. Time 0 is the start of the longest gap. */
function chart(id: string, edge: string, { startMs, bucketMs, answers, gapMs }: Trace): Markup {
  const { width, height, top, bottom } = PLOT;
  const step = width / answers.length;
  const xOf = (milliseconds: number): number => Math.round(((milliseconds - startMs) / bucketMs) * step * 10) / 10;
  const most = Math.max(...answers, 1);
  const bars = answers.map((count, index) => {
    const tall = Math.round((count / most) * height);
    return tag("rect", {
      class: "bar",
      x: xOf(startMs + index * bucketMs),
      y: top + height - tall,
      width: (step - 1).toFixed(1),
      height: tall,
    });
  });
  const label = (x: number, y: number, anchor: string, text: string): Markup =>
    tag("text", { x, y, "text-anchor": anchor }, text);
  const base = top + height + 15;
  const picture = tag(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${top + height + bottom}`,
      role: "img",
      "aria-label": `${gapMs} ms without a response`,
    },
    tag("rect", { class: "gap", x: xOf(0), y: top, width: Math.max(xOf(gapMs) - xOf(0), 1), height }),
    bars,
    label(xOf(gapMs / 2), top - 6, "middle", `${gapMs} ms without a response`),
    label(0, base, "start", `${startMs} ms`),
    label(xOf(0), base, "middle", "0"),
    label(width, base, "end", `${startMs + answers.length * bucketMs} ms`),
  );
  return tag(
    "figure",
    {},
    tag("figcaption", {}, tag("strong", {}, id), ` on ${edge}: responses per ${bucketMs} ms`),
    picture,
  );
}

export function rehearsal({ steps, standIns }: Rehearsed): Section {
  const rows = steps.map(({ id, status, seconds, detail }) => [
    id,
    badge(status),
    status !== "skipped" && `${seconds.toFixed(1)} s`,
    tag("div", { class: "detail" }, prose(detail)),
  ]);
  const charts = steps.flatMap(({ id, traces = {} }) =>
    Object.entries(traces).map(([edge, trace]) => chart(id, edge, trace)),
  );
  const content = [
    table(["Step", "Result", "Time", "Detail"], rows),
    charts.length > 0 && [
      tag(
        "h3",
        {},
        "Failovers",
        tag("small", {}, " as seen by a client, excluding the time that AWS takes to move the floating IP"),
      ),
      tag("div", { class: "charts" }, charts),
    ],
    standIns.length > 0 && [
      tag("h3", {}, "Simulated in this rehearsal"),
      tag(
        "ul",
        {},
        standIns.map((text) => tag("li", {}, prose(text))),
      ),
    ],
  ];
  return { id: "rehearsal", title: "Rehearsal", content };
}
