import { mkdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { z } from "zod";
import { withProjectPrograms } from "../environment.ts";
import type { Equip, RunSetting, Section } from "../equipment.ts";
import { untrusted } from "../prompt/prompt.ts";
import type { E2eSettings } from "../protocol/assignment.ts";
import { Tested } from "../protocol/results.ts";
import { defineTool, type Tool } from "../tools/tool.ts";
import { Application, NotStarted } from "./application.ts";
import { type Browser, prepareBrowser } from "./browser.ts";
import { rerunEvidence, type Stage } from "./rerun.ts";
import { Album, picturesIn } from "./screenshots.ts";

const TITLE = "End-to-end testing on this runner";

/** The `testing-e2e` capability: the application, a browser, screenshots, and a second run of a tester's commands. */
export const equip: Equip = async (setting) => {
  const { assignment, repository, folder, log, signal } = setting;
  const { e2e, role, agent } = assignment;
  if (!assignment.setup) {
    return { sections: [[TITLE, "This run may execute none of the code, so it has no application and no browser."]] };
  }
  const screenshots = join(folder, "screenshots");
  await mkdir(screenshots);
  const hasTools = agent?.cli !== "command";
  const browser = await browserFor(setting, { screenshots, hasTools });

  let stage: Stage | undefined;
  const staged = () => {
    if (!stage) throw new Error("Set-up has not finished.");
    return stage;
  };
  return {
    sections: [describe(e2e, { browser, hasTools })],
    servers: browser ? [browser.server] : [],
    readable: [screenshots],
    tools: e2e.start ? toolsFor(e2e, () => staged().application) : [],

    async ready({ env: given, baseline }) {
      const project = withProjectPrograms(given, repository.workspace);
      const env = {
        ...project,
        PATH: [browser?.bin, project.PATH].filter(Boolean).join(delimiter),
        LEGION_E2E_SCREENSHOTS: screenshots,
        ...(e2e.url && { LEGION_E2E_URL: e2e.url }),
      };
      const place = { cwd: repository.workspace, env, log, signal };
      const application = new Application(e2e, place);
      stage = { setting, place, baseline, application, screenshots, album: new Album(setting) };
      // An agent with no tools cannot ask. If the start fails, it finds that out as a user would.
      if (!hasTools) await application.start().catch((error) => log.line(onlyNotStarted(error).message));
      return env;
    },

    async finish(result) {
      const { application, album } = staged();
      try {
        if (role === "tester") {
          const tested = Tested.parse(result);
          return { ...tested, evidence: await rerunEvidence(tested.evidence, staged()) };
        }
        const kept = await album.keep({ folder: screenshots, files: await picturesIn(screenshots) });
        if (kept.length > 0) setting.note(`Screenshots kept as evidence: ${kept.join(", ").slice(0, 900)}`);
        return result;
      } finally {
        album.noteLosses();
        await application.stop();
      }
    },
  };
};

function onlyNotStarted(error: unknown): NotStarted {
  if (error instanceof NotStarted) return error;
  throw error;
}

async function browserFor(setting: RunSetting, given: { screenshots: string; hasTools: boolean }) {
  const { browser, url } = setting.assignment.e2e;
  // A `command` agent that tests no page should not wait for Playwright to install.
  if (!(browser ?? (url !== undefined || given.hasTools))) return undefined;
  const prepared = await prepareBrowser(setting, given.screenshots);
  if (!("missing" in prepared)) return prepared;
  setting.note(`There was no browser to test with. ${prepared.missing}`);
  return undefined;
}

function toolsFor({ url }: E2eSettings, application: () => Application): Tool[] {
  const input = z.object({});
  return [
    defineTool({
      name: "start_application",
      description: "Starts the application from the workspace's files, or restarts it, and waits until it is ready.",
      input,
      async call() {
        await application().stop();
        try {
          await application().start();
        } catch (error) {
          throw new Error(untrusted(onlyNotStarted(error).message));
        }
        return url ? `The application is ready at ${url}.` : "The application is ready.";
      },
    }),
    defineTool({
      name: "stop_application",
      description: "Stops the application, and everything that it started.",
      input,
      async call() {
        await application().stop();
        return "The application is stopped.";
      },
    }),
    defineTool({
      name: "application_logs",
      description: "Says whether the application is running, with the end of its output.",
      input,
      call: () => untrusted(application().logs()),
    }),
  ];
}

function describe({ start, url, ready }: E2eSettings, given: { browser?: Browser; hasTools: boolean }): Section {
  const { browser, hasTools } = given;
  const running = start || url || ready ? "Legion has the application running for you." : undefined;
  const lines = [
    start && hasTools
      ? "Start the application with the tool `start_application`, never by hand."
      : (running ?? "No application is configured. A command that needs a server must start and stop it itself."),
    url && `Its address is ${url}, which commands find in \`$LEGION_E2E_URL\`.`,
    browser && hasTools && "The `playwright` tools drive a browser.",
    browser ? "The program `legion-page` is on the PATH." : "There is no browser and no `legion-page`. Use commands.",
  ];
  return [TITLE, lines.flatMap((line) => (line ? `- ${line}` : [])).join("\n")];
}
