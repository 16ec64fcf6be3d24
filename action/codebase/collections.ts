/** The value at `key`, made on first use. */
export function entry<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  const found = map.get(key);
  if (found !== undefined) return found;
  const made = make();
  map.set(key, made);
  return made;
}

/** Computes once for each object, and holds the result no longer than the object lives. */
export function once<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => entry(results, key, () => compute(key));
}

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];
