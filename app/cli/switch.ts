import { userInfo } from "node:os";
import { systemClock } from "../clock.ts";
import { OPERATOR } from "../engine/budget.ts";
import { UserError } from "../errors.ts";
import { findRepositoryByName } from "../store/repositories.ts";
import { type Switch, setSwitch } from "../store/switches.ts";
import { wakeTasks } from "../store/tasks.ts";
import { EXIT } from "./exit.ts";
import { withStore } from "./operator.ts";
import type { Output } from "./output.ts";

/** Works whether or not the App is running: it looks at the switch before each dispatch and each merge. */
export async function throwSwitch(
  state: Switch["state"] | "on",
  { repo }: { repo?: string },
  output: Output,
): Promise<number> {
  const refusal = await withStore(async (db, announce) => {
    const found = repo === undefined ? undefined : await findRepositoryByName(db, repo);
    if (repo !== undefined && !found)
      throw new UserError(`Legion knows no repository ${repo}. Write it as owner/name.`);
    const services = { db, clock: systemClock, wake: (ids: number[]) => wakeTasks(db, ids, Date.now()) };
    const refused = await setSwitch(services, {
      scope: found ? { repoId: found.id } : "all",
      state,
      by: OPERATOR + userInfo().username,
    });
    announce();
    return refused;
  });
  // All that the operator can be refused is a pause under a kill.
  output.say(refusal ?? `${repo ?? "Everything"} is ${state === "on" ? "resumed" : state}.`);
  output.result({ scope: repo ?? "all", state: refusal ? "killed" : state });
  return EXIT.success;
}
