/** The lab's program, bundled by itself. Its first process stays outside, and starts the second inside. */
import { runInside } from "./inside.js";
import { runKeeper } from "./keeper.js";

process.umask(0o022);
await (process.argv[2] === "inside" ? runInside() : runKeeper(process.argv[2] === "scoped"));
process.exit();
