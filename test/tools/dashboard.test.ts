import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { legion } from "../cli/legion.ts";
import { requireProgram } from "../support/tools.ts";
import { busyWorld } from "../web/busy-world.ts";
import { inspect } from "../web/inspect.ts";

test("in a browser the dashboard is live, accessible, fits a phone, and loads nothing from elsewhere", async () => {
  const world = await busyWorld();
  const { appUrl, dashboardUrl } = world.sandbox;
  const browser = await chromium.launch({ executablePath: requireProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext()).newPage();
  const origins = new Set();
  const complaints = [];
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));

  await page.goto(appUrl + world.pathOf("Apply"));
  await inspect(page, "sign-in");
  await page.getByRole("link", { name: "Sign in with GitHub" }).click();
  await page.getByRole("link", { name: "writer" }).click();
  await page.getByRole("heading", { name: "Apply discount codes" }).waitFor();
  expect(await page.locator("#pipeline").innerText()).toContain("back 1×");
  await inspect(page, "merged");
  const picture = page.locator("#evidence img").first();
  await picture.scrollIntoViewIfNeeded();
  await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBe(1);
  const others = {
    stuck: world.pathOf("Charge"),
    results: "/results",
    spend: "/spend",
    controls: "/controls",
    home: "/",
  };
  for (const [name, path] of Object.entries(others)) {
    await page.goto(appUrl + path);
    await inspect(page, name);
  }

  await earlierRounds(page, world);
  await goalAndGates(page, world);
  await liveByKeyboard(page, world);
  await switches(page, world);
  await train(page, world);
  await troubles(page, world);

  await page.getByRole("button", { name: "light and dark" }).click();
  await page.reload();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");

  await world.sandbox.stopApp();
  await page.getByText("Reconnecting").waitFor();
  await world.sandbox.restartApp();
  await page.getByText("Live", { exact: true }).waitFor();
  expect(complaints).toEqual([]);
  expect(origins).toEqual(new Set([appUrl, world.github.apiUrl]));

  await page.goto(appUrl + world.pathOf("Apply"));
  await page.getByRole("link", { name: "cart.html" }).first().click();
  await page.getByText("<script>").waitFor();
  expect(await page.title()).not.toBe("ran");

  await page.goto(dashboardUrl);
  expect(await page.locator(".login").innerText()).toBe("admin");
});

const open = (page, world, path) => page.goto(world.sandbox.appUrl + path);
const textOf = (page, selector) => page.locator(selector).innerText();
const focused = (page) => textOf(page, ":focus");

async function earlierRounds(page, world) {
  await open(page, world, world.pathOf("Keep"));
  await page.getByText('The check "pytest" failed.').press("Enter");
  expect(await textOf(page, "#rounds")).toContain("the cart is empty after a reload");
  expect(await page.locator("#rounds").getByRole("link", { name: "pytest" }).getAttribute("href")).toContain(
    "/acme/shop/",
  );
  await inspect(page, "rounds");
}

async function goalAndGates(page, world) {
  await open(page, world, world.pathOf("Customer"));
  const behindBoxes = await page.locator("#graph svg").evaluate((svg) => {
    const boxes = [...svg.querySelectorAll(".box rect")];
    const along = (path) =>
      Array.from({ length: 99 }, (_, at) => path.getPointAtLength((path.getTotalLength() * (at + 1)) / 100));
    return [...svg.querySelectorAll(".edge")].map((path) =>
      along(path).some((point) => boxes.some((box) => box.isPointInFill(point))),
    );
  });
  expect(behindBoxes).toEqual([false, false, false, false]);
  await inspect(page, "graph");

  await open(page, world, world.pathOf("Search"));
  expect(await textOf(page, "#gates")).toMatch(
    /checks\s+Working.*test\s+Working side by side.*review\s+Working side by side/s,
  );
  await inspect(page, "side-by-side");
}

