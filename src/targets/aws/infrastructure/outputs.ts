import type { Release } from "../../../cluster/addons/release.js";
import type { OutputSource } from "../../../kubernetes/addons/context.js";
import type { Outputs } from "../../../kubernetes/addons/outputs.js";
import type { Tofu } from "../../../tools/tofu.js";

/** The outputs of the saved plan, which is read only if a release takes an output. */
export async function planOutputs(tofu: Tofu, releases: readonly Release[]): Promise<OutputSource | undefined> {
  if (!releases.some(({ outputs }) => outputs?.length)) return undefined;
  const { output_changes = {} } = await tofu.showPlan();
  const planned: Outputs = new Map(
    Object.entries(output_changes).map(([name, { after, after_unknown, after_sensitive }]) => [
      name,
      { value: after, unknown: after_unknown, sensitive: Boolean(after_sensitive) },
    ]),
  );
  return { planned, applied: async () => new Map(Object.entries(await tofu.outputs())) };
}
