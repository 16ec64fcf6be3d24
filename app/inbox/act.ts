import { parseCommand } from "../commands/parse.ts";
import { receiveComment, refuse, type Venue } from "../commands/receive.ts";
import { START_LABEL } from "../pipeline/interventions.ts";
import { authorise, linearOf, type Services, trackerFor } from "../services.ts";
import { LIVE_STATES } from "../store/jobs.ts";
import { awaitsChecksOn } from "../store/paused.ts";
import { findRepositoryByName, type RepositoryRef, repositoryOf, saveRepository } from "../store/repositories.ts";
import { latestTask, startTask, type Task, taskOfPull, triggerIsUsed } from "../store/tasks.ts";
import { standAside } from "./other-pulls.ts";
import type { Signal, Subject } from "./signal.ts";

export async function actOn(services: Services, signal: Signal): Promise<void> {
  const { db, wake } = services;
  // Legion already knows what it did itself.
  if (signal.sender?.endsWith("[bot]") && signal.sender === (await services.github.login())) return;
  if ("subject" in signal) return actOnSubject(services, signal);
  if (signal.kind === "merge-group") {
    const task = await taskOfPull(db, signal.repo.id, signal.number);
    return task?.branch ? wake([task.id]) : standAside(services, { ...signal, group: signal.sha });
  }

  const open = db.selectFrom("tasks").select("id").where("repo_id", "=", signal.repo.id).where("state", "=", "open");
  if (signal.kind === "job-ended") {
    const jobs = db
      .selectFrom("jobs")
      .selectAll()
      .where("repo_id", "=", signal.repo.id)
      .where("state", "in", LIVE_STATES);
    const job = (await jobs.execute()).find(
      ({ id, workflow_run_id }) => workflow_run_id === signal.runId || signal.title.includes(id),
    );
    if (!job) return;
    await db.updateTable("jobs").set({ reported_over: 1 }).where("id", "=", job.id).execute();
    return wake([job.task_id]);
  }
  const tasks = await (signal.kind === "checked" ? open.where(awaitsChecksOn(signal.sha)) : open).execute();
  return wake(tasks.map(({ id }) => id));
}

async function actOnSubject(services: Services, signal: Extract<Signal, { subject: Subject }>): Promise<void> {
  const task = await taskAbout(services, signal.subject);
  if (signal.kind === "changed" && signal.subject.service === "github" && signal.subject.isPull && !task?.branch) {
    await standAside(services, signal.subject);
  }
  if (signal.kind !== "comment" && task?.state === "open") await services.wake([task.id]);
  if (signal.kind === "changed") await wakeBlocked(services, signal.subject);
  const mayBeAnswer = task?.state === "open" && task.view.standing?.takesAnswer;
  if (signal.kind === "changed" || (signal.kind === "comment" && !mayBeAnswer && !parseCommand(signal.comment.body)))
    return;
  const venue = await venueOf(services, signal.subject, task);
  if (!venue) return;
  await (signal.kind === "comment" ? receiveComment(services, venue, signal.comment) : startByLabel(services, venue));
}

/** Any change to an issue may be the closing that another has been waiting for. */
async function wakeBlocked({ db, wake }: Services, subject: Subject): Promise<void> {
  const open = db.selectFrom("tasks").select("id").where("state", "=", "open").where("service", "=", subject.service);
  const near = subject.service === "github" ? open.where("repo_id", "=", subject.repo.id) : open;
  await wake((await near.where("blocked", "=", 1).execute()).map(({ id }) => id));
}

function taskAbout({ db }: Services, subject: Subject): Promise<Task | undefined> {
  if (subject.service === "linear") return latestTask(db, { service: "linear", issue_ref: subject.issueId });
  if (subject.isPull) return taskOfPull(db, subject.repo.id, subject.number);
  return latestTask(db, { service: "github", issue_ref: String(subject.number), repo_id: subject.repo.id });
}

async function venueOf(services: Services, subject: Subject, task: Task | undefined): Promise<Venue | undefined> {
  const { db, github, clock } = services;
  if (subject.service === "github") {
    const api = await github.repo(await saveRepository(db, subject.repo, clock.now()));
    return { api, service: "github", repo_id: api.id, issue_ref: String(subject.number), onPull: subject.isPull };
  }
  const repo =
    task?.state === "open" ? await repositoryOf(db, task) : await repositoryForTicket(services, subject.issueId);
  return (
    repo && {
      api: await github.repo(repo),
      service: "linear",
      repo_id: repo.id,
      issue_ref: subject.issueId,
      onPull: false,
    }
  );
}

/** The operator says which repository a team's tickets go to. A team with none is not Legion's business. */
async function repositoryForTicket(services: Services, issueId: string): Promise<RepositoryRef | undefined> {
  const { db, github, clock, settings } = services;
  const ticket = await linearOf(services).locate(issueId);
  const repositories = settings.linear?.repositories ?? {};
  const fullName = ticket && (repositories[ticket.teamKey] ?? repositories["*"]);
  if (!fullName) return undefined;
  if (!(await findRepositoryByName(db, fullName))) {
    for (const repo of await github.installedRepositories()) await saveRepository(db, repo, clock.now());
  }
  const repo = await findRepositoryByName(db, fullName);
  if (!repo) throw new Error(`LINEAR_REPOSITORIES names ${fullName}, but the App is not installed there.`);
  return repo;
}

/** An issue form can add the label for anyone, so it counts only from a person who could have said `/legion start`. */
async function startByLabel(services: Services, { api, onPull, ...issue }: Venue): Promise<void> {
  const tracker = trackerFor(services, api, issue);
  const [found, events] = await Promise.all([tracker.read(), tracker.labelEvents()]);
  if (onPull || !found?.open || !found.labels.includes(START_LABEL)) return;
  const added = events.findLast((event) => event.label === START_LABEL);
  if (!added) throw new Error("The issue's history does not show the label yet.");
  const trigger = `label:${added.position}`;
  if (await triggerIsUsed(services.db, issue, trigger)) return;

  const by = await authorise(services, { api, service: issue.service, person: added.by });
  if (!by) return added.by?.bot === false ? refuse(tracker, added.by.id) : undefined;
  const fact = { kind: "start", trigger: "label", by } as const;
  const id = await startTask(services.db, { issue, trigger, fact, now: services.clock.now() });
  if (id) await services.wake([id]);
}
