import { clip } from "../../text/shorten.ts";

const LONGEST_TITLE = 120;

/** The goal's first line is the title. The body holds the whole goal when the title cannot. */
export function issueFor(goal: string): { title: string; body: string } {
  const [first = "", ...rest] = goal.trim().split(/\r?\n/);
  const title = clip(first, LONGEST_TITLE);
  return { title, body: (title === first && rest.join("\n").trim()) || goal.trim() };
}
