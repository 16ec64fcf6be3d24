import { SECOND } from "../../../clock.ts";
import { entries, pullAccess, recorded } from "../../../engine/ledger.ts";
import { listReviewComments, listReviews } from "../../../github/reviews.ts";
import { githubThread } from "../../../github/threads.ts";
import { mentions, ownText, parseCommand } from "../../../runtime/commands/parse.ts";
import { commandKey, refuse } from "../../../runtime/commands/receive.ts";
import { commandNamed, commandsOf } from "../../../runtime/commands/usage.ts";
import type { Given } from "../../../runtime/feature.ts";
import { originOf } from "../../../runtime/inbox/act.ts";
import { listReviewTexts } from "../../../runtime/inbox/reviews.ts";
import type { Origin, Signal } from "../../../runtime/inbox/signal.ts";
import type { Services } from "../../../runtime/services.ts";
import { identify, trackerFor } from "../../../runtime/trackers.ts";
import { threadOf, type Visit } from "../../../runtime/visit/context.ts";
import { isRead } from "../../../store/inbox.ts";
import { loadLedger, record } from "../../../store/ledger.ts";
import type { Task } from "../../../store/tasks.ts";
import { clip } from "../../../text/shorten.ts";
import { visibleText } from "../../../text/visible.ts";
import type { Comment } from "../../../trackers/tracker.ts";
import { askApart } from "./apart.ts";
import { type Remark, remarkKey } from "./types.ts";
import { isFreeText, isPlainRequest, isPleasantry, isThanks, mentionOf, opensWithMention } from "./words.ts";

const LONGEST_REMARK = 20_000;

interface Words {
  text: string;
  addressed: boolean;
  /** The comment also gives a command, which goes its usual way. */
  besideCommand?: boolean;
}

/** What a comment says in plain words. */
async function wordsOf(services: Services, body: string): Promise<Words | undefined> {
  const command = parseCommand(body);
  const text = ownText(body);
  if (!command) {
    const mention = mentionOf(await services.github.login());
    const addressed = mentions(body, mention);
    return { text: addressed ? text.replace(mention, "").trim() : text, addressed };
  }
  const names = commandsOf(services).map(({ name }) => name);
  if (isFreeText(command, names)) return { text: text.replace(/^\W*\/legion\b[*_:,]*/im, "").trim(), addressed: true };
  const known = commandNamed(services, command.name);
  // A command that takes no text would drop these lines in silence.
  if (!known || known.needs || known.options || known.name === "cancel") return undefined;
  return { text: text.replace(/^\W*\/legion\b.*$/im, "").trim(), addressed: true, besideCommand: true };
}

/** Whether people here are working with Legion, so that what they say may be for it without naming it. */
async function isOwn({ db }: Services, task: Task | undefined): Promise<boolean> {
  return task?.state === "open" && pullAccess(await loadLedger(db, task.id)) === "own";
}

function needsLook({ text, addressed, besideCommand }: Words, given: { own: boolean; task?: Task; comment: Comment }) {
  const { own, task, comment } = given;
  if (isThanks(text)) return false;
  if (besideCommand) return !isPleasantry(text);
  const standing = task?.state === "open" ? task.view.standing : undefined;
  const isPlain = comment.reviewedSha === undefined && !parseCommand(comment.body);
  // This is the answer that an escalation waits for.
  if (standing?.takesAnswer && isPlain && !(addressed && text.includes("?"))) return false;
  if (addressed) return true;
  if (isPleasantry(text) && !standing?.needs?.endsWith("approval")) return false;
  return own && !opensWithMention(text);
}

interface Heard {
  origin: Origin;
  task: Task | undefined;
  comment: Comment;
}

async function remarkFrom(services: Services, { origin, comment }: Heard, words: Words): Promise<Remark | undefined> {
  const { api, service, issue_ref: ref, onPull } = origin;
  const who = await identify(services, { api, service, person: comment.author });
  const text = clip(visibleText(words.text), LONGEST_REMARK).trim();
  if (!who || !text) return undefined;
  const { id, url, createdAt: at } = comment;
  const { addressed } = words;
  // Anyone with write access can edit a comment, so those words may not be its author's.
  const mayApprove = who.mayApprove && !comment.edited;
  return { id, by: who.name, mayApprove, text, url, at, place: { service, ref, onPull }, addressed };
}

