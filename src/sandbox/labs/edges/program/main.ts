/** The edge lab's program, bundled by itself, with the client and the backend that the drills use in either lab. */
import { runInside } from "./inside.js";
import { runKeeper } from "./keeper.js";
import { runBackend, runProbe } from "./traffic.js";

const [command, ...args] = process.argv.slice(2);
const programs: Record<string, (args: string[]) => Promise<void>> = {
  inside: runInside,
  probe: runProbe,
  backend: runBackend,
};
await (programs[command ?? ""] ?? runKeeper)(args);
process.exit();
