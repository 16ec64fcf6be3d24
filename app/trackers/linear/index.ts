import type { Feature, TrackerService } from "../../runtime/feature.ts";
import { parseSettings } from "../../settings.ts";
import { actOnTicket, cancelIfHandedOver } from "./inbox/act.ts";
import { linearPolls } from "./inbox/poll.ts";
import { askForRepository, ticketOrigin } from "./inbox/repository.ts";
import { linearRoutes } from "./inbox/routes.ts";
import { NOT_LISTED, takePrompts } from "./inbox/sessions.ts";
import { LINEAR_KEYS, LinearEnvironment, usesLinear } from "./settings.ts";
import { sparingSiblings } from "./siblings.ts";
import { repositoriesFor } from "./ticket.ts";
import { linearOf } from "./workspace.ts";

const tracker: TrackerService = {
  open: (services, _api, ref) => linearOf(services).tracker(ref),
  background: (services, _api, ref) => linearOf(services).background(ref),
  notAllowed: NOT_LISTED,
  locate: ticketOrigin,
  askRepository: askForRepository,
  statusNames: (config) => config.linear,

  async identify(services, _api, person) {
    const user = await linearOf(services).person(person.id);
    const isIn = (list: string[] = []) =>
      list.some((entry) => [user?.id.toLowerCase(), user?.email?.toLowerCase()].includes(entry.toLowerCase()));
    const { approvers, starters } = services.settings.linear ?? {};
    return user && !user.bot && (isIn(approvers) || isIn(starters))
      ? { name: user.name, mayApprove: isIn(approvers) }
      : undefined;
  },
  async baseFor(visit, { linear: { bases } }) {
    const ticket = bases && (await linearOf(visit).locate(visit.task.issue_ref));
    return ticket && repositoriesFor(ticket, bases)[0];
  },
  async started({ db }, { issue_ref }) {
    await db.deleteFrom("linear_questions").where("issue_id", "=", issue_ref).execute();
  },
  async lastLook(visit, ledger) {
    await takePrompts(visit, ledger);
    await cancelIfHandedOver(visit, visit.task);
  },
};

export const linear: Feature = {
  name: "linear",
  tracker,
  config: LINEAR_KEYS,
  settings: (env) => ({ linear: usesLinear(env) ? parseSettings(LinearEnvironment, env) : undefined }),
  routes: linearRoutes,
  polls: linearPolls,

  async start(services) {
    const { settings, clock, db } = services;
    // Linear's SDK is large, and slow to load for those who do not use it.
    if (settings.linear)
      services.linear = (await import("./connect.ts")).connectLinear({ settings: settings.linear, clock, db });
  },
  async onSignal(services, signal, task) {
    if (signal.kind === "revoked") await services.linear?.agent?.installation.checkRevocation(signal.organizationId);
    const subject = "subject" in signal ? signal.subject : undefined;
    return subject?.service === "linear" && actOnTicket(services, { issueId: subject.issueId, task }, signal);
  },
  pullBody({ linear, task }, { issueKey, ...pull }) {
    return (
      linear && sparingSiblings({ ...pull, head: task.branch ?? "" }, task.service === "linear" ? issueKey : undefined)
    );
  },
};
