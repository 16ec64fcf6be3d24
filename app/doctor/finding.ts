/** One thing that the doctor looked at. Its texts are Markdown. */
export type Finding =
  | { level: "ok"; topic: string; says: string }
  | { level: "warning" | "failure"; topic: string; says: string; remedy: string };

export function findingsOn(topic: string) {
  return {
    ok: (says: string): Finding => ({ level: "ok", topic, says }),
    warning: (says: string, remedy: string): Finding => ({ level: "warning", topic, says, remedy }),
    failure: (says: string, remedy: string): Finding => ({ level: "failure", topic, says, remedy }),
  };
}

export const NOT_TRIED = "Not tried";

/** Nothing to mend, and no word of health either. */
export const notTried = (says: string): Finding => findingsOn(NOT_TRIED).ok(says);

/** What only a probe run can show. */
export const NO_PROBE = notTried("The runner, the model keys, `setup` and the test command, which need a probe run.");

/** The problems, or with none the word that all is well. */
export function orElse(problems: (Finding | false | undefined)[], well: Finding): Finding[] {
  const found = problems.filter((problem) => problem !== false && problem !== undefined);
  return found.length > 0 ? found : [well];
}

export function hasFailure(findings: Finding[]): boolean {
  return findings.some(({ level }) => level === "failure");
}
