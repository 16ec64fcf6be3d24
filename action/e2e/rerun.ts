import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { RunSetting } from "../equipment.ts";
import type { Evidence } from "../protocol/results.ts";
import type { Baseline } from "../workspace/changes.ts";
import { literally } from "../workspace/git.ts";
import { type Application, NotStarted } from "./application.ts";
import { type Album, picturesIn } from "./screenshots.ts";
import { type Place, runBounded } from "./shell.ts";

const OUTPUT_CHARACTERS = 4000;
const LOG_CHARACTERS = 1500;
const SCREENSHOTS_EACH = 10;

export interface Stage {
  setting: RunSetting;
  place: Place;
  baseline: Baseline;
  application: Application;
  album: Album;
  /** Where the agent's own screenshots are. */
  screenshots: string;
}

type Replay = Required<Pick<Evidence, "rerun" | "screenshots">>;

/** Runs each reported command on the commit's own files and a newly started application, whatever the tester said. */
export async function rerunEvidence(evidence: Evidence[], stage: Stage): Promise<Evidence[]> {
  const { setting, application, album } = stage;
  await application.stop();
  await undoEdits(stage);

  const replays = new Map<string, Replay>();
  let down: Replay | undefined;
  for (const command of new Set(evidence.map((one) => one.command).filter((text) => text.trim()))) {
    try {
      replays.set(command, down ?? (await replay(command, replays.size + 1, stage)));
    } catch (error) {
      if (!(error instanceof NotStarted)) throw error;
      down = { rerun: { exit_code: null, output: shortened(error.message, OUTPUT_CHARACTERS) }, screenshots: [] };
      replays.set(command, down);
      setting.log.line(error.message);
    }
  }

  const checked: Evidence[] = [];
  for (const { criterion, command, passed, screenshots = [] } of evidence) {
    const again = replays.get(command);
    const own = await album.keep({ folder: stage.screenshots, files: screenshots.slice(0, SCREENSHOTS_EACH) });
    checked.push({
      criterion,
      command,
      passed,
      rerun: again?.rerun,
      screenshots: [...own, ...(again?.screenshots ?? [])],
    });
  }
  return checked;
}

/** What set-up installed or built stays: making it again would take as long as the run. */
async function undoEdits({ setting: { repository }, baseline }: Stage): Promise<void> {
  await repository.inWorkspace(["read-tree", "--reset", "-u", baseline.tree]);
  await repository.inWorkspace([
    "clean",
    "-ffdxq",
    ...baseline.leftovers.map((path) => `--exclude=/${literally(path)}`),
  ]);
}

function replay(command: string, number: number, { setting, place, application, album }: Stage): Promise<Replay> {
  const { e2e } = setting.assignment;
  return setting.log.group(`Evidence ${number}, run again`, async () => {
    await application.start();
    setting.log.line(`$ ${command}`);
    const folder = await mkdtemp(join(setting.folder, "rerun-"));
    const env = { ...place.env, LEGION_E2E_SCREENSHOTS: folder };
    // No argument of a process can hold a NUL.
    const { exit_code, output } = await runBounded(
      command.replaceAll("\0", ""),
      { ...place, env },
      e2e.command_seconds,
    );
    const logs = exit_code !== 0 && e2e.start ? `\n\n${shortened(application.logs(), LOG_CHARACTERS)}` : "";
    const files = (await picturesIn(folder)).slice(-SCREENSHOTS_EACH);
    return {
      rerun: { exit_code, output: shortened(output, OUTPUT_CHARACTERS - logs.length) + logs },
      screenshots: await album.keep({ folder, files, prefix: `rerun-${number}-` }),
    };
  });
}

/** The start says how it ended, and the end says why. */
function shortened(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, 200)}\n…\n${text.slice(203 - max)}`;
}
