import { mkdir, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { McpServer } from "../agents/agent.ts";
import { findOrInstall } from "../agents/install.ts";
import { inheritedEnvironment } from "../environment.ts";
import type { RunSetting } from "../equipment.ts";
import { messageOf } from "../failure.ts";
import { confinement } from "../process/confine.ts";
import { findProgram } from "../process/programs.ts";
import { SHELL, shellWord } from "../process/spawn.ts";
import { shippedRoot } from "../prompt/skills.ts";
import { runBounded } from "./shell.ts";

/** Chromium makes a socket in TMPDIR, and the folder that an agent gets can be too long a path for one. */
const SHORT_TEMP = "export TMPDIR=/tmp";
const TRIAL_SECONDS = 60;
const PLAYWRIGHT_MCP = { package: "@playwright/mcp", version: "0.0.86", program: "playwright-mcp" };

// Chrome comes first: Ubuntu's AppArmor rules let it, and no other build, set up its sandbox.
const BROWSERS = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

export interface Browser {
  server: McpServer;
  /** Holds the program `legion-page`. */
  bin: string;
}

/** Gets Playwright ready with the runner's own browser, or says why it cannot. */
export async function prepareBrowser(setting: RunSetting, screenshots: string): Promise<Browser | { missing: string }> {
  const { browser: named, browser_sandbox } = setting.assignment.e2e;
  const executable = findProgram(...(typeof named === "string" ? [named] : BROWSERS));
  if (!executable) {
    const wanted = typeof named === "string" ? named : "Chrome or Chromium";
    return { missing: `The runner has no ${wanted}. Install it there, or give a browser's path as \`e2e.browser\`.` };
  }
  await confinement()?.show(executable);
  let program: string;
  try {
    program = await realpath(await findOrInstall(PLAYWRIGHT_MCP, setting));
  } catch (error) {
    setting.signal.throwIfAborted();
    return { missing: messageOf(error).split("\n")[0] ?? "" };
  }

  // Chromium refuses to run its sandbox as root.
  const sandbox = browser_sandbox && process.getuid?.() !== 0;
  const bin = join(setting.folder, "e2e-bin");
  const script = join(shippedRoot(), "testing-e2e/scripts/legion-page.cjs");
  // Confined, only pages get the proxy. The browser's calls to its maker would be listed as blocked hosts.
  const proxy = confinement()?.browserProxy;
  const launchOptions = { executablePath: executable, chromiumSandbox: sandbox, args: proxy && ["--no-proxy-server"] };
  const options = { launchOptions, contextOptions: { proxy } };
  const words = [process.execPath, script, program, JSON.stringify(options)].map(shellWord).join(" ");
  await mkdir(bin);
  await writeFile(join(bin, "legion-page"), `#!/bin/sh\n${SHORT_TEMP}\nexec ${words} "$@"\n`, { mode: 0o755 });
  const fault = await faultOf(bin, setting);
  if (fault) return { missing: fault };

  const config = join(bin, "playwright.json");
  await writeFile(config, JSON.stringify({ browser: options }));
  const flags = [
    ...["--headless", "--isolated", "--ignore-roots", sandbox ? "--sandbox" : "--no-sandbox"],
    ...[`--executable-path=${executable}`, `--output-dir=${screenshots}`, `--config=${config}`],
  ];
  // It saves a named screenshot in its working folder, which must not be the workspace.
  const args = ["-c", `${SHORT_TEMP}; cd "$0" && exec "$@"`, screenshots, process.execPath, program, ...flags];
  return { bin, server: { name: "playwright", command: SHELL, args } };
}

/** Found only later, a browser that cannot start would look like a fault in the change. */
async function faultOf(bin: string, { log, signal }: RunSetting): Promise<string | undefined> {
  const env = { ...inheritedEnvironment(), HOME: bin, LEGION_E2E_SCREENSHOTS: bin };
  const { exit_code, output } = await log.group("Try the browser", () =>
    runBounded("./legion-page 'await page.title()'", { cwd: bin, env, log, signal }, TRIAL_SECONDS),
  );
  if (exit_code === 0) return undefined;
  return /sandboxing failed|no usable sandbox/i.test(output)
    ? "The browser could not set up its sandbox. Allow that on the runner, or set `e2e.browser_sandbox` to `false`."
    : "The browser did not start. The job's log says why.";
}