/** A merge arrives with no reload, and the keyboard keeps its place and what it has typed. */
async function liveByKeyboard(page, world) {
  await open(page, world, "/");
  await page.keyboard.press("Tab");
  expect(await focused(page)).toBe("Skip to the content");
  for (const key of ["Enter", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.type("csv ex");
  for (const key of ["Tab", "Tab"]) await page.keyboard.press(key);
  expect(await focused(page)).toBe("Charge cards at checkout");
  await world.pull.say("/legion approve");
  await page.locator("#ended").getByText("Export orders as CSV").waitFor();
  expect(await textOf(page, "#needs")).not.toContain("Export orders");
  expect(await focused(page)).toBe("Charge cards at checkout");

  for (const key of ["Shift+Tab", "Enter"]) await page.keyboard.press(key);
  await page.locator("#found").waitFor();
  expect(await page.locator("#found .title").allInnerTexts()).toEqual(["Export orders as CSV"]);
  await page.getByRole("searchbox").fill("");
  await Promise.all([page.waitForURL(/q=$/), page.keyboard.press("Enter")]);
  await inspect(page, "tasks");
}

/** Two pull requests become ready while a first is tested with a new base, and their train's CI then stands still. */
async function train(page, world) {
  const pulls = [];
  for (const title of ["Sort by price", "Print a packing slip", "Show stock levels"])
    pulls.push(await world.approved(title));
  await world.push("main", { "NEWS.md": "News\n" });
  const first = world.hold();
  world.script.check = ({ signal }) => first.wait(signal);
  for (const pull of pulls) await pull.say("/legion approve");
  world.script.check = ({ signal }) => world.hold().wait(signal);
  first.release();
  await world.settle();
  await open(page, world, "/");
  expect(await textOf(page, "#queue .train")).toMatch(/Train #\d+ tests these together.*packing slip.*stock levels/s);
  await inspect(page, "train");
  await page.locator("#queue").getByRole("link", { name: "Show stock levels" }).press("Enter");
  await page.locator("#queue [aria-current=true]").getByText("Show stock levels").waitFor();
}

async function switches(page, world) {
  const stale = await page.context().newPage();
  await stale.route("**/live", (route) => route.abort());
  await stale.route("**/controls", (route) =>
    route.request().resourceType() === "fetch" ? route.abort() : route.continue(),
  );
  await open(stale, world, "/controls");
  await page.bringToFront();

  const operator = (command) =>
    legion([command, "--repo", "acme/shop"], { env: { LEGION_DATA_DIR: world.sandbox.settings.dataDir } });
  await operator("pause");
  await open(page, world, world.pathOf("Search"));
  await page.getByText("Kill…").waitFor();
  await open(page, world, "/controls");
  await page.getByText("Only Legion's operator can resume").waitFor();
  await page.getByText("Kill…").press("Enter");
  await inspect(page, "kill");
  await page.getByRole("button", { name: "Yes, kill" }).press("Enter");
  await page.getByText("stopped by the kill switch").waitFor();
  await world.settle();
  await open(page, world, world.pathOf("Search"));
  expect(await page.locator("#runs").getByText("Cancelled", { exact: true }).count()).toBe(2);
  await inspect(page, "killed");

  await stale.getByRole("button", { name: "Pause acme/shop" }).click();
  await stale.getByText("a pause does not loosen it").waitFor();
  await inspect(stale, "refused");
  await stale.close();

  await open(page, world, "/controls");
  await page.getByRole("button", { name: "Resume acme/shop" }).press("Enter");
  await page.getByText("The kill is undone. Legion's operator had paused that").waitFor();
  await page.getByRole("link", { name: "See how it stands now" }).press("Enter");
  await page.getByText("acme/shop is paused").waitFor();
  await operator("resume");
  await world.sandbox.restartApp();
  await world.settle();
}

async function troubles(page, world) {
  const pull = await world.approved("Wrap gifts");
  await pull.review("REQUEST_CHANGES");
  await world
    .client()
    .graphql(`mutation ($id: ID!) { convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId } }`, {
      id: (await pull.read()).node_id,
    });
  await world.settle();
  await open(page, world, "/");
  const button = page.locator("#needs li", { hasText: "is a draft" }).getByRole("link", { name: "Open pull request" });
  expect(await button.getAttribute("href")).toBe((await pull.read()).html_url);

  await world.push("main", { ".github/legion.yml": "limts: {}\n" });
  await world.wait(12 * 60);
  await open(page, world, "/auth/sign-in?login=writer");
  expect(await page.locator("#needs > ul > li").allInnerTexts()).toEqual([
    expect.stringMatching(/\d+ tasks in acme.*not valid: line 1: .*limts/s),
  ]);
  await page.getByText("Which tasks").press("Enter");
  await inspect(page, "broken-config");
}
