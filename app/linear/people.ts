import type { Person } from "../trackers/tracker.ts";
import type { UserNode } from "./shapes.ts";

export function toPerson(user: UserNode | null | undefined): Person | undefined {
  return user ? { id: user.id, name: user.name, email: user.email, bot: user.app } : undefined;
}
