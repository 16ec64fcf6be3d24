import { chromium } from "playwright-core";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { eventually, jsonOf, start } from "../../cli/legion.ts";
import { requireProgram } from "../../support/tools.ts";

/** `legion serve`, which can be killed and started again on the same port. `printed` is its latest JSON. */
export async function serving(given) {
  const env = { ...given };
  let run = null;
  const server = {
    env,
    async restart() {
      run?.child.kill("SIGKILL");
      await run?.ended;
      run = start(["serve", "--json"], { env });
      await eventually(() => run.seen.stdout).toContain("\n");
      server.printed = jsonOf(run.seen);
      env.PORT = new URL(server.printed.app_url).port;
    },
    log: () => run.seen.stderr,
    async stop() {
      run.child.kill();
      return (await run.ended).status;
    },
  };
  onTestFailed(() => console.error(server.log().slice(-4000)));
  await server.restart();
  return server;
}

/** A person at a browser, who works Legion's pages with the keyboard alone. */
export async function atBrowser() {
  const browser = await chromium.launch({ executablePath: requireProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext()).newPage();
  const faults = [];
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("response", (response) => {
    if (response.request().isNavigationRequest() && response.headers()["content-type"]?.includes("json"))
      faults.push(`${response.url()} answered a browser with JSON`);
  });

  async function tabTo(target) {
    for (let presses = 0; !(await target.evaluate((one) => one === document.activeElement)); presses++) {
      expect(presses, `Tab never reaches ${target}`).toBeLessThan(40);
      await target.page().keyboard.press("Tab");
    }
  }
  const control = (name, on) => on.getByRole("button", { name }).or(on.getByRole("link", { name })).first();
  async function press(name, on = page) {
    await tabTo(control(name, on));
    await Promise.all([on.waitForEvent("load"), on.keyboard.press("Enter")]);
  }
  return {
    page,
    faults,
    press,
    see: (text) => expect.poll(() => page.locator("main").innerText(), { timeout: 10_000 }).toContain(text),
    async fill(fields) {
      for (const [label, text] of Object.entries(fields)) {
        await tabTo(page.getByLabel(label, { exact: true }));
        await page.keyboard.press("ControlOrMeta+A");
        await (text ? page.keyboard.insertText(text) : page.keyboard.press("Delete"));
      }
    },
    /** Follows a link that opens a tab, presses the button there if one is named, and comes back. */
    async inNewTab(link, button) {
      await tabTo(control(link, page));
      const [tab] = await Promise.all([page.context().waitForEvent("page"), page.keyboard.press("Enter")]);
      await (button ? press(button, tab) : tab.waitForLoadState());
      await tab.close();
    },
    /** The checklist's steps that are to do now, after another look. */
    async toDo() {
      await page.goto(new URL("/setup", page.url()).href);
      const headings = await page.getByRole("heading", { level: 2 }).allTextContents();
      return headings.flatMap((text) => /^(.*) To do$/.exec(text)?.[1] ?? []);
    },
  };
}
