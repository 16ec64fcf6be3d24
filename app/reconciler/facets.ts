import { messageOf, RateLimited } from "../errors.ts";
import { readContributions, readConvention, readOwnIdentity } from "../github/authorship.ts";
import { compare, readCommit } from "../github/commits.ts";
import { unless } from "../github/errors.ts";
import type { FacetRequest, Facets, Observation } from "../pipeline/snapshot.ts";
import { authorise } from "../services.ts";
import { checkReaders } from "./facets/checks.ts";
import { graphReaders } from "./facets/graph.ts";
import { proofReaders } from "./facets/proof.ts";
import type { Readers } from "./facets/readers.ts";
import { reviewReaders } from "./facets/review.ts";
import type { World } from "./observe.ts";
import type { Pass } from "./pass.ts";

function readers(pass: Pass, world: World): Readers<Facets> {
  const { api, tracker } = pass;
  const { repo, head = repo.sha } = world;
  return {
    ...checkReaders(pass, world),
    ...reviewReaders(pass, world),
    ...graphReaders(pass),
    ...proofReaders(pass, world),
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
