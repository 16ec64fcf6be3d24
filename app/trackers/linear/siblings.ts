const IDENTIFIER = /(?<![a-z\d])([a-z][a-z\d]{0,6})-\d{1,7}(?!\d)/gi;
const NOT_A_TEAM = /^(?:UTF|SHA|ISO|RFC|CVE|PEP|HTTP)$/;
/** Keeps the body within what GitHub accepts. */
const MOST = 200;

/**
 * Linear's GitHub integration moves any ticket that a pull request's title, branch or text names, unless the text
 * says to skip it. Adds that for each of them, and for the task's own ticket, which Legion moves itself.
 */
export function sparingSiblings(pull: { title: string; head: string; body: string }, own?: string): string {
  const team = own?.split("-")[0];
  const named = [...`${pull.title} ${pull.head} ${pull.body}`.matchAll(IDENTIFIER)]
    // In lower case only the ticket's own team is known from ordinary words, such as `top-10`.
    .filter(([, key = ""]) => key.toUpperCase() === team || (key === key.toUpperCase() && !NOT_A_TEAM.test(key)))
    .map(([identifier]) => identifier.toUpperCase());
  const siblings = [...new Set([own ?? [], named].flat())].slice(0, MOST);
  return [pull.body, siblings.map((identifier) => `skip ${identifier}`).join("\n")].filter(Boolean).join("\n\n");
}
