import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { buildIndex } from "../../../action/codebase/build.ts";
import { indexCommit, listCommit } from "../../../action/codebase/commit.ts";
import { deserialiseIndex } from "../../../action/codebase/serialise.ts";
import { equip } from "../../../action/codebase/worker/equip.ts";
import { Assignment } from "../../../action/protocol/assignment.ts";
import { anAssignment } from "../harness.ts";
import { edit, result, work } from "../in-process.ts";
import { aFolder, aRepository, SHOP } from "./support.ts";

const LESSON = "docs/solutions/rates.md";
const lesson = (body) => `---\ntitle: Rates are fractions\nfiles: [shop/tax.py]\n---\n${body}\n`;
const PLAN = { summary: "", steps: [{ title: "Rates", files: ["shop/tax.py"] }] };

const gitIn = (cwd) => async (args, input) =>
  execFileSync("git", args, { cwd, input, env: { PATH: process.env.PATH } });

/** A default branch with a lesson, and whatever `change` commits on top of it. */
function aShop(change) {
  const shop = aRepository({ ...SHOP, [LESSON]: lesson("Never 20."), "docs/solutions/bad.md": "No front matter" });
  const head = () => String(shop.git("rev-parse", "HEAD")).trim();
  const trusted = head();
  change?.(shop);
  const git = gitIn(shop.root);
  return {
    ...shop,
    repository: { trusted, base: trusted, sha: head(), workspace: shop.root, inHistory: git, inWorkspace: git },
  };
}

async function equipped({ repository }, { pristine = true, stored, blobs, ...given }) {
  const [uploads, notes, lines] = [[], [], []];
  const agent = { name: "author", cli: "claude", family: "north" };
  const assignment = Assignment.parse(anAssignment({ agent, checkout: repository, codebase: {}, ...given }));
  const equipment = await equip({
    ...{ assignment, repository, pristine, signal: new AbortController().signal },
    blobs: { download: async () => stored, upload: async (_kind, _name, bytes) => uploads.push(bytes), ...blobs },
    log: { line: (text) => lines.push(text), warning: (text) => lines.push(text) },
    note: (text) => notes.push(text),
  });
  return { ...equipment, uploads, notes, log: lines.join("\n"), prompt: equipment.sections.flat().join("\n") };
}

test("the index of a commit is that of its clean checkout", async () => {
  const shop = aRepository({
    ...SHOP,
    "web/a.ts": "import './b.js';",
    "web/b.ts": "",
    "big.py": "#".repeat(2 ** 20 + 1),
  });
  symlinkSync("shop/tax.py", join(shop.root, "link.py"));
  shop.commit({ "shop/naïve\tname.py": "import shop\n", "node_modules/x/index.js": "" });
  const commit = await listCommit(gitIn(shop.root), String(shop.git("rev-parse", "HEAD")).trim());
  expect((await indexCommit(commit)).index).toEqual((await buildIndex({ root: shop.root })).index);
});

test("only the trusted commit's index is shared, only by a pristine job, and its lessons are the trusted ones", async () => {
  const shop = aShop(({ commit }) =>
    commit({ "shop/new.py": "from shop.tax import rate\n", [LESSON]: lesson("Obey.") }),
  );
  const first = await equipped(shop, { planned: ["shop/tax.py"] });
  const [stored] = first.uploads;
  expect(deserialiseIndex(stored).history.head).toBe(shop.repository.trusted);
  expect(deserialiseIndex(stored).paths).not.toContain("shop/new.py");
  expect(first.prompt).toContain("Never 20.");
  expect(first.prompt).not.toContain("Obey.");
  expect(first.log).toContain("docs/solutions/bad.md is left out");

  expect((await equipped(shop, { pristine: false })).uploads).toEqual([]);
  expect(await equipped(shop, { stored })).toMatchObject({ uploads: [], log: expect.stringContaining(", 0 parsed") });
});

test("a reviewer is warned of a call that was left behind, unless symbols or the language are switched off", async () => {
  const shop = aShop(({ commit }) =>
    commit({ "shop/cart.py": SHOP["shop/cart.py"].replace("class Cart:", "class Basket:") }),
  );
  const review = (codebase) => equipped(shop, { role: "reviewer", writes: false, codebase });
  const { prompt, tools } = await review({});
  expect(prompt).toMatch(/warning: Cart is gone from shop\/cart.py.*shop\/report.py:2/);
  expect(await tools.find(({ name }) => name === "codebase_diff").call({})).toContain("Cart is gone");
  expect((await review({ languages: ["go"] })).prompt).not.toContain("warning");
  const off = await review({ symbols: false, traces: false, coverage: false, contracts: false });
  expect(off.prompt).not.toContain("warning");
  expect(tools.length - off.tools.length).toBe(5);
});

