import { pino } from "pino";
import { expect, test } from "vitest";
import { start } from "../cli/legion.ts";
import { linearUser } from "../support/linear-user.ts";
import { startWorld } from "../support/world.ts";
import { agentWorld, withStore } from "../trackers/linear/agent-world.ts";
import { signedIn } from "../web/visitor.ts";

const config = { pipeline: ["implement", "approve-merge", "merge"] };

function keptLog() {
  const lines = [];
  return { lines, log: pino({ level: "warn" }, { write: (line) => lines.push(JSON.parse(line)) }) };
}

const dashboard = async (world) => (await (await signedIn(world, "writer")).open("/")).text;

async function expectToldOnce({ member }, id) {
  expect(await member.state(id)).toBe("Done");
  const bodies = (await member.comments(id)).map(({ body }) => body);
  expect(bodies).toEqual([...new Set(bodies)]);
  expect(bodies.filter((body) => body.includes("Approval needed"))).toHaveLength(1);
}

test("a revoked API key is named with its remedy, and GitHub's side goes on, short of the merge", async () => {
  const { lines, log } = keptLog();
  const world = await startWorld({ config, checkNames: [], log });
  const { sandbox, linear } = world;
  const gate = world.hold();
  world.script.agents.implementer = ({ worker }) => gate.wait(worker.job.signal);
  const member = linearUser(linear);
  const { id } = await member.createTicket();
  await world.settle();

  sandbox.settings.linear.apiKey = "lin_api_revoked";
  await sandbox.restartApp();
  gate.release();
  await world.settle();
  const [pull] = await world.pulls();
  await pull.say("/legion approve");
  await world.sweep();
  expect(await pull.merged()).toBe(false);
  expect(await dashboard(world)).toMatch(/refuses the API key.*Set LINEAR_API_KEY/);
  expect(lines.filter(({ msg }) => msg.includes("Set LINEAR_API_KEY"))).toHaveLength(1);

  sandbox.settings.linear.apiKey = linear.tokens.app;
  await sandbox.restartApp();
  await world.settle();
  expect(await pull.merged()).toBe(true);
  expect(await member.state(id)).toBe("Done");
  expect(await dashboard(world)).not.toContain("LINEAR_API_KEY");
});

test("an application that an admin removes is named with its remedy, and the work ends once it is back", async () => {
  const { lines, log } = keptLog();
  const world = await agentWorld({ config, log });
  const { id } = await world.member.createTicket();
  await world.settle();
  const [pull] = await world.pulls();

  world.linear.revokeApp();
  await world.wait(61);
  await pull.say("/legion approve");
  await world.sweep();
  expect(await pull.merged()).toBe(false);
  expect(await dashboard(world)).toMatch(/has revoked Legion.*open the link in the App/);
  await pull.say("/legion doctor");
  expect((await pull.fromLegion()).join()).toMatch(/has revoked Legion.*open the link in the App/);

  const link = lines.flatMap(({ msg }) => /http\S+authorize\S+/.exec(msg) ?? []).at(-1);
  expect(await (await fetch(link)).text()).toContain("is installed");
  await world.sweep();
  expect(await pull.merged()).toBe(true);
  await expectToldOnce(world, id);
  expect(await dashboard(world)).not.toContain("has revoked");
});

test("killed between Linear's rotating a token and its hearing of it, the App recovers and repeats nothing", async () => {
  const world = await agentWorld({ config });
  const { sandbox, linear, member } = world;
  const { id } = await member.createTicket({ labels: [] });
  await member.delegate(id);
  await world.settle();
  await sandbox.stopApp();

  // `legion serve` has the real time, so the token is made due in the store.
  await withStore(sandbox, (db) => db.updateTable("linear_installation").set({ expires_at: 0 }).execute());
  const spent = [];
  const app = start(["serve"], { env: environmentOf(sandbox.settings) });
  linear.intercept(({ variables: { refresh_token } }) => {
    if (!refresh_token || spent.push(refresh_token) > 1) return undefined;
    app.child.kill("SIGKILL");
    return { when: "after", answer: "drop" };
  });
  await app.ended;
  expect(spent, app.seen.stderr).toHaveLength(1);

  await member.prompt(id, "approve");
  await sandbox.restartApp();
  await world.wait(5);
  await world.sweep();
  const [pull] = await world.pulls();
  expect(await pull.merged()).toBe(true);
  await expectToldOnce(world, id);
  expect(world.runs()).toHaveLength(1);

  // The lost answer was asked for again, and the next rotation spends the token that it held.
  await world.wait(24 * 60);
  await world.sweep();
  expect(spent.map((token) => spent.indexOf(token))).toEqual([0, 0, 2]);
});

function environmentOf({ host, port, dataDir, databaseUrl = "", github, linear }) {
  return {
    HOST: host,
    PORT: String(port),
    LEGION_DATA_DIR: dataDir,
    DATABASE_URL: databaseUrl,
    APP_ID: String(github.appId),
    PRIVATE_KEY: github.privateKey,
    WEBHOOK_SECRET: github.webhookSecret,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_OIDC_ISSUER: github.oidcIssuer,
    LINEAR_API_URL: linear.apiUrl,
    LINEAR_AUTHORIZE_URL: linear.oauth.authorizeUrl,
    LINEAR_CLIENT_ID: linear.oauth.clientId,
    LINEAR_CLIENT_SECRET: linear.oauth.clientSecret,
    LINEAR_ENCRYPTION_KEY: linear.oauth.encryptionKey,
    LINEAR_WEBHOOK_SECRET: linear.webhookSecret,
    LINEAR_REPOSITORIES: "*=acme/shop",
    LINEAR_APPROVERS: linear.approvers.join(),
  };
}
