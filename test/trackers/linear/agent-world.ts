import { openStore } from "../../../app/store/open.ts";
import { connectLinear } from "../../../app/trackers/linear/connect.ts";
import { linearUser } from "../../support/linear-user.ts";
import { startWorld } from "../../support/world.ts";

/** For while the App is stopped. */
export async function withStore({ settings }, use) {
  const { db, close } = await openStore(settings.dataDir, settings);
  return use(db).finally(close);
}

/** A world whose App is installed as a Linear agent, with `settings` on top of the sandbox's own. */
export async function agentWorld({ settings = {}, ...options } = {}) {
  const world = await startWorld({ checkNames: [], ...options });
  const { sandbox, linear, clock } = world;
  await sandbox.stopApp();
  const oauth = { ...linear.oauth, encryptionKey: "a key of the test's own, and long enough" };
  Object.assign(sandbox.settings.linear, { oauth }, settings);
  const link = await withStore(sandbox, (db) => {
    const { agent } = connectLinear({ settings: sandbox.settings.linear, clock, db });
    return agent.installation.begin(`${sandbox.appUrl}/api/linear/callback`);
  });
  await sandbox.restartApp();
  const page = await (await fetch(link)).text();
  if (!page.includes("is installed")) throw new Error(page);
  return { ...world, member: linearUser(linear), outsider: linearUser(linear, "outsider") };
}
