import type { FacetRequest, Facets, Observation } from "../../engine/snapshot.ts";
import { messageOf, RateLimited } from "../../errors.ts";
import { compare, readCommit } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { readPersonReviews, readReviewState, readReviewText } from "../../github/reviews.ts";
import { visibleText } from "../../text/visible.ts";
import { identify } from "../trackers.ts";
import type { Readers, Visit, World } from "./context.ts";

function ownReaders(visit: Visit, world: World): Partial<Readers<Facets>> {
  const { api, tracker } = visit;
  const { repo, pull, afresh, head = repo.sha } = world;
  const number = pull?.number ?? 0;
  return {
    rules: () => visit.defaultBranches.rules(api, repo.base, { afresh }),
    blockers: () => tracker.relations.blockers(),
    reviews: () => readPersonReviews(api, number),
    async reviewText(id) {
      const { body, comments } = await readReviewText(api, number, id);
      return { body: visibleText(body), comments: comments.map((one) => ({ ...one, body: visibleText(one.body) })) };
    },
    reviewState: () => readReviewState(api, number),
    behind: async () => !(await compare(api, repo.sha, head)).containsBase,
    diff: async () => (await compare(api, repo.sha, head)).sizes,
    async inTeam(team, username) {
      const [org = "", team_slug = ""] = team.split("/");
      const asked = api.octokit.rest.teams.getMembershipForUserInOrg({ org, team_slug, username });
      return (await unless([404], asked))?.data.state === "active";
    },
    commit: (sha) => readCommit(api, sha),

    async labelledByApprover(label) {
      const event = (await tracker.labelEvents()).findLast((added) => added.label === label);
      const who = await identify(visit, { api, service: tracker.service, person: event?.by });
      return event && who?.mayApprove ? { position: event.position, by: who.name } : undefined;
    },
  };
}

/** What cannot be read is an observation too: the step then waits, and says so. */
export async function observeFacet(visit: Visit, world: World, { name, args }: FacetRequest): Promise<Observation> {
  const readers = Object.assign(
    ownReaders(visit, world),
    ...visit.features.map((feature) => feature.readers?.(visit, world)),
  );
  const read = readers[name] as (...given: typeof args) => Promise<unknown>;
  try {
    return { value: await read(...args) };
  } catch (err) {
    if (err instanceof RateLimited) throw err;
    visit.log.warn({ err, facet: name }, "Could not read from GitHub");
    return { error: messageOf(err) || "no answer" };
  }
}
