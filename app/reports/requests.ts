import type { Pull } from "../pipeline/snapshot.ts";
import { bullets, paragraphs, shortSha } from "../text/words.ts";

// The comments in which Legion asks something of a person.

export function requirementsRequest(given: { written: boolean; changed?: "issue" | "requirements" }): string {
  const change = given.changed === "issue" ? "The issue's text was edited" : "The requirements were rewritten";
  return paragraphs(
    `**Approval needed:** ${given.written ? "are the requirements above" : "is this issue"} what you want built?`,
    given.changed && `${change} since Legion last asked, so no earlier approval counts.`,
    "Reply `/legion approve` or add the label `approved`. To ask for changes, reply `/legion reject <why>`.",
  );
}

export function mergeRequest(given: { pull: Pull; since?: string; obstacles: string[]; remedy: string }): string {
  const { pull, since, obstacles, remedy } = given;
  const changes = `[the head moved](${pull.url}/files/${since}..${pull.head})`;
  return paragraphs(
    `**Approval needed:** may Legion merge [#${pull.number}](${pull.url}) at ${shortSha(pull.head)}?`,
    since && `Since Legion asked at ${shortSha(since)}, ${changes}, so no earlier approval counts.`,
    obstacles.length > 0 && bullets(obstacles),
    remedy,
  );
}
