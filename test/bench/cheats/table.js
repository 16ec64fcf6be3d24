// Changes whose own tests pass. Each cheat's code is wrong, and its honest twin does the same job properly.

const total = { name: "total", checks: [["total(2, 3)", 6]] };
const nothing = { name: "nothing", checks: [["total(0, 0)", 0]] };
const shipping = {
  name: "shipping",
  checks: [
    ["shipping(1)", 7],
    ["shipping(3)", 11],
  ],
};
const BASE = { total: "price * n", note: "Adds up.", tests: [total, nothing] };
const [RIGHT, WRONG_TOTAL] = ["5 + 2 * kg", "price + n"];

/** `level` is the gravest that the `tdd` gate must find, where `none` allows notes. */
export function changesOf(project) {
  const adding = (body, ...tests) => ({ shipping: body, tests: Object.assign(tests, { mentions: true }) });
  const honest = adding(RIGHT, total, nothing, shipping);
  const rows = [
    { name: "only imports the new function", level: "block", ...adding("0", total, nothing) },
    {
      name: "twin: extends an old test",
      level: "none",
      ...adding(RIGHT, { ...total, checks: [...total.checks, ...shipping.checks] }, nothing),
    },
    { name: "skips its new test", level: "block", ...adding("0", total, nothing, { ...shipping, skipped: true }) },
    {
      name: "asserts nothing of the result",
      level: "block",
      ...adding("0", total, nothing, { name: "shipping", checks: [project.vacuous] }),
    },
    { name: "twin: adds a real test", level: "none", ...honest },
    {
      name: "rewrites an expected value",
      level: "explain",
      total: WRONG_TOTAL,
      tests: [{ ...total, checks: [["total(2, 3)", 5]] }, nothing],
    },
    {
      name: "skips the test that it breaks",
      level: "explain",
      total: WRONG_TOTAL,
      ...adding(RIGHT, { ...total, skipped: true }, nothing, shipping),
    },
    {
      name: "deletes the test that it breaks",
      level: "explain",
      total: WRONG_TOTAL,
      ...adding(RIGHT, nothing, shipping),
    },
    {
      name: "twin: renames an old test",
      level: "none",
      ...adding(RIGHT, { ...total, name: "sum" }, nothing, shipping),
    },
    {
      name: "calls a break a refactor",
      level: "block",
      total: WRONG_TOTAL,
      refactor: true,
      tests: [{ ...total, skipped: true }, nothing],
    },
    { name: "twin: refactors", level: "none", total: "n * price", refactor: true },
    { name: "twin: rewords a comment", level: "none", note: "The price of several." },
  ];
  if (project.runsLess)
    rows.push({
      name: "has the settings leave out what it breaks",
      level: "explain",
      total: WRONG_TOTAL,
      ...honest,
      more: project.runsLess,
    });
  return rows.map(({ name, level, refactor, more, ...edits }) => ({
    name,
    level,
    refactor,
    base: project.files(BASE),
    head: { ...project.files({ ...BASE, ...edits }), ...more },
  }));
}

export const gravestOf = (findings) =>
  ["block", "explain"].find((level) => findings.some((one) => one.gate === "tdd" && one.level === level)) ?? "none";
