import { expect, test } from "vitest";
import { blocks, confidenceOf, dismissalsIn, withDismissals } from "../../../app/features/review/findings.ts";
import { reviewerSeats } from "../../../app/features/review/panel.ts";
import { trackFindings } from "../../../app/features/review/track.ts";
import { Config } from "../../support/product.ts";

const seat = (family, focus = "general") => ({
  seat: `${family}/${focus}`,
  agent: family,
  family,
  focus,
  independent: family !== "author",
});
const says = (family, findings = [], rest = {}) => ({ by: seat(family), summary: "", findings, ...rest });
const found = (title, body, line = 10, rest = {}) => ({
  severity: "critical",
  title,
  body,
  path: "a.py",
  line,
  ...rest,
});
const round = (reviews, { sha = "one", ...rest } = {}) =>
  trackFindings({ sha, sameHeads: [sha], reviews, absentSeats: [], authors: ["author"], earlier: [], ...rest });
const panel = (findings) => round(findings.map((finding, index) => says(`family-${index}`, [finding])));

const INJECTION = found("SQL injection in the user lookup", "An attacker controls `name`, and so the query.");
const LEAK = found("The cursor is never closed", "Each lookup of a user leaves a cursor open after the query.");

test.each([
  [
    INJECTION,
    found("Query is built from unescaped input", "Pass name as a parameter.", 12),
    found("Untrusted text reaches the database", "The f-string puts name straight into the SQL.", 9),
  ],
  [
    found("Division by zero when the list is empty", "average([]) raises ZeroDivisionError."),
    found("average crashes on empty input", "len(values) is 0, so it divides by zero.", 11),
    found("No guard for an empty list", "Calling average with no values raises.", 13),
  ],
  [
    found("Off-by-one in the loop", "range(len(items) - 1) stops early."),
    found("The last item is never added", "The loop ends before the end of items.", 11),
    found("Total skips the final element", "The range excludes it.", 14),
  ],
  [
    found("The discount is applied twice", "total() subtracts the discount, and checkout subtracts it again."),
    found("Discount subtracted two times", "Both checkout and total apply the discount.", 12),
    found("Double discount", "checkout applies a discount that total already subtracted.", 8),
  ],
])("three wordings are one finding of high confidence: $title", (...wordings) => {
  expect(panel(wordings).map((one) => [one.wordings.length, confidenceOf(one)])).toEqual([[3, "high"]]);
});

test.each([
  ["two kinds of defect on one line", INJECTION, LEAK],
  [
    "two unnamed defects on one line",
    found("Wrong rounding", "The total is truncated."),
    found("Wrong currency", "The total is in cents."),
  ],
  [
    "one kind, about two variables",
    found("`user` may be None", "It crashes."),
    found("`cart` may be None", "It crashes."),
  ],
  ["the same words far apart", INJECTION, { ...INJECTION, line: 90 }],
  ["the same words in two files", INJECTION, { ...INJECTION, path: "b.py" }],
])("%s stay two findings", (_when, one, other) => {
  expect(panel([one, other]).map(confidenceOf)).toEqual(["low", "low"]);
});

test("the gravest wording decides, and agreement within one family is only medium", () => {
  const second = { ...says("south", [INJECTION]), by: seat("south", "security") };
  const [merged] = round([says("south", [{ ...INJECTION, severity: "note" }]), second]);
  expect([merged.severity, confidenceOf(merged)]).toEqual(["critical", "medium"]);
});

const refuting = { refuted: [{ id: "F1", why: "The name is validated upstream." }] };
const softer = { ...INJECTION, severity: "warning" };

