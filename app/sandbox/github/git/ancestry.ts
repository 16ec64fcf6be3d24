import type { Objects } from "./objects.ts";

/** Past this many commits that are new to it, starting git is cheaper than walking. */
const MOST_COMMITS = 2000;

const [OF_BASE, OF_HEAD, BEHIND_BOTH] = [1, 2, 4];

/** Compares histories, walking back only as far as they part. It answers undefined where git should be asked. */
export class Ancestry {
  readonly #objects: Objects;
  /** Each commit's longest way back to a root. */
  readonly #depths = new Map<string, number>();

  constructor(objects: Objects) {
    this.#objects = objects;
  }

  /** The common ancestors that are not behind another. */
  mergeBases(a: string, b: string): string[] | undefined {
    return this.#compare(a, b)?.bases;
  }

  /** What `head` has and `base` lacks, oldest first. Undefined unless that is one line, with only one order. */
  lineBetween(base: string, head: string): string[] | undefined {
    const ahead = this.#compare(base, head)?.ahead;
    const isLine = ahead?.every((sha) => this.#parents(sha).filter((parent) => ahead.includes(parent)).length < 2);
    return isLine ? ahead?.reverse() : undefined;
  }

  /** The deepest commit goes first, so all that descend from it have marked it by then. */
  #compare(base: string, head: string): { bases: string[]; ahead: string[] } | undefined {
    if (!this.#measure(base) || !this.#measure(head)) return undefined;
    const found = { bases: [] as string[], ahead: [] as string[] };
    const edge = new Map([[base, OF_BASE]]);
    const mark = (sha: string, marks: number) => edge.set(sha, (edge.get(sha) ?? 0) | marks);
    mark(head, OF_HEAD);
    while ([...edge.values()].some((marks) => marks < BEHIND_BOTH)) {
      const [sha, marks] = [...edge].reduce((one, other) =>
        this.#depth(other[0]) > this.#depth(one[0]) ? other : one,
      );
      edge.delete(sha);
      const isBase = marks === (OF_BASE | OF_HEAD);
      if (isBase) found.bases.push(sha);
      if (marks === OF_HEAD) found.ahead.push(sha);
      for (const parent of this.#parents(sha)) mark(parent, isBase ? marks | BEHIND_BOTH : marks);
    }
    return found;
  }

  /** False for a history that is long, shallow or packed. */
  #measure(head: string): boolean {
    const path = [head];
    for (let sha = path.at(-1); sha && !this.#depths.has(head); sha = path.at(-1)) {
      if (path.length > MOST_COMMITS || !this.#objects.isLoose(sha) || !this.#objects.read(sha, "commit")) return false;
      const parents = this.#parents(sha);
      const unmeasured = parents.find((parent) => !this.#depths.has(parent));
      if (unmeasured) path.push(unmeasured);
      else {
        this.#depths.set(sha, 1 + Math.max(0, ...parents.map((parent) => this.#depth(parent))));
        path.pop();
      }
    }
    return true;
  }

  #depth(sha: string): number {
    return this.#depths.get(sha) ?? 0;
  }

  #parents(sha: string): string[] {
    return this.#objects.commit(sha).parents;
  }
}
