/** Those of `these` that are left once each of `those` has cancelled one that has its key. */
export function without<T>(these: T[], those: T[], keyOf: (item: T) => string = String): T[] {
  const counts = new Map<string, number>();
  for (const key of those.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return these.filter((item) => {
    const left = counts.get(keyOf(item)) ?? 0;
    counts.set(keyOf(item), left - 1);
    return left <= 0;
  });
}
