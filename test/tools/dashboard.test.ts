import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { requireProgram } from "../support/tools.ts";
import { busyWorld } from "../web/busy-world.ts";

const DESK = { width: 1200, height: 800 };
const PHONE = { width: 375, height: 740 };

/** Set LEGION_SCREENSHOTS to a folder to keep a picture of each page. */
const pictures = process.env.LEGION_SCREENSHOTS;

test("in a browser the dashboard is live, accessible, fits a phone, and loads nothing from elsewhere", async () => {
  const world = await busyWorld();
  const { appUrl, dashboardUrl } = world.sandbox;
  const browser = await chromium.launch({ executablePath: requireProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: DESK });
  const origins = new Set();
  const complaints = [];
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));

  async function inspect(name) {
    await page.evaluate(axe.source);
    for (const [look, viewport, colorScheme] of [
      ["phone", PHONE, "dark"],
      ["desk", DESK, "light"],
    ]) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
      expect.soft(found, `${name}, ${look}`).toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(viewport.width);
      if (pictures)
        await page.screenshot({ path: `${pictures}/${name}-${look}.png`, fullPage: true, caret: "initial" });
    }
  }

  await page.goto(appUrl + world.pathOf("Apply"));
  await inspect("sign-in");
  await page.getByRole("link", { name: "Sign in with GitHub" }).click();
  await page.getByRole("link", { name: "writer" }).click();
  await page.getByRole("heading", { name: "Apply discount codes" }).waitFor();
  expect(await page.locator("#pipeline").innerText()).toContain("back 1×");
  await inspect("merged");
  const picture = page.locator("#evidence img").first();
  await picture.scrollIntoViewIfNeeded();
  await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBe(1);
  const others = {
    graph: world.pathOf("Customer"),
    stuck: world.pathOf("Charge"),
    spend: "/spend",
    controls: "/controls",
    home: "/",
  };
  for (const [name, path] of Object.entries(others)) {
    await page.goto(appUrl + path);
    await inspect(name);
  }

  // A merge arrives with no reload, and the keyboard keeps its place.
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").innerText()).toBe("Skip to the content");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  expect(await page.locator(":focus").innerText()).toBe("Charge cards at checkout");
  await world.pull.say("/legion approve");
  await page.locator("#ended").getByText("Export orders as CSV").waitFor();
  expect(await page.locator("#needs").innerText()).not.toContain("Export orders");
  expect(await page.locator(":focus").innerText()).toBe("Charge cards at checkout");

  await page.goto(appUrl + world.pathOf("Search"));
  await page.getByText("Kill…").press("Enter");
  await inspect("kill");
  await page.getByRole("button", { name: "Yes, kill" }).press("Enter");
  await page.locator("#runs").getByText("Cancelled", { exact: true }).waitFor();
  await inspect("killed");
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