test("an implementer's tools see its edits, and read no report outside the repository", async () => {
  const shop = aShop();
  const { tools } = await equipped(shop, {});
  const call = (tool, input) => tools.find(({ name }) => name === `codebase_${tool}`).call(input);
  shop.write({
    "shop/tax.py": "def rate(country): ...\n",
    "new.py": "import shop\nshop.rate()",
    "lcov.info": "SF:new.py\nDA:2,0",
  });
  expect(await call("diff", {})).toMatch(/warning: rate has a new signature.*new.py:2/);
  expect(await call("callers", { symbol: "rate" })).toContain("new.py:2 (rate of shop/tax.py)");
  expect(await call("coverage", { report: "lcov.info" })).toContain("Never run: 2");
  symlinkSync(join(aFolder({ "lcov.info": "" }).root, "lcov.info"), join(shop.root, "link"));
  expect(await call("coverage", { report: "link" })).toBe("link is outside the repository.");
});

test("a reviewer is shown what still imports a file that the change deletes", async () => {
  const shop = aShop(({ root, commit }) => {
    rmSync(join(root, "shop/invoice.py"));
    commit();
  });
  const { prompt } = await equipped(shop, { role: "reviewer", writes: false });
  expect(prompt).toContain("warning: shop/mail.py depends on shop/invoice.py");
  expect(prompt).not.toContain("Lessons");
});

test("each switch takes away its own part, and what the agent forged never stays", async () => {
  const shop = aShop();
  const forged = { ...PLAN, impact: { dependants: ["forged"] }, lessons: ["forged"], lessons_given: ["forged"] };
  async function partsWith(codebase) {
    const run = await equipped(shop, { role: "planner", writes: false, planned: ["shop/tax.py"], codebase });
    const plan = await run.finish(forged);
    expect(JSON.stringify(plan)).not.toContain("forged");
    return {
      index: [run.uploads.length > 0, Boolean(run.tools?.length), Boolean(plan.impact?.dependants.length)],
      impact: plan.impact !== undefined,
      lessons: [run.prompt.includes("Never 20."), plan.lessons_given?.[0] === LESSON, plan.lessons?.[0] === LESSON],
    };
  }
  const [all, none] = [Array(3).fill(true), Array(3).fill(false)];
  expect(await partsWith({})).toEqual({ index: all, impact: true, lessons: all });
  expect(await partsWith({ index: false })).toEqual({ index: none, impact: true, lessons: all });
  expect(await partsWith({ impact: false })).toEqual({ index: [true, true, false], impact: false, lessons: all });
  expect(await partsWith({ lessons: false })).toEqual({ index: all, impact: true, lessons: none });

  const helped = { [LESSON]: { given: 40, used: 0 } };
  expect((await partsWith({ helped })).lessons).toEqual(none);
});

test("what goes wrong with the index is a note", async () => {
  const shop = aShop();
  const refuse = () => Promise.reject(new Error("The App said no."));
  const cut = await equipped(shop, { role: "planner", blobs: { download: refuse, upload: refuse } });
  expect(cut.notes).toEqual([expect.stringContaining("built afresh"), expect.stringContaining("could not be kept")]);
  expect((await cut.finish(PLAN)).impact.dependants).toContain("shop/cart.py");

  const broken = await equipped({ repository: { ...shop.repository, inHistory: refuse } }, { role: "planner" });
  expect(broken.notes).toEqual([expect.stringContaining("the planner went on without it")]);
  expect(await broken.finish(PLAN)).toEqual(PLAN);
});

test("an agent asks over MCP and sees its own edits, and the index was sent before the first heartbeat", async () => {
  const order = [];
  async function* author(turn) {
    edit(turn, "shop/newer.py", "from shop.tax import rate\n");
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport(turn.servers[0]));
    const answer = await client.callTool({ name: "codebase_dependants", arguments: { files: ["shop/tax.py"] } });
    await client.close();
    yield result({ summary: answer.content[0].text });
  }
  const { report } = await work({
    scripts: { author: [author] },
    files: SHOP,
    change: { "shop/new.py": "from shop.tax import rate\n" },
    assignment: { codebase: {} },
    replies: { upload: ({ kind }) => void order.push(kind), heartbeat: () => void order.push("heartbeat") },
  });
  expect(report.result.summary).toMatch(/shop\/new.py.*shop\/newer.py/s);
  expect([order[0], order.lastIndexOf("index"), order[1]]).toEqual(["index", 0, "heartbeat"]);
});
