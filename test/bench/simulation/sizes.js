/** A size from `LEGION_BENCH_<name>`, or else the usual one, or the full one with LEGION_BENCH_FULL=1. It is printed. */
export function size(name, { usual, full }) {
  const variable = `LEGION_BENCH_${name}`;
  const value = Number(process.env[variable] ?? (process.env.LEGION_BENCH_FULL === "1" ? (full ?? usual) : usual));
  if (!Number.isInteger(value) || value < 1) throw new Error(`${variable} must be a whole number, 1 or more.`);
  console.log(`         ${variable}=${value}${value === (full ?? value) ? "" : ` (in full, ${full})`}`);
  return value;
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}
