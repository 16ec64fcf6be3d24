// legion-page SCRIPT: opens the application in a browser, runs the script, and exits with 1 if it throws.
// The action's wrapper gives the first two arguments: a file beside Playwright, and its options.
const { createRequire } = require("node:module");
const { join } = require("node:path");

const [playwrightNeighbour, options, script] = process.argv.slice(2);
const { LEGION_E2E_URL: baseURL, LEGION_E2E_SCREENSHOTS: screenshots } = process.env;
const AsyncFunction = (async () => {}).constructor;

/** The shell's status for a command that could not run. Legion does not hold it against the change. */
const NOT_RUN = 126;
let playing = false;

async function main() {
  if (!script?.trim()) throw new Error(`Give a script: legion-page 'await expect(page).toHaveTitle("Shop")'`);
  const play = new AsyncFunction("page", "expect", script);
  const { chromium, expect } = createRequire(playwrightNeighbour)("playwright/test");
  const { launchOptions, contextOptions } = JSON.parse(options);
  const browser = await chromium.launch(launchOptions);
  const page = await browser.newPage({ ...contextOptions, baseURL });
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => console.log(`The page threw: ${error.message}`));
  playing = true;
  try {
    if (baseURL) await page.goto(baseURL);
    await play(page, expect);
  } finally {
    const name = `page-${Date.now()}.png`;
    await page.screenshot({ path: join(screenshots, name) }).then(
      () => console.log(`Screenshot: ${name}`),
      (error) => console.log(`No screenshot could be taken: ${error.message}`),
    );
    await browser.close();
  }
}

main().catch((error) => {
  console.error(require("node:util").stripVTControlCharacters(String(error?.message ?? error)));
  process.exit(playing ? 1 : NOT_RUN);
});
