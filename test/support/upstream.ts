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
