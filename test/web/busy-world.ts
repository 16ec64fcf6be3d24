import { ROUTES } from "../../action/protocol/messages.ts";
import { startWorld } from "../support/world.ts";

const pipeline = [
  "architect",
  "approve-requirements",
  "plan",
  "implement",
  "checks",
  "test",
  "review",
  "approve-merge",
  "merge",
];
const part = (id, title, depends_on = []) => ({ id, title, spec: `${title}.`, depends_on, files: [`${id}.py`] });
const ACCOUNTS = [
  part("users", "Store customers"),
  part("mail", "Send e-mail from the shop", ["users"]),
  part("orders", "List a customer's orders", ["users"]),
  part("again", "Order the same again", ["users", "orders"]),
];
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const slug = ({ title }) => title.toLowerCase().replace(/\W+/g, "_");

/** A shop a few days into using Legion, with scripted agents: work that is merged, waiting, stuck, split and under way. */
export async function busyWorld() {
  const spend = (cost_usd, minutes) => {
    world.clock.advance(minutes * 60_000);
    return { cost_usd, input_tokens: Math.round(cost_usd * 90_000), output_tokens: Math.round(cost_usd * 7000) };
  };
  const agents = {
    architect: ({ issue }) => ({
      summary: "The request is clear, and fits the shop's structure.",
      criteria: [`${issue.title}, as a customer would see it`],
      ...(issue.title === "Customer accounts" && { tasks: ACCOUNTS }),
      usage: spend(0.21, 1),
    }),
    planner: ({ issue }) => ({
      summary: "A test first, then the change.",
      steps: [{ title: issue.title, files: [`${slug(issue)}.py`] }],
      usage: spend(0.14, 0.5),
    }),
    async implementer({ issue, turn, worker }) {
      if (/^(Send e-mail|List a)/.test(issue.title)) await hold.wait(worker.job.signal);
      if (issue.title.startsWith("Charge")) {
        const blocker = "The payment provider's test key is not among the repository's secrets.";
        return { escalation: { blocker, options: ["Add the key", "Use a recorded reply"] }, usage: spend(0.4, 1) };
      }
      const summary = turn > 1 ? "Rounds once, on the total." : "Wrote a failing test, then made it pass.";
      return { summary, files: { [`${slug(issue)}.py`]: `VERSION = ${turn}\n` }, usage: spend(0.93, 1.5) };
    },
    async tester({ issue, run, worker, token, handoffs }) {
      if (issue.title.startsWith("Search")) await hold.wait(worker.job.signal);
      const page = Buffer.from("<script>document.title = 'ran'</script>").toString("base64");
      for (const [name, base64] of Object.entries({ "cart.png": PIXEL, "cart.html": page }))
        await worker.call(ROUTES.upload, token, { run, kind: "evidence", name, base64 });
      const rerun = { exit_code: 0, output: "1 passed in 0.41s" };
      const evidence = handoffs.criteria.map((criterion) => ({
        criterion,
        command: "pytest e2e",
        passed: true,
        rerun,
      }));
      return { summary: "Ran the shop, and went through checkout.", evidence, usage: spend(0.32, 1) };
    },
    async reviewer({ issue, turn, worker }) {
      if (issue.title.startsWith("Search")) await hold.wait(worker.job.signal);
      const finding = { severity: "critical", title: "Each line is rounded", body: "The total can be a cent out." };
      const findings = issue.title.startsWith("Apply") && turn === 1 ? [finding] : [];
      return {
        summary: findings.length > 0 ? "One fault in the rounding." : "No faults.",
        findings,
        usage: spend(0.27, 1),
      };
    },
  };
  const check = async ({ name, sha, read, signal }) => {
    const has = (start) => world.git("ls-tree", "--name-only", sha).includes(start);
    if (has("search")) await hold.wait(signal);
    if (!has("keep") || read("keep_the_cart_between_visits.py") !== "VERSION = 1\n") return true;
    return { conclusion: "failure", log: `${name}: FAILED test_cart.py::test_kept - the cart is empty after a reload` };
  };
  const config = { pipeline, checks: { required: ["pytest"], rerun_failed: false } };
  const world = await startWorld({ config, agents, check, checkNames: ["pytest"] });
  const hold = world.hold();
  const approved = async (title) => {
    const { issue } = await world.start({ title });
    await issue.say("/legion approve");
    return (await world.pulls()).at(-1);
  };

  for (const [title, daysAfter] of [
    ["Show prices with tax", 2],
    ["Keep the cart between visits", 0],
    ["Apply discount codes at checkout", 1],
  ]) {
    const pull = await approved(title);
    world.clock.advance(12 * 60_000);
    await pull.say("/legion approve");
    await world.wait(daysAfter * 24 * 60);
  }
  await approved("Charge cards at checkout");
  const pull = await approved("Export orders as CSV");
  await approved("Customer accounts");
  await approved("Search by product name");
  const tasks = await world.sandbox.app.tasks();
  return {
    ...world,
    pull,
    approved,
    pathOf: (title) => `/tasks/${tasks.find((task) => task.title.startsWith(title)).id}`,
  };
}
