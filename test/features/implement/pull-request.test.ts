import { expect, test } from "vitest";
import { commitMessage, squashMessage } from "../../../app/features/implement/commit-message.ts";
import { pullBody, TEMPLATE_PATHS } from "../../../app/features/implement/pull-body.ts";
import { keepingEdits, summaryAsEdited } from "../../../app/features/implement/pull-edits.ts";
import { pullTitle } from "../../../app/features/implement/pull-title.ts";
import { sparingSiblings } from "../../../app/trackers/linear/siblings.ts";

const github = { key: "#12", url: "https://github.com/o/r/issues/12", service: "github" };
const linear = { key: "ENG-1", url: "https://linear.app/o/issue/ENG-1", service: "linear" };
const issue = { key: "ENG-1", title: "Implement ENG-1", labels: [] };
const body = (options) => pullBody({ issue: github, summary: "Totals are rounded.", criteria: [], ...options });

test.each([
  [[], {}, "Round the cart total"],
  [["Add a cart (#3)", "Drop the cache"], { proposed: "fix: round totals." }, "Round totals"],
  [["add a cart", "drop the cache"], {}, "round the cart total"],
  [["feat: add a cart (#3)", "Merge pull request #2 from o/b"], {}, "feat: round the cart total"],
  [["feat: Add a cart"], { labels: ["type: bug"] }, "fix: Round the cart total"],
  [["feat: add a cart"], { proposed: "fix(cart)!: API rounds" }, "fix!: API rounds"],
  [["feat(cart): add a cart", "fix(api): drop it"], {}, "feat(cart): round the cart total"],
  [["chore(deps): bump a", "chore(deps): bump b", "Add a cart"], {}, "Round the cart total"],
  [["[ENG-7] Add a cart"], { proposed: "ENG-1: round totals" }, "[ENG-1] Round totals"],
  [["ENG-7: add a cart"], {}, "ENG-1: round the cart total"],
  [["Add a cart"], { proposed: "Round\ntotals [skip ci]" }, "Round totals (skip ci)"],
  [["Add a cart"], { proposed: "A".repeat(300) }, `${"A".repeat(255)}…`],
])("title %# follows %j", (recentTitles, { proposed, labels = [] }, title) => {
  expect(pullTitle({ issue: { key: "ENG-1", title: "Round the cart total", labels }, proposed, recentTitles })).toBe(
    title,
  );
});

test("with no template, the body is the summary, the criteria and the link", () => {
  expect(body({ criteria: ["Half\nrounds up"] })).toBe(
    "Totals are rounded.\n\n## Acceptance criteria\n\n- Half rounds up\n\nCloses #12",
  );
});

test("a template is filled by heading, with no box ticked and no placeholder left", () => {
  const template = [
    "## 📝 Description\n<!-- Say `what` changed -->\nFixes # (issue)",
    "## Related issue\nCloses #<!-- number -->",
    "**How was it tested?**",
    "## Checklist\n- [x] I ran it\n- [ ] Docs",
  ].join("\n\n");
  const sections = { "How was it tested?": "1. [X] pytest" };
  expect(body({ template: template.replaceAll("\n", "\r\n"), sections }).split("\n\n")).toEqual([
    ...["## 📝 Description", "Totals are rounded.", "## Related issue", "Closes #12"],
    ...["**How was it tested?**", "1. [ ] pytest", "## Checklist", "- [ ] I ran it\n- [ ] Docs"],
  ]);
});

