/** Other projects' files, which this one does not contain. A test that needs them skips without, also in CI. */
import { existsSync } from "node:fs";
import { join } from "node:path";

export function upstreamCharts(context) {
  if (!process.env.UPSTREAM_CHART_DIR) context.skip("needs the upstream charts in KEELSON_CHART_DIR");
  return process.env.UPSTREAM_CHART_DIR;
}

export function upstreamData(context, path) {
  const folder = process.env.KEELSON_UPSTREAM_DIR;
  if (!folder || !existsSync(join(folder, path))) context.skip(`needs ${path} in KEELSON_UPSTREAM_DIR`);
  return join(folder, path);
}

/** The Git repository of a controller, with its tags. */
export function upstreamSource(context, name) {
  const folder = process.env.KEELSON_SOURCE_DIR;
  if (!folder || !existsSync(join(folder, name))) context.skip(`needs a clone of ${name} in KEELSON_SOURCE_DIR`);
  return join(folder, name);
}
