import assert from "node:assert/strict";
import { test } from "node:test";
import { withTip } from "../src/bill.js";

test("a tip is rounded down", () => {
  assert.equal(withTip(999, 10), 1098);
});