test("the summary goes on top when no heading asks for it", () => {
  expect(body({ template: "## Checklist\n- [ ] Docs" })).toMatch(/^Totals are rounded\.\n\n## Checklist/);
});

test("a Linear ticket is linked, and Linear's own automation is switched off", () => {
  expect(sparingSiblings({ title: "", head: "", body: body({ issue: linear }) }, "ENG-1")).toContain(
    `[ENG-1](${linear.url})\n\nskip ENG-1`,
  );
});

test("a model's text closes nothing and mentions nobody", () => {
  const text = "Fixes #99 @octocat";
  const filled = body({ summary: text, criteria: [text], template: "## Notes", sections: { Notes: text } });
  expect(filled).not.toMatch(/Fixes #99|@octocat/);
});

test("an overlong body keeps its link", () => {
  const long = "word ".repeat(20_000);
  const filled = body({ summary: long, criteria: [long], template: `## Issue\n\n\`\`\`\n${long}` });
  expect(filled.length).toBeLessThanOrEqual(60_000);
  expect(filled).toMatch(/```\n\n_Shortened\._\n\nCloses #12$/);
});

test("a squash message has the number, a wrapped body and only true trailers", () => {
  const summary = `${"word ".repeat(14)}Co-authored-by: someone`;
  expect(squashMessage({ title: "Round (#5)", pull: 5, summary, issue: github, approvers: ["octocat"] })).toEqual({
    title: "Round (#5)",
    message: `${"word ".repeat(14).trim()}\nCo-authored-by someone\n\nCloses #12\n\nApproved-by: octocat`,
  });
  expect(squashMessage({ title: "Round", pull: 5, summary: "", issue: linear, approvers: [] }).message).toBe(
    `Ticket: ${linear.url}`,
  );
});

test.each([
  ["Round totals. They were cut off.", "Round totals\n\nThey were cut off."],
  ["", "Implement ENG-1"],
  ["x".repeat(80), `Implement ENG-1\n\n${"x".repeat(80)}`],
  ["Round totals [skip ci]", "Round totals (skip ci)"],
])("the commit message for %j", (summary, message) => {
  expect(commitMessage({ summary, issue, convention: { recentTitles: [] } })).toBe(message);
});

test.each([
  [["feat: add a cart"], {}, "feat: round totals"],
  [["feat(cart): Add a cart"], { title: "fix(cart): Mend it" }, "fix(cart): Round totals"],
  [["feat: add a cart"], { title: "fix: mend it", type: "docs" }, "docs: round totals"],
  [["Add a cart"], { type: "chore" }, "Round totals"],
  [[], { type: "chore" }, "Round totals"],
  [["Add a cart"], { linted: true }, "feat: round totals"],
  [[], { linted: true, subjects: ["API rounds totals"], summary: "" }, "feat: `API` rounds totals"],
  [["Add a cart"], { title: "fix: what a check demanded" }, "fix: round totals"],
  [["[ENG-7] Add a cart"], {}, "[ENG-1] Round totals"],
  [["shop/cart: add it", "mail: send it"], { title: "shop/cart: mend it" }, "shop/cart: round totals"],
  [["✨ Add a cart"], { title: "🐛 Mend it" }, "🐛 Round totals"],
])("a commit after %j, with %j", (recentTitles, { linted, ...words }, subject) => {
  const convention = { recentTitles, linted };
  expect(commitMessage({ summary: "Round totals.", ...words, issue, convention })).toBe(subject);
});

test("no line of a commit is too long for a linter, unless it holds a link", () => {
  const link = `https://example.com/${"a".repeat(120)}`;
  const summary = `Round.\n\n    ${"call() ".repeat(40)}\n\n${link}`;
  const lines = commitMessage({ summary, issue, convention: { recentTitles: [] } }).split("\n");
  expect(lines.filter((line) => line.length > 100)).toEqual([link]);
});

test("a section that the template does not ask for gets a heading of its own", () => {
  expect(body({ sections: { Migration: "Run `migrate`.", Risks: "" } })).toBe(
    "Totals are rounded.\n\n## Migration\n\nRun `migrate`.\n\nCloses #12",
  );
});

const described = (summary, rest = "- [ ] Docs") => `## Summary\n\n${summary}\n\n## Checklist\n\n${rest}\n\nCloses #12`;
const SINCE = "**Changed since this description was edited:**";

test.each([
  ["saves it with CRLF", described("Redis.").replaceAll("\n", "\r\n"), described("A constant.")],
  ["ticks a box", described("Redis.", "- [x] Docs"), described("A constant.", "- [x] Docs")],
  ["adds a paragraph", described("Note.\n\nRedis."), described("Note.\n\nA constant.")],
  ["writes straight on", described("Redis. Note."), described("A constant.\n\nNote.")],
  ["adds code", described("Redis.\n\n```\na\n\n\nb\n```"), described("A constant.\n\n```\na\n\n\nb\n```")],
  ["rewrites the summary", described("Mine."), described(`Mine.\n\n${SINCE}\n\nA constant.`)],
  ["replaces everything", "Mine.", `Mine.\n\n${SINCE}\n\nA constant.`],
  ["empties it", "", "A constant."],
])("a new description keeps the edit of a person who %s", (_what, current, expected) => {
  const versions = { written: described("Redis."), wanted: described("A constant.") };
  expect(keepingEdits({ ...versions, current })).toBe(expected);
  // As after a crash between the update and its record.
  expect(keepingEdits({ ...versions, current: expected })).toBe(expected);
});

test.each([
  [described("One.\n\nTwo.", "- [x] Docs"), "One.\n\nTwo."],
  [described("One.\n\nPlease look.\n\nTwo."), "One.\n\nTwo."],
  [described("One.\n\nMine.<!-- hidden -->"), "One.\n\nMine."],
  ["Mine.\n\nCloses #12", "Mine."],
  ["", "One.\n\nTwo."],
])("the squash takes its text from the edited description %j", (current, expected) => {
  expect(summaryAsEdited({ summary: "One.\n\nTwo.", written: described("One.\n\nTwo."), current })).toBe(expected);
});

test.each([
  [".github/PULL_REQUEST_TEMPLATE.md", true],
  ["docs/pull_request_template.txt", true],
  ["pull_request_template.md", true],
  [".github/PULL_REQUEST_TEMPLATE/bug.md", false],
  ["src/pull_request_template.md", false],
])("%s is a default template: %s", (path, expected) => {
  expect(TEMPLATE_PATHS.test(path)).toBe(expected);
});
