import { execa } from "execa";
import { KeelsonError } from "../../../errors.js";
import { SYSTEM_PATH } from "./requirements.js";

/** A private network in which a sandbox's machines run, seen from outside. */
export interface Ground {
  /** Whether it sends a floating address to its owner in the emulator, as a VPC does. If not, ARP decides. */
  readonly routesByOwner: boolean;
  /** What to put before a command to run it on the router. */
  onRouter(): readonly string[];
  /** The same for a machine. Nothing while that is off. */
  onMachine(id: string): readonly string[] | undefined;
}

export const BARE = { env: { PATH: SYSTEM_PATH }, extendEnv: false } as const;

/** Runs a command with one of those prefixes, and gives what it printed. */
export async function runOn(
  prefix: readonly string[] | undefined,
  command: readonly string[],
  signal?: AbortSignal,
): Promise<string> {
  if (!prefix) throw new KeelsonError("its machine is off");
  const [program = "", ...args] = [...prefix, ...command];
  const { failed, stdout, stderr, shortMessage } = await execa(program, args, {
    ...BARE,
    reject: false,
    stdin: "ignore",
    cancelSignal: signal,
  });
  signal?.throwIfAborted();
  if (failed) throw new KeelsonError(stderr.trim() || `${shortMessage}`);
  return stdout;
}
