import { TAG } from "../../../cluster/names.js";

interface Attributes {
  readonly tags?: Readonly<Record<string, string>> | null;
  readonly [name: string]: unknown;
}

/** The parts of OpenTofu's state file that the repair reads and changes. */
interface State {
  readonly serial: number;
  readonly resources?: readonly {
    readonly mode: string;
    readonly type: string;
    readonly instances: readonly { readonly attributes: Attributes }[];
  }[];
}

/** By resource type: the attributes to set on a resource that an import left incomplete. */
const REPAIRS: Readonly<Record<string, ((attributes: Attributes) => object | undefined) | undefined>> = {
  // The provider imports gzipped user data into `user_data`, which can only hold text, and every in-place update then
  // fails with "Provider produced inconsistent final plan". Any `user_data_base64` makes it refresh that one instead.
  aws_instance: ({ user_data }) => (user_data ? { user_data: null, user_data_base64: "AA==" } : undefined),
  // Without this, deleting the fleet leaves its instances running. An apply cannot set it, because the provider would
  // send an empty ModifySpotFleetRequest, which EC2 rejects.
  aws_spot_fleet_request: ({ terminate_instances_on_delete }) =>
    terminate_instances_on_delete ? undefined : { terminate_instances_on_delete: "true" },
};

/**
 * Takes the output of `tofu state pull` and returns the input for `tofu state push`, or `undefined` when no resource
 * needs repair.
 */
export function repairImportedState(pulled: string): string | undefined {
  const state = JSON.parse(pulled || "{}") as State;
  let repaired = false;
  for (const { mode, type, instances } of state.resources ?? []) {
    for (const { attributes } of instances) {
      // Resources from the user's own OpenTofu files have no address tag.
      const repair = mode === "managed" && attributes.tags?.[TAG.address] && REPAIRS[type]?.(attributes);
      if (!repair) continue;
      Object.assign(attributes, repair);
      repaired = true;
    }
  }
  return repaired ? JSON.stringify({ ...state, serial: state.serial + 1 }) : undefined;
}
