import { authorise, linearOf, type Services } from "./services.ts";

/** What a Linear user who is listed only as a starter may say. */
export const STARTERS_COMMANDS = ["start", "steer", "answer", "why", "help"];

/** As `authorise`, but the Linear users who may start work and not approve it count too. */
export async function authoriseStart(
  services: Services,
  asker: Parameters<typeof authorise>[1],
): Promise<string | undefined> {
  const approver = await authorise(services, asker);
  const starters = services.settings.linear?.starters?.map((entry) => entry.toLowerCase()) ?? [];
  if (approver || asker.service !== "linear" || !asker.person || starters.length === 0) return approver;
  const user = await linearOf(services).person(asker.person.id);
  const listed = [user?.id, user?.email].some((name) => name && starters.includes(name.toLowerCase()));
  return listed && !user?.bot ? user?.name : undefined;
}
