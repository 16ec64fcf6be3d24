import { expect, test } from "vitest";
import { cannotFail, criterionMeant, judgeEvidence } from "../../../app/features/e2e/judge.ts";
import { evidenceComment } from "../../../app/features/e2e/wording.ts";
import { parseConfig } from "../../support/product.ts";

test.each([
  "",
  "  # nothing to run",
  "true",
  ":",
  "exit 0",
  'echo "it works; false"',
  "echo ok && /bin/true",
  "pytest || true",
  "pytest ||\n  echo failed",
  "pytest; exit 0",
  "./check.sh\necho done\n",
  "pytest | cat",
  "test -f x && echo yes || echo no",
])("%j cannot fail", (command) => expect(cannotFail(command)).toBe(true));

test.each([
  "pytest",
  "false",
  "./check.sh && echo ok",
  "echo 2 3 | ./add | grep -x 5",
  "rm out || true && ./check.sh",
  "./check.sh || exit 1; echo ok",
  "set -e; ./check.sh; echo ok",
  'test "$(./greet)" = "a; echo b"',
  "python - <<EOF\nassert 1\nEOF",
  "curl localhost/#top | grep Shop",
  "truecolor-check",
])("%j can fail", (command) => expect(cannotFail(command)).toBe(false));

const CRITERIA = ["The total is 18.00.", "A `coupon` works once", "1 item is in the cart"];

test.each([
  ["the total is 18.00", 0],
  ["A coupon works once, and never twice", 1],
  ["coupon works", 1],
  ["1 item is in the cart", 2],
  ["2", 1],
  ["#3", 2],
  ["Criterion 2: vouchers", 1],
  ["AC1 - the sum", 0],
  ["2 items cost more", -1],
  ["4", -1],
  ["is", -1],
])("%j names the criterion at %i", (said, index) => expect(criterionMeant(said, CRITERIA)).toBe(CRITERIA[index]));

const exits = (exit_code) => ({ rerun: { exit_code, output: "" } });
const shown = (more) => ({ criterion: "A", command: "./check", passed: true, ...exits(0), ...more });

test.each([
  ["the command succeeds again", [{}], "met"],
  ["there is no evidence", [], "unproven"],
  ["the evidence is for another criterion", [{ criterion: "B" }], "unproven"],
  ["the command was not run again", [{ rerun: undefined }], "unproven"],
  ["the command cannot fail", [{ command: "true" }], "unproven"],
  ["the command needs the tester's scratch file", [exits(127)], "unproven"],
  ["the tester could not check it", [{ command: "", passed: false, rerun: undefined }], "unproven"],
  ["the tester saw a fault in a picture", [{ command: "", passed: false, screenshots: ["a.png"] }], "failed"],
  ["the tester saw a fault that does not recur", [{ passed: false }], "failed"],
  ["the tester claims a pass that is none", [exits(1)], "failed"],
  ["the command does not end", [exits(null)], "failed"],
  ["the program that was asked for is missing", [{ passed: false, ...exits(127) }], "failed"],
  ["one of two commands fails", [{}, exits(1)], "failed"],
  ["one of two commands is empty", [{}, { command: "" }], "met"],
])("when %s, the standing follows", (_, evidence, standing) => {
  expect(judgeEvidence(["A", "B"], evidence.map(shown))[0].standing).toBe(standing);
});

test("a failure outside the criteria counts, and a pass there does not", () => {
  const judged = judgeEvidence(["A", "B"], [shown({ criterion: "Reload", ...exits(1) }), shown({ criterion: "Zoom" })]);
  expect(judged.slice(2)).toMatchObject([{ criterion: "Reload", standing: "failed" }]);
});

test("a tester's words stay text, and only a name that could be stored is linked", () => {
  const forged = "@admin <!-- legion:status -->";
  const evidence = shown({
    rerun: { exit_code: 0, output: `\`\`\`\n${forged}` },
    screenshots: ["a.png", "../b", "c) d"],
  });
  const report = { appUrl: "http://app", run: { id: "r", sha: "0".repeat(40) }, summary: forged };
  const comment = evidenceComment({ ...report, judged: judgeEvidence([forged], [evidence]) });
  expect(comment).not.toContain("<!-- legion:status -->");
  expect(comment).toContain("````\n$ ./check\n```\n");
  expect(comment.match(/http:\S+/g)).toEqual(["http://app/evidence/r/a.png)"]);
});

test.each([
  ["{ start: npm start }", "needs `url` or `ready`"],
  ["{ stop: make down }", "needs `start`"],
  ["{ strat: npm start }", "`start`"],
])("e2e: %s is refused", (value, message) => {
  expect(parseConfig(`e2e: ${value}`).errors[0].message).toContain(message);
});

test.each([
  ["pytest tests/test_coupon.py", "A coupon works", "unproven"],
  ["cd web && npm test", "A coupon works", "unproven"],
  ["go test ./...", "The old tests still pass", "met"],
  ["pytest tests/e2e", "A coupon works", "met"],
  ["cat > /tmp/test_own.py <<EOF\n...\nEOF\npytest /tmp/test_own.py", "A coupon works", "met"],
  ["mvn -q exec:java", "A coupon works", "met"],
])("%j, as evidence of %j, leaves it %s", (command, criterion, standing) => {
  const evidence = { criterion, command, passed: true, rerun: { exit_code: 0, output: "" } };
  expect(judgeEvidence([criterion], [evidence])[0].standing).toBe(standing);
});
