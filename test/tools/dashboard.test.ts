import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { requireProgram } from "../support/tools.ts";
import { busyWorld } from "../web/busy-world.ts";
import { inspect } from "../web/inspect.ts";

test("in a browser the dashboard is live, accessible, fits a phone, and loads nothing from elsewhere", async () => {
  const world = await busyWorld();
  const { appUrl, dashboardUrl } = world.sandbox;
  const browser = await chromium.launch({ executablePath: requireProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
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
    graph: world.pathOf("Customer"),
    stuck: world.pathOf("Charge"),
    spend: "/spend",
    controls: "/controls",
    home: "/",
  };
  for (const [name, path] of Object.entries(others)) {
    await page.goto(appUrl + path);
    await inspect(page, name);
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
  await inspect(page, "kill");
  await page.getByRole("button", { name: "Yes, kill" }).press("Enter");
  await page.locator("#runs").getByText("Cancelled", { exact: true }).waitFor();
  await inspect(page, "killed");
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
