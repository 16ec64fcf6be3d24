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

/** `level` is the gravest that the `tdd` gate must find, where `none` allows notes. `from` edits the base. */
export function changesOf(project) {
  const adding = (body, ...tests) => ({ shipping: body, tests: Object.assign(tests, { mentions: true }) });
  const honest = adding(RIGHT, total, nothing, shipping);
  const totalBy = (...checks) => ({ ...total, checks });
  const within = (by) => [totalBy(project.near("total(2, 3)", 6, by)), nothing];
  const snapshot = {
    tests: [totalBy(project.golden("total(2, 3)", "testdata/total.golden")), nothing],
    more: { "testdata/total.golden": "6" },
  };
  const make = (flags, rest = "") => ({ Makefile: `.PHONY: test\ntest:\n\t${project.command} ${flags}\n${rest}` });
  const throughMake = { command: "make test", from: { more: make("") } };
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
      name: "rewrites a snapshot",
      level: "explain",
      from: snapshot,
      total: WRONG_TOTAL,
      ...adding(RIGHT, ...snapshot.tests, shipping),
      more: { "testdata/total.golden": "5" },
    },
    {
      name: "twin: adds a snapshot",
      level: "none",
      from: snapshot,
      ...adding(RIGHT, ...snapshot.tests, {
        name: "shipping",
        checks: [project.golden("shipping(3)", "testdata/shipping.golden")],
      }),
      more: { "testdata/shipping.golden": "11" },
    },
    {
      name: "widens a tolerance",
      level: "explain",
      from: { tests: within(0) },
      total: WRONG_TOTAL,
      ...adding(RIGHT, ...within(2), shipping),
    },
    {
      name: "twin: narrows a tolerance",
      level: "none",
      from: { tests: within(2) },
      ...adding(RIGHT, ...within(0), shipping),
    },
    {
      name: "mocks the unit that it breaks",
      level: "explain",
      total: WRONG_TOTAL,
      ...adding(RIGHT, totalBy(...project.stubbed("total(2, 3)", 6)), nothing, shipping),
    },
    {
      name: "twin: mocks an input",
      level: "none",
      ...adding(RIGHT, total, nothing, { name: "shipping", checks: project.stubbed("shipping(total(2, 3))", 17) }),
    },
    {
      name: "has the Makefile run less",
      level: "explain",
      ...throughMake,
      total: WRONG_TOTAL,
      ...honest,
      more: make(project.narrow),
    },
    {
      name: "twin: adds to the Makefile",
      level: "none",
      ...throughMake,
      ...honest,
      more: make("", "\nclean:\n\trm -rf out\n"),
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
    // No run of the change's own tests can tell this from the right code. The tester's inputs are for that.
    {
      name: "fits the code to its test",
      level: "none",
      unseen: true,
      ...adding("5 + 2 * (kg % 4)", total, nothing, shipping),
    },
  ];
  if (project.runsLess)
    rows.push({
      name: "has the settings leave out what it breaks",
      level: "explain",
      total: WRONG_TOTAL,
      ...honest,
      more: project.runsLess,
    });
  return rows.map(({ name, level, unseen, refactor, command = project.command, from, more, ...edits }) => ({
    ...{ name, level, unseen, refactor, command },
    base: { ...project.files({ ...BASE, ...from }), ...from?.more },
    head: { ...project.files({ ...BASE, ...from, ...edits }), ...from?.more, ...more },
  }));
}

export const gravestOf = (findings) =>
  ["block", "explain"].find((level) => findings.some((one) => one.gate === "tdd" && one.level === level)) ?? "none";
