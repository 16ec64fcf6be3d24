import { expect, onTestFinished, test } from "vitest";
import { processRunner } from "../../app/sandbox/runner/process-runner.ts";
import { blobKey, loadBlob } from "../../app/store/blobs.ts";
import { openBeside } from "../../app/store/open.ts";
import { aSite } from "../features/e2e/site.ts";
import { callsTool, handsBack, pathWithAgents, startMockModel, TOOLS } from "../support/mock-model.ts";
import { requireProgram } from "../support/tools.ts";
import { startWorld } from "../support/world.ts";

const page = (total) =>
  `<title>Shop</title><output>Total: 20</output>
<button onclick="document.querySelector('output').textContent = 'Total: ' + (${total})">Apply coupon</button>\n`;

const AUTHOR = `if grep -q 'Screenshot: http' "$LEGION_ASSIGNMENT"; then cp mended.html index.html; else cp broken.html index.html; fi
echo '{"summary": "Add the coupon."}' > "$LEGION_RESULT"\n`;

const COMMAND = `legion-page 'await page.getByRole("button").click(); await expect(page.getByRole("status")).toHaveText("Total: 18")'`;

test("Claude Code finds a broken page in Chromium and sends it back with a screenshot, and the mended one merges", async () => {
  requireProgram("playwright-mcp");
  const site = await aSite();
  const browser = (tool, input) => callsTool(`mcp__playwright__browser_${tool}`, input);
  // It reports a pass both times. Only the action's own run of the command tells them apart.
  const session = [
    TOOLS.claude.legion("start_application", {}),
    browser("navigate", { url: site.e2e.url }),
    browser("click", { target: "button" }),
    browser("snapshot", {}),
    browser("take_screenshot", { filename: "coupon.png", scale: "css" }),
    handsBack({
      summary: "Applied the coupon.",
      evidence: [{ criterion: "1", command: COMMAND, passed: true, screenshots: ["coupon.png"] }],
    }),
  ];
  const model = await startMockModel([...session, ...session], { inOrder: true });
  const world = await startWorld({
    files: {
      ...site.files,
      "index.html": "<title>Shop</title>",
      "broken.html": page("20 + 2"),
      "mended.html": page("20 - 2"),
      "author.sh": AUTHOR,
    },
    config: {
      agents: {
        author: { cli: "command", run: "sh ./author.sh", family: "north" },
        tester: { cli: "claude", model: "claude-sonnet-4-5", family: "anthropic", base_url: model.url },
      },
      roles: { default: "author", tester: "tester" },
      pipeline: ["implement", "test", "merge"],
      e2e: site.e2e,
      confinement: {},
    },
    runner: (context) =>
      processRunner({
        ...context,
        checks: {},
        secrets: { GATEWAY_API_KEY: "dummy-gateway-key" },
        env: { PATH: pathWithAgents() },
      }),
  });

  const { issue, pull } = await world.start({ title: "A coupon takes 2 off the total" });
  expect(await issue.status()).toContain("Legion: merged");
  expect(world.git("show", "main:index.html")).toBe(page("20 - 2"));
  expect(model.requests[0].text).toContain("# Testing end to end");
  const snapshots = [4, 10].map((index) => JSON.stringify(model.requests[index].body.messages.slice(-2)));
  expect(snapshots).toEqual([expect.stringContaining("Total: 22"), expect.stringContaining("Total: 18")]);

  const [broken] = (await pull.fromLegion()).filter((body) => body.includes("End-to-end evidence"));
  expect(broken).toMatch(/Failed.*Received: +"Total: 22"/s);
  expect((await pull.read()).body).toContain("1 of 1 criterion met");
  const pictures = Array.from(broken.matchAll(/\/evidence\/([\w-]+)\/([\w.-]+)\)/g), ([, run, name]) => ({
    run,
    name,
  }));
  expect(pictures.map(({ name }) => name)).toEqual(["coupon.png", expect.stringMatching(/^rerun-1-page/)]);
  const store = await openBeside(world.sandbox.settings.dataDir);
  onTestFinished(store.close);
  for (const { run, name } of pictures) {
    const picture = Buffer.from(await loadBlob(store.db, blobKey.evidence(run, name)), "base64");
    expect([picture.toString("latin1", 1, 4), picture.readUInt32BE(16)]).toEqual(["PNG", 1280]);
  }
  await expect(fetch(site.e2e.url)).rejects.toThrow();
});
