import type { Socket } from "node:net";

/** Passes bytes both ways until either side closes. */
export function splice(a: Socket, b: Socket): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.setNoDelay().on("error", () => to.destroy());
    from.on("close", () => to.destroySoon()).pipe(to);
  }
}
