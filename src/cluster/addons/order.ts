interface Waiter {
  readonly name: string;
  readonly after?: readonly string[];
}

/** Keeps the given order, except that each comes after those that it names. `cycles` has each circle of names. */
export function inOrder<T extends Waiter>(all: readonly T[]): { order: T[]; cycles: string[][] } {
  const byName = new Map(all.map((one) => [one.name, one]));
  const done = new Set<T>();
  const cycles: string[][] = [];
  const visit = (one: T | undefined, trail: readonly string[]): void => {
    if (!one || done.has(one)) return;
    if (trail.includes(one.name)) return void cycles.push([...trail.slice(trail.indexOf(one.name)), one.name]);
    for (const name of new Set(one.after?.toSorted())) visit(byName.get(name), [...trail, one.name]);
    done.add(one);
  };
  for (const one of all) visit(one, []);
  return { order: [...done], cycles };
}
