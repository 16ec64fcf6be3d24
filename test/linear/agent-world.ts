import { connectLinear } from "../../app/linear/connect.ts";
import { openStore } from "../../app/store/open.ts";
import { linearUser } from "../support/linear-user.ts";
import { startWorld } from "../support/world.ts";

export const oauthFor = (linear) => ({ ...linear.oauth, encryptionKey: "a key of the test's own" });

/** A world whose App is installed as a Linear agent, with `settings` on top of the sandbox's own. */
export async function agentWorld({ settings = {}, ...options } = {}) {
  const world = await startWorld({ checkNames: [], ...options });
  const { sandbox, linear, clock } = world;
  await sandbox.stopApp();
  const extra = typeof settings === "function" ? settings(linear) : settings;
  Object.assign(sandbox.settings.linear, { oauth: oauthFor(linear) }, extra);
  const store = await openStore(sandbox.settings.dataDir, sandbox.settings);
  const { agent } = connectLinear({ settings: sandbox.settings.linear, clock, db: store.db });
  const link = await agent.installation.begin(`${sandbox.appUrl}/api/linear/callback`);
  await store.close();
  await sandbox.restartApp();
  const page = await (await fetch(link)).text();
  if (!page.includes("is installed")) throw new Error(page);
  return { ...world, member: linearUser(linear), outsider: linearUser(linear, "outsider") };
}
