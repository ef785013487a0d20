/**
 * A lab's program is one bundle that runs in several roles. The supervisor stays on the host and owns the lab's
 * namespaces. The reconciler runs inside them, and keeps a machine running for each instance in the emulator.
 */

type Role = (args: string[]) => Promise<void>;

/** Runs the role that the first command-line argument names, and then exits even if servers are still listening. */
export async function runRole(roles: { readonly supervisor: Role } & Readonly<Record<string, Role>>): Promise<never> {
  const [name = "", ...args] = process.argv.slice(2);
  const role = roles[name];
  if (!role) throw new Error(`The first argument must be one of: ${Object.keys(roles).join(", ")}`);
  await role(args);
  process.exit();
}
