interface Dependent {
  readonly name: string;
  readonly after?: readonly string[];
}

/**
 * Keeps the given order, except that each item comes after those that it names. `cycles` lists the names in circular
 * dependencies. No name is in two of them, so a cycle that crosses another shows once that one is fixed.
 */
export function inOrder<T extends Dependent>(all: readonly T[]): { order: T[]; cycles: string[][] } {
  const byName = new Map(all.map((one) => [one.name, one]));
  const done = new Set<T>();
  const cycles: string[][] = [];
  // A depth-first search with its own stack, because a long chain would overflow the call stack.
  const stack: { item: T; pending: string[] }[] = [];
  const depths = new Map<T, number>();
  /** The stack's entries below this depth may already be in a cycle. */
  let reported = 0;
  const enter = (item: T | undefined): void => {
    if (!item || done.has(item)) return;
    const depth = depths.get(item);
    if (depth === undefined) {
      depths.set(item, stack.length);
      stack.push({ item, pending: [...new Set(item.after)].sort().reverse() });
    } else if (depth >= reported) {
      cycles.push([...stack.slice(depth).map((entry) => entry.item.name), item.name]);
      reported = stack.length;
    }
  };
  for (const one of all) {
    enter(one);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const next = top.pending.pop();
      if (next !== undefined) enter(byName.get(next));
      else {
        done.add(top.item);
        stack.pop();
        reported = Math.min(reported, stack.length);
      }
    }
  }
  return { order: [...done], cycles };
}
