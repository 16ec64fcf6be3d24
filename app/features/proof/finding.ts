import { digest } from "../../digest.ts";

/**
 * `block`: the work goes back, or a person accepts it. `explain`: the implementer must give a reason, which the
 * reviewers judge and the approver sees. `note`: the reviewers see it.
 */
export type Level = "block" | "explain" | "note";

export interface Finding {
  gate: "integrity" | "tdd";
  level: Level;
  /** Plain text, which may quote the change. */
  message: string;
  path?: string;
  line?: number;
  id: string;
  /** No test shows the change to be needed, so a declared refactor would answer it. */
  needsTest?: boolean;
}

export interface Draft extends Omit<Finding, "gate" | "id"> {
  /** What an acceptance or a reason is bound to, beyond the path and the message. */
  content?: string;
}

/** An id ignores line numbers, so that an acceptance outlives other edits, and covers nothing but what it named. */
export function identified(gate: Finding["gate"], drafts: Draft[]): Finding[] {
  const seen = new Map<string, number>();
  return drafts.map(({ level, message, path, line, content, needsTest }) => {
    const name = digest(path, message, content);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return {
      gate,
      level,
      message,
      path,
      line,
      ...(needsTest && { needsTest }),
      id: `w${digest(name, seen.get(name)).slice(0, 9)}`,
    };
  });
}

export const placeOf = ({ path = ".", line }: Finding): string => (line ? `${path}:${line}` : path);

/** A message may end in a command and what it printed. */
export function withOutput({ message }: Finding): { message: string; output?: string } {
  const at = message.indexOf("\n$ ");
  return at < 0 ? { message } : { message: message.slice(0, at), output: message.slice(at + 1) };
}
