import { createHash } from "node:crypto";

/** Whole numbers from `least` to `most`, each fixed by the seed and a name, whatever order they are drawn in. */
export function seeded(seed) {
  return (name, least, most) =>
    least + (createHash("sha1").update(`${seed} ${name}`).digest().readUInt32BE() % (most - least + 1));
}
