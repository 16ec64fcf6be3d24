import type { FacetRequest, Facets, Observation } from "../../engine/snapshot.ts";
import { messageOf, RateLimited } from "../../errors.ts";
import { checkReaders } from "../../features/checks/index.ts";
import { graphReaders } from "../../features/graph/readers.ts";
import { readContributions, readConvention, readOwnIdentity } from "../../features/implement/authorship.ts";
import { proofReaders } from "../../features/proof/readers.ts";
import type { ReviewFacets } from "../../features/review/types.ts";
import { compare, readCommit } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { readPersonReviews, readReviewState, readReviewText } from "../../github/reviews.ts";
import { visibleText } from "../../text/visible.ts";
import { authorise } from "../services.ts";
import type { Readers, Visit } from "./context.ts";
import type { World } from "./observe.ts";

function readers(visit: Visit, world: World): Readers<Facets> {
  const { api, tracker } = visit;
  const { repo, head = repo.sha } = world;
  return {
    ...checkReaders(visit, world),
    ...reviewReaders(visit, world),
    ...graphReaders(visit),
    ...proofReaders(visit, world),
    behind: async () => !(await compare(api, repo.sha, head)).containsBase,
    diff: async () => (await compare(api, repo.sha, head)).sizes,
    async inTeam(team, username) {
      const [org = "", team_slug = ""] = team.split("/");
      const asked = api.octokit.rest.teams.getMembershipForUserInOrg({ org, team_slug, username });
      return (await unless([404], asked))?.data.state === "active";
    },
    commit: (sha) => readCommit(api, sha),
    convention: () => readConvention(api, repo.sha),
    ownIdentity: () => readOwnIdentity(api),
    contributions: () => readContributions(api, world.pull?.number ?? 0),
    async labelledByApprover(label) {
      const event = (await tracker.labelEvents()).findLast((added) => added.label === label);
      const by = await authorise(visit, { api, service: tracker.service, person: event?.by });
      return event && by ? { position: event.position, by } : undefined;
    },
  };
}

/** What cannot be read is an observation too: the step then waits, and says so. */
export async function observeFacet(visit: Visit, world: World, { name, args }: FacetRequest): Promise<Observation> {
  const read = readers(visit, world)[name] as (...given: typeof args) => Promise<unknown>;
  try {
    return { value: await read(...args) };
  } catch (err) {
    if (err instanceof RateLimited) throw err;
    visit.log.warn({ err, facet: name }, "Could not read from GitHub");
    return { error: messageOf(err) || "no answer" };
  }
}

export function reviewReaders({ api }: Visit, { pull }: World): Readers<ReviewFacets> {
  const number = pull?.number ?? 0;
  return {
    reviews: () => readPersonReviews(api, number),
    async reviewText(id) {
      const { body, comments } = await readReviewText(api, number, id);
      return { body: visibleText(body), comments: comments.map((one) => ({ ...one, body: visibleText(one.body) })) };
    },
    reviewState: () => readReviewState(api, number),
  };
}
