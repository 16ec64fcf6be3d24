import { expect, test } from "vitest";
import { startWorld } from "../support/world.ts";

const notes = (amount) => Object.fromEntries(Array.from({ length: amount }, (_, n) => [`notes/${n}.txt`, "A note.\n"]));

/** What Legion says on a pull request once a person has pushed these files to it. */
async function reportOn(pushed) {
  const world = await startWorld({
    config: { pipeline: ["implement", { integrity: { rounds: 0 } }, "approve-merge", "merge"] },
    files: { "tests/test_shop.py": "def test_one():\n    assert one() == 1\n" },
  });
  const { issue, pull } = await world.start();
  await pull.push(pushed);
  await world.settle();
  expect(await issue.status()).toContain("/legion accept");
  return [...(await pull.fromLegion()), ...(await issue.fromLegion())].join("\n");
}

test("past the 300 files of a comparison, a noqa, a renamed test file and an unreadable one are all seen", async () => {
  const report = await reportOn({
    ...notes(320),
    "zone.py": "# ruff: noqa\n",
    "tests/test_shop.py": null,
    "tests/shop.py": "def test_one():\n    assert one() == 1\n",
    "tests/conftest.py": "\0",
  });
  expect(report).toContain("zone.py:1");
  expect(report).toContain("test_one is gone");
  expect(report).toMatch(/conftest\.py.*went unread/);
});

test("a change with more files than GitHub lists does not pass unread", async () => {
  expect(await reportOn(notes(3001))).toContain("3,000 files or more");
});
