import { code, fenced } from "../../../text/inert.ts";
import { clip } from "../../../text/shorten.ts";
import { bullets, count, folded, paragraphs, shortSha } from "../../../text/words.ts";
import { howToAccept } from "../accept.ts";
import { type Finding, placeOf, withOutput } from "../finding.ts";
import type { Found, Request } from "./types.ts";

const MOST_SHOWN = 30;

export const AGAIN = "`/legion verify`";

export const FORK_WAITS = `This comes from a fork, so its tests have not run. Someone with write access can read the change and say ${AGAIN}, which runs this one commit in a job that holds no secret.`;

export interface Report {
  passed: boolean;
  title: string;
  summary: string;
}

export function blockedElsewhere({ summary }: Report, pull: number): Report {
  const why = `#${pull} has the same commit and does not pass, and GitHub shows one check on both. Settle that one, or close it and say ${AGAIN}.`;
  return { passed: false, title: `Blocked on #${pull}`, summary: paragraphs(why, summary) };
}

function list(findings: Finding[], { ids }: { ids: boolean }): string {
  const lines = findings.slice(0, MOST_SHOWN).map((one) => {
    const place = one.path ? `${code(placeOf(one))}: ` : "";
    return `${place}${code(clip(withOutput(one).message, 400))}${ids ? ` (${one.id})` : ""}`;
  });
  const more = findings.length - lines.length;
  const outputs = findings.flatMap((one) => withOutput(one).output ?? []).map((output) => fenced(output));
  return paragraphs(bullets(more > 0 ? [...lines, `And ${more} more.`] : lines), ...outputs);
}

/** The check's verdict and text, which a comment repeats. */
export function reportOn({ sha, accepted }: Request, found: Found, failOn: "block" | "explain"): Report {
  const acceptanceOf = ({ id }: Finding) => accepted.find((one) => one.id === id);
  const open = found.findings.filter((one) => !acceptanceOf(one));
  const [blocks = [], explains = [], notes = []] = ["block", "explain", "note"].map((level) =>
    open.filter((one) => one.level === level),
  );
  const failing = failOn === "explain" ? [...blocks, ...explains] : blocks;
  const passed = failing.length === 0 && !found.unrun;
  const title =
    failing.length > 0
      ? `Blocked by ${count(failing.length, "finding")}`
      : found.unrun
        ? "The tests have not run"
        : `Nothing blocks${explains.length > 0 ? `; ask why for ${count(explains.length, "finding")}` : ""}`;
  const isClean = found.findings.every(({ gate, level }) => gate !== "integrity" || level === "note");
  const letThrough = found.findings.flatMap((one) => {
    const { by, why } = acceptanceOf(one) ?? {};
    return by && why ? `${code(clip(withOutput(one).message, 200))}, by ${code(by)}: ${code(clip(why, 300))}` : [];
  });
  const summary = paragraphs(
    `Judged ${shortSha(sha)}, with no model.`,
    bullets([
      ...(isClean ? ["`integrity`: No test or check is weakened."] : []),
      ...(!found.findings.some(({ gate, level }) => gate === "tdd" && level === "block") && !found.unrun
        ? [`\`tdd\`: ${found.proved}`]
        : []),
    ]),
    found.unrun,
    blocks.length > 0 && paragraphs("**These block**", list(blocks, { ids: true })),
    explains.length > 0 && paragraphs("**These need a reason**", list(explains, { ids: failOn === "explain" })),
    letThrough.length > 0 && paragraphs("**Accepted**", bullets(letThrough.slice(0, MOST_SHOWN))),
    notes.length > 0 && folded(count(notes.length, "note"), list(notes, { ids: false })),
    howToAccept(failing.map(({ id }) => id)),
    blocks.some(({ needsTest }) => needsTest) && "If behaviour is unchanged, say `/legion verify --refactor`.",
  );
  return { passed, title, summary };
}
