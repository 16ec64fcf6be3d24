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
