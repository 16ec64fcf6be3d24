import { ROUTES } from "../../../action/protocol/messages.ts";
import { DAY } from "../../clock.ts";
import { digest } from "../../digest.ts";
import { githubThread } from "../../github/threads.ts";
import type { Feature, Given } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";
import { findRepository } from "../../store/repositories.ts";
import { isKilled } from "../../store/switches.ts";
import { canProbe, examineApp, examineLinear, examineRepository } from "./examine.ts";
import { doctorComment } from "./finding.ts";
import { claimProbe, reportProbe } from "./probe-claim.ts";
import { probeFindings, startProbe } from "./probe-run.ts";
import { listProbes, PROBE_PREFIX, removeProbe } from "./probes.ts";

/** `/legion doctor`. The probe's result follows in a comment of its own. */
async function diagnose(services: Services, { origin, comment }: Given): Promise<string> {
  const { api } = origin;
  const examined = { ...services, settings: { ...services.settings, publicUrl: services.appUrl() } };
  const { findings, asked } = await examineApp(examined);
  if (asked) findings.push(...(await examineRepository(examined, api, asked)));
  findings.push(...(await examineLinear(services)));
  const report = (next: string) => doctorComment({ title: "Legion's doctor", findings, next });
  if (origin.service !== "github")
    return report("Ask on GitHub for a probe run too, which tries the model keys, `setup` and the tests.");
  if (!asked || !canProbe(findings))
    return report("Once that is mended, ask again for a probe run, which tries the model keys, `setup` and the tests.");

  if (await isKilled(services.db, api.id))
    return report("The kill switch is on, so no probe run has tried the model keys, `setup` or the tests.");
  await startProbe(services, { api, name: digest(api.id, comment.id), thread: Number(origin.issue_ref) });
  return report(
    "A probe run is trying the workflow, the model keys, `setup` and the tests. Its result will follow here.",
  );
}

const finishing = new WeakMap<Services["db"], Promise<void>>();

/** Posts the result of each probe that has ended. A run's end and the sweep both call it, so they take turns. */
function finishProbes(services: Services): Promise<void> {
  const turn = () => postResults(services);
  const done = (finishing.get(services.db) ?? Promise.resolve()).then(turn, turn);
  finishing.set(services.db, done);
  return done;
}

async function postResults(services: Services): Promise<void> {
  const { db, github, clock } = services;
  for (const probe of await listProbes(db)) {
    const repo = await findRepository(db, probe.repo_id);
    if (!repo || clock.now() - probe.created_at > DAY) await removeProbe(db, probe.id);
    else if (probe.thread) {
      const api = await github.repo(repo);
      const findings = await probeFindings(services, api, probe.id);
      if (!findings) continue;
      const thread = githubThread(api, probe.thread);
      if ((await thread.find(probe.id)).length === 0)
        await thread.post(probe.id, doctorComment({ title: "The probe run", findings }));
      await removeProbe(db, probe.id);
    }
  }
}

export const doctor: Feature = {
  name: "doctor",
  commands: [
    {
      name: "doctor",
      help: "Examines the installation, tries the keys, set-up and the tests, and says what to mend.",
      needsRepository: true,
      run: diagnose,
    },
  ],
  routes: (services) => ({ [`POST ${ROUTES.probe}`]: (request) => reportProbe(services, request) }),
  onClaim: async (services, claim) => (claim.job.startsWith(PROBE_PREFIX) ? claimProbe(services, claim) : undefined),
  onSweep: finishProbes,

  async onSignal(services, signal) {
    const isProbe = signal.kind === "job-ended" && signal.title.includes(PROBE_PREFIX);
    if (isProbe) await finishProbes(services);
    return isProbe;
  },
};
