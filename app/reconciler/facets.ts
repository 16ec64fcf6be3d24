import { messageOf, RateLimited } from "../errors.ts";
import { readCheckFailure, readChecks } from "../github/checks.ts";
import { compare, readCommit } from "../github/commits.ts";
import { readPersonReviews, readReviewState, readReviewText } from "../github/pulls.ts";
import { readRules } from "../github/repository.ts";
import type { FacetRequest, Facets, Observation } from "../pipeline/snapshot.ts";
import { authorise } from "../services.ts";
import { visibleText } from "../text/visible.ts";
import type { World } from "./observe.ts";
import type { Pass } from "./pass.ts";

type Readers = { [Name in keyof Facets]: (...args: Parameters<Facets[Name]>) => Promise<ReturnType<Facets[Name]>> };

function readers(pass: Pass, { repo, pull, head = repo.sha }: World): Readers {
  const { api, tracker } = pass;
  const number = pull?.number ?? 0;
  return {
    checks: () => readChecks(api, head),
    checkFailure: (id) => readCheckFailure(api, id),
    reviews: () => readPersonReviews(api, number),
    reviewText: async (id) => (await readReviewText(api, number, id)).map(visibleText),
    rules: () => readRules(api, repo.defaultBranch),
    reviewState: () => readReviewState(api, number),
    behind: async () => !(await compare(api, repo.sha, head)).containsBase,
    commit: (sha) => readCommit(api, sha),
    async labelledByApprover(label) {
      const event = (await tracker.labelEvents()).findLast((added) => added.label === label);
      const by = await authorise(pass, { api, service: tracker.service, person: event?.by });
      return event && by ? { position: event.position, by } : undefined;
    },
  };
}

/** What cannot be read is an observation too: the step then waits, and says so. */
export async function observeFacet(pass: Pass, world: World, { name, args }: FacetRequest): Promise<Observation> {
  const read = readers(pass, world)[name] as (...given: typeof args) => Promise<unknown>;
  try {
    return { value: await read(...args) };
  } catch (err) {
    if (err instanceof RateLimited) throw err;
    pass.log.warn({ err, facet: name }, "Could not read from GitHub");
    return { error: messageOf(err) || "no answer" };
  }
}
