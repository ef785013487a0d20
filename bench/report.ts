export function report(
  what: string,
  value: number,
  bound: "at most" | "at least",
  target: number,
  detail: string,
): void {
  const met = bound === "at most" ? value <= target : value >= target;
  if (!met) process.exitCode = 1;
  console.log(`${met ? "met   " : "MISSED"}  ${what}: ${value.toFixed(2)} (${bound} ${target}; ${detail})`);
}

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;
}