/** A review is taken whole, whichever of its parts is heard of first, so that its remarks make one round. */
async function remarksInReview(services: Services, heard: Heard, own: boolean): Promise<Remark[]> {
  const { origin, task, comment } = heard;
  const [api, number] = [origin.api, Number(origin.issue_ref)];
  const [reviews, inline] = await Promise.all([listReviews(api, number), listReviewComments(api, number)]);
  const inlineOf = ({ id }: Comment) => inline.find((one) => `inline-${one.id}` === id);
  const reviewOf = (part: Comment) => Number(inlineOf(part)?.pull_request_review_id ?? part.id.replace("review-", ""));
  const review = reviews.find(({ id }) => Number(id) === reviewOf(comment));
  // A request for changes goes to the implementer by its verdict.
  if (own && review?.state === "CHANGES_REQUESTED") return [];
  const parts = (await listReviewTexts(api, number)).filter((part) => reviewOf(part) === reviewOf(comment));
  const remarks: Remark[] = [];
  for (const listed of parts.some(({ id }) => id === comment.id) ? parts : [...parts, comment]) {
    const part = listed.id === comment.id ? comment : listed;
    const words = part.edited && part !== comment ? undefined : await wordsOf(services, part.body);
    if (!words || !needsLook(words, { own, task, comment: part })) continue;
    if (review?.state === "APPROVED" && isPleasantry(words.text)) continue;
    const remark = await remarkFrom(services, { ...heard, comment: part }, words);
    if (!remark) continue;
    const at = inlineOf(part);
    const first = at && (inline.find(({ id }) => Number(id) === Number(at.in_reply_to_id)) ?? at);
    const opening = first?.user?.login === api.legion ? clip(visibleText(first.body).trim(), 4000) : undefined;
    remarks.push({
      ...remark,
      review: reviewOf(part),
      thread: first && {
        id: Number(first.id),
        line: `${first.path}:${first.line ?? first.original_line ?? 1}`,
        opening,
      },
      addressed: remark.addressed || (own && (first === at || opening !== undefined)),
      isRequest: own && at !== undefined && first === at && isPlainRequest(remark.text),
    });
  }
  return remarks;
}

async function keep(services: Services, { origin, task }: Heard, remarks: Remark[]): Promise<void> {
  const { db, clock } = services;
  const ledger = task ? await loadLedger(db, task.id) : [];
  const fresh = remarks.filter((remark) => !recorded(ledger, remarkKey(remark)));
  if (task?.state !== "open") return askApart(services, origin.repo_id, fresh);
  await db.transaction().execute(async (trx) => {
    for (const remark of fresh) {
      const fact = { kind: "remark", ...remark } as const;
      await record(trx, { taskId: task.id, key: remarkKey(remark), fact, now: clock.now() });
    }
  });
  await services.wake([task.id]);
}

/** Takes a comment's plain words. Returns true if it holds nothing else. */
async function hear(
  services: Services,
  { task, comment, locate }: Omit<Heard, "origin"> & { locate(): Promise<Origin | undefined> },
): Promise<boolean> {
  const words = await wordsOf(services, comment.body);
  const inReview = comment.reviewedSha !== undefined;
  const own = await isOwn(services, task);
  const wanted = words && needsLook(words, { own, task, comment });
  const thanked = words?.addressed && !words.besideCommand && isThanks(words.text);
  const origin = wanted || thanked || (inReview && own) ? await locate() : undefined;
  if (!origin) return false;
  const { api, service } = origin;
  const thread = origin.onPull ? githubThread(api, Number(origin.issue_ref)) : trackerFor(services, api, origin);
  if (!(await identify(services, { api, service, person: comment.author }))) {
    if (words?.addressed && !thanked) await refuse(services, thread, comment.author?.id ?? "");
    return false;
  }
  const heard = { origin, task, comment };
  if (inReview) await keep(services, heard, await remarksInReview(services, heard, own));
  else if (thanked) await thread.react(comment.id, "accepted");
  else if (words) await keep(services, heard, [(await remarkFrom(services, heard, words)) ?? []].flat());
  return Boolean(wanted || thanked) && !words?.besideCommand;
}

export async function hearSignal(services: Services, signal: Signal, task: Task | undefined): Promise<boolean> {
  if (signal.kind !== "comment") return false;
  return hear(services, { task, comment: signal.comment, locate: () => originOf(services, signal.subject, task) });
}

/** `/legion ask`, which is also what a Linear session's plain words come as. */
export async function ask(services: Services, given: Given): Promise<string | undefined> {
  if (isThanks(given.argument)) return undefined;
  const remark = await remarkFrom(services, given, { text: given.argument, addressed: true });
  await keep(services, given, remark ? [remark] : []);
  return undefined;
}

/** A request whose webhook was lost, or is still on its way, must not lose to the merge. */
export async function hearMissed(visit: Visit): Promise<void> {
  const { api, task, db } = visit;
  const ledger = await loadLedger(db, task.id);
  const known = entries(ledger, "remark").map(({ id }) => id);
  // What was said while the task stood closed was read, but as no concern of Legion's.
  const wasClosed = entries(ledger, "interrupted").length > 0;
  for (const name of ["issue", "pull"] as const) {
    const thread = threadOf(visit, name);
    const onPull = name === "pull";
    const { service } = thread;
    const origin = {
      api,
      service,
      repo_id: task.repo_id,
      onPull,
      issue_ref: `${onPull ? task.pull_number : task.issue_ref}`,
    };
    const inReviews = onPull ? await listReviewTexts(api, task.pull_number ?? 0) : [];
    for (const comment of [...(await thread.comments()), ...inReviews]) {
      const { id, byLegion, author, createdAt, parentId } = comment;
      // A reply may be part of an agent session, which its tracker looks at.
      if (byLegion || author?.bot !== false || createdAt < task.created_at - SECOND || parentId) continue;
      if (known.includes(id)) continue;
      const mayBeUnheard = wasClosed && !recorded(ledger, commandKey(service, comment));
      if (!mayBeUnheard && (await isRead(db, `comment:${service}:${id}`))) continue;
      await hear(visit, { task, comment, locate: async () => origin });
    }
  }
}
