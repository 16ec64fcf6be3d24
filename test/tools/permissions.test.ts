import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { SignJWT } from "jose";
import { expect, test } from "vitest";
import { PERMISSIONS } from "../../app/features/onboarding/permissions.ts";
import { readGitHubEvent } from "../../app/runtime/inbox/github-events.ts";
import { requireFile } from "../support/tools.ts";
import { REPO, startWorld } from "../support/world.ts";

const ASKED = Object.fromEntries(PERMISSIONS.map(({ name, access }) => [name, access]));
const REFUSED = "Resource not accessible by integration";

async function asApp({ github, client }) {
  const claims = new SignJWT({ iss: String(github.app.id) }).setIssuedAt().setExpirationTime("9m");
  const jwt = await claims.setProtectedHeader({ alg: "RS256" }).sign(createPrivateKey(github.app.privateKey));
  return client(jwt).rest.apps;
}

/** One task that needs it all: a team approves, and GitHub's queue merges. */
async function wholeTask() {
  const parameters = {
    check_response_timeout_minutes: 60,
    grouping_strategy: "ALLGREEN",
    max_entries_to_build: 1,
    max_entries_to_merge: 1,
    merge_method: "SQUASH",
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  };
  const ready = {
    type: "required_status_checks",
    parameters: { required_status_checks: [{ context: "legion/ready" }] },
  };
  const world = await startWorld({
    config: { approvals: { allowed: ["acme/owners"] } },
    repository: { rules: [{ type: "merge_queue", parameters }, ready] },
  });
  const membership = { org: "acme", team_slug: "owners", username: "admin" };
  await world.client("admin").rest.teams.addOrUpdateMembershipForUserInOrg(membership);
  const requests = [];
  const stopListening = world.github.onExchange((exchange) => exchange.caller === "app" && requests.push(exchange));
  const { pull } = await world.start();
  await pull.say("/legion approve", { as: "writer" });
  expect(await pull.merged(), "approved from outside the team").toBe(false);
  await pull.say("/legion approve", { as: "admin" });
  expect(await pull.merged(), await pull.status()).toBe(true);
  stopListening();
  await world.sandbox.stopApp();
  return { world, requests };
}

test("the manifest asks for what the sandbox grants, which is enough, and nothing less would be", async () => {
  const { world, requests } = await wholeTask();
  const apps = await asApp(world);
  const { data: installation } = await apps.getRepoInstallation(REPO);
  expect(installation.permissions).toEqual(ASKED);
  expect(requests.filter(({ reply }) => reply?.message === REFUSED)).toEqual([]);

  /** Repeats one of the App's requests on each route, with one permission lowered by a step. */
  async function missesIt({ name, access }) {
    const permissions = { ...ASKED, [name]: access === "write" ? "read" : undefined };
    const { data } = await apps.createInstallationAccessToken({ installation_id: installation.id, permissions });
    const headers = { authorization: `Bearer ${data.token}` };
    for (const { method, url, body } of new Map(requests.map((request) => [request.route, request])).values()) {
      const answer = await fetch(world.github.apiUrl + url, { method, headers, body: JSON.stringify(body) });
      if ((await answer.text()).includes(REFUSED)) return true;
    }
    return false;
  }
  const spare = [];
  for (const permission of PERMISSIONS) if (!(await missesIt(permission))) spare.push(permission.name);
  // Every token has Metadata, and Merge queues opens an event but no route.
  expect(spare).toEqual(["merge_queues", "metadata"]);
  const groups = world.github.deliveries.filter(({ event }) => event === "merge_group");
  expect(groups.map((delivery) => readGitHubEvent(delivery)?.signal.kind)).toContain("merge-group");
});

test("every event in the manifest is one that GitHub publishes", () => {
  const published = JSON.parse(
    readFileSync(requireFile("@octokit/webhooks-examples/api.github.com/index.json"), "utf8"),
  );
  const names = published.map(({ name }) => name);
  expect(PERMISSIONS.flatMap(({ events }) => events).filter((event) => !names.includes(event))).toEqual([]);
});