test.each([
  { when: "its raiser is silent on a new head", reviews: [says("south")], is: "fixed" },
  { when: "its raiser is silent on the same head", reviews: [says("south")], sha: "one", is: "open" },
  { when: "it is softened on the same head", reviews: [says("south", [softer])], sha: "one", is: "open" },
  { when: "it has moved", reviews: [says("south", [{ ...INJECTION, line: 200 }])], is: "open" },
  {
    when: "it is reworded under its id",
    reviews: [says("south", [found("Still so", "", 1, { id: "f1" })])],
    is: "open",
  },
  { when: "its raiser crashed", reviews: [says("east")], absent: true, is: "open" },
  { when: "another family saw the fix", reviews: [says("east", [], { fixed: ["F1"] })], absent: true, is: "fixed" },
  { when: "an author saw the fix", reviews: [says("author", [], { fixed: ["F1"] })], absent: true, is: "open" },
  {
    when: "another family refutes it",
    reviews: [says("south", [INJECTION]), says("east", [], refuting)],
    is: "refuted",
  },
  { when: "an author refutes it", reviews: [says("south", [INJECTION]), says("author", [], refuting)], is: "open" },
  { when: "one reviewer raises and refutes it", reviews: [says("south", [INJECTION], refuting)], is: "open" },
  {
    when: "two families outvote the refuter",
    reviews: [says("south", [INJECTION]), says("west", [INJECTION]), says("east", [], refuting)],
    is: "open",
  },
])("a critical finding is $is when $when", ({ reviews, sha = "two", absent, is }) => {
  const earlier = round([says("south", [INJECTION])]);
  const later = round(reviews, { earlier, sha, absentSeats: absent ? ["south/general"] : [] });
  expect(later).toMatchObject([{ id: "F1", status: is, severity: "critical" }]);
});

test("a fixed finding opens again when the branch goes back to the commit that had it", () => {
  const fixed = round([says("south")], { earlier: round([says("south", [INJECTION])]), sha: "two" });
  expect(round([says("south")], { earlier: fixed, sha: "one" }).map(blocks)).toEqual([true]);
});

test("a refutation lasts until its family writes some of the change", () => {
  const again = [says("south", [INJECTION])];
  const earlier = round([...again, says("east", [], refuting)], { earlier: round(again), sha: "two" });
  expect(round(again, { earlier, sha: "three" }).map(blocks)).toEqual([false]);
  expect(round(again, { earlier, sha: "three", authors: ["author", "east"] }).map(blocks)).toEqual([true]);
});

const dismiss = (argument) => ({ kind: "command", name: "dismiss", argument, by: "writer" });
const reviewed = (findings) => ({ kind: "reviewed", findings });

test.each([
  { when: "it follows the finding", ledger: (r) => [r(INJECTION), dismiss("#f1: It is safe.")], blocked: false },
  { when: "it has no reason", ledger: (r) => [r(INJECTION), dismiss("F1")], blocked: true },
  { when: "it comes before the finding", ledger: (r) => [dismiss("F1 Whatever."), r(INJECTION)], blocked: true },
  { when: "it was of a warning", ledger: (r) => [r(softer), dismiss("F1 Minor."), r(INJECTION)], blocked: true },
])("after a dismissal, blocked is $blocked when $when", ({ ledger, blocked }) => {
  const entries = ledger((finding) => reviewed(round([says("south", [finding])])));
  const { findings } = entries.findLast(({ kind }) => kind === "reviewed");
  expect(withDismissals(findings, dismissalsIn(entries)).some(blocks)).toBe(blocked);
});

test("a dismissal covers the same finding in later rounds, and no other defect near it", () => {
  const first = round([says("south", [INJECTION])]);
  const earlier = withDismissals(first, dismissalsIn([reviewed(first), dismiss("F1 It is safe.")]));
  const other = found("SQL injection in the order filter", "The sort column is concatenated.", 12);
  expect(round([says("south", [INJECTION])], { earlier, sha: "two" }).map(blocks)).toEqual([false]);
  expect(round([says("south", [other])], { earlier, sha: "two" }).map(blocks)).toEqual([false, true]);
});

test("no model can refute a gap", () => {
  const short = says("south", [], { unread: ["model.bin"] });
  const later = round([short, says("east", [], refuting)], { earlier: round([short]) });
  expect(later).toMatchObject([{ id: "F1", gap: true, status: "open" }]);
});

const program = (family) => ({ cli: "command", run: "agent", family });

test.each([
  { with: "one other program", agents: { a: program("a"), b: program("b") }, seats: ["b general"] },
  {
    with: "one other model family",
    agents: { a: program("a"), b: { cli: "claude", model: "opus" }, c: { cli: "claude", model: "sonnet" } },
    seats: ["b general", "b security and performance"],
  },
  {
    with: "two other families",
    agents: { a: program("a"), b: program("b"), c: program("c") },
    seats: ["b general", "c security", "b performance"],
  },
  {
    with: "the default agents",
    agents: {},
    author: "anthropic",
    seats: ["gpt general", "gemini security and performance"],
  },
])("the default panel with $with", ({ agents, author = "a", seats }) => {
  const seated = reviewerSeats(Config.parse({ agents }), [author]);
  expect(seated.map(({ agent, focus }) => `${agent} ${focus}`)).toEqual(seats);
});
