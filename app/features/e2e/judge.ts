import type { Evidence } from "../../../action/protocol/results.ts";
import { runnerIn } from "../../../action/protocol/test-command.ts";

/** `unproven` says nothing about the product: it is the tester's to mend. */
export type Standing = "met" | "failed" | "unproven";

export interface Exhibit extends Evidence {
  standing: Standing;
  why: string;
}

export interface Judged {
  criterion: string;
  standing: Standing;
  exhibits: Exhibit[];
}

/** The shell's statuses for a program that it could not find or run. */
const NOT_RUN = [126, 127];
const NUMBERED = /^\W*(?:(?:acceptance )?criterion|ac|c)?\s*#?(\d+)(?:\s*$|[.):](?!\d)|\s+[-–—])/i;

function weigh(evidence: Evidence): Pick<Exhibit, "standing" | "why"> {
  const { command, passed, rerun, screenshots = [] } = evidence;
  const unproven = (why: string) => ({ standing: "unproven" as const, why });
  const empty = cannotFail(command);
  if (!passed && (!empty || screenshots.length > 0) && (empty || !rerun || rerun.exit_code === 0)) {
    return { standing: "failed", why: "The tester saw it fail." };
  }
  if (empty) return unproven(command.trim() ? "The command cannot fail, so it shows nothing." : "There is no command.");
  if (passed && restatesUnitTests(evidence))
    return unproven("The command runs the implementer's own tests. Try the criterion on inputs of your own.");
  if (!rerun) return unproven("The command was not run again.");
  if (rerun.exit_code === 0) return { standing: "met", why: "Legion ran the command again, and it succeeded." };
  if (passed && NOT_RUN.includes(rerun.exit_code ?? 0)) {
    return unproven("The command could not run in a clean checkout.");
  }
  const why = passed ? "The tester reported a pass, but the command failed when Legion ran it." : "The command failed.";
  return { standing: "failed", why };
}

/** Code that was fitted to its tests passes them. A criterion may be about the tests, and a suite may be end to end. */
function restatesUnitTests({ command, criterion }: Evidence): boolean {
  const isOneCall = !/[\n;|<>]|&&|\s-[ce]\s/.test(command.trim().replace(/^cd \S+ && /, ""));
  const runsTests = runnerIn(command) !== undefined || /\b(npm|pnpm|yarn|make)( run)? test\b/.test(command);
  const isBuildTool = /\b(mvnw?|gradlew?)\b/.test(command) && !/\stest\b/.test(command);
  const isWider = /e2e|integration|acceptance/i.test(command) || /\b(tests?|pytest|suite)\b/i.test(criterion);
  return isOneCall && runsTests && !isBuildTool && !isWider;
}

const wordsOf = (text: string) => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [text]).join(" ")} `;

/** The criterion that a tester means: by its words, else by its number, else by a part that fits only one. */
export function criterionMeant(said: string, criteria: string[]): string | undefined {
  if (criteria.length === 1) return criteria[0];
  if (criteria.includes(said)) return said;
  const words = wordsOf(said);
  const only = (fits: (criterion: string) => boolean) => {
    const found = criteria.filter((criterion) => fits(wordsOf(criterion)));
    return new Set(found).size === 1 ? found[0] : undefined;
  };
  return (
    only((criterion) => criterion === words) ??
    criteria[Number(NUMBERED.exec(said)?.[1]) - 1] ??
    only((criterion) => criterion.includes(words) || words.includes(criterion))
  );
}

/** Each criterion in order, and then whatever else the tester found broken. */
export function judgeEvidence(criteria: string[], evidence: Evidence[]): Judged[] {
  const exhibits = evidence.map((one) => ({ ...one, ...weigh(one), meant: criterionMeant(one.criterion, criteria) }));
  const judge = (criterion: string, own: Exhibit[]): Judged => {
    const standing = (["failed", "met"] as const).find((one) => own.some((exhibit) => exhibit.standing === one));
    return { criterion, standing: standing ?? "unproven", exhibits: own };
  };
  const about = (criterion: string) => exhibits.filter(({ meant }) => meant === criterion);
  const others = exhibits.filter(({ meant, standing }) => meant === undefined && standing === "failed");
  return [
    ...criteria.map((criterion) => judge(criterion, about(criterion))),
    ...others.map((other) => judge(other.criterion, [other])),
  ];
}

const QUOTED_OR_COMMENT = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"|(?<=^|\s)#[^\n]*/gs;
/** With any of these, the last statement alone does not decide the status. */
const ENDS_EARLY = /\bexit\b(?! +0\b)|\bexec\b|\bset +-\w*[eo]|\btrap\b|<</;
const ALWAYS_SUCCEEDS =
  /^(?:(?:\/usr)?\/bin\/)?(?:true|:|echo|printf|pwd|sleep|date|exit +0)(?:\s|$)|^(?:ls|cat|tee \S+)$/;

/** Whether a shell command exits with 0 whatever the product does. It knows the common forms, and trusts the rest. */
export function cannotFail(command: string): boolean {
  const bare = command.replace(QUOTED_OR_COMMENT, (text) => (text.startsWith("#") ? "" : "_"));
  if (ENDS_EARLY.test(bare)) return false;
  const statements = bare.replace(/(&&|\|)\s+/g, "$1").split(/[;\n]/);
  const last = statements.findLast((statement) => statement.trim());
  if (last === undefined) return true;

  let certain = true;
  for (const part of last.split(/(?=&&|\|\|)/)) {
    const succeeds = ALWAYS_SUCCEEDS.test(part.replace(/^&&/, "").split("|").at(-1)?.trim() ?? "");
    certain = part.startsWith("||") ? certain || succeeds : certain && succeeds;
  }
  return certain;
}
