import { lastEscalation } from "../../../engine/ledger.ts";
import type { Facets } from "../../../engine/snapshot.ts";
import { isRefusal } from "../../../github/errors.ts";
import { canWrite } from "../../../github/repository.ts";
import { listReviewComments, listReviews, readReviewState } from "../../../github/reviews.ts";
import { githubThread, toPerson } from "../../../github/threads.ts";
import { threads } from "../../../runtime/effects/pull.ts";
import type { Handler, Readers, Visit, World } from "../../../runtime/visit/context.ts";
import { loadLedger } from "../../../store/ledger.ts";
import { clip } from "../../../text/shorten.ts";
import { visibleText } from "../../../text/visible.ts";
import { paragraphs } from "../../../text/words.ts";
import { replyOnce } from "../../../trackers/tracker.ts";
import { askApart } from "./apart.ts";
import { CONVERSATION, type Place, type ThreadComment, unanswered } from "./types.ts";
import { quoting } from "./wording.ts";

const LONGEST_DIFF = 100_000;

const threadAt = ({ api, tracker }: Visit, { onPull, ref }: Place) =>
  onPull ? githubThread(api, Number(ref)) : tracker;

/** It converges, so it needs no outbox. */
export const reply: Handler<"reply"> = {
  async send(visit, { key, to, body }, basis) {
    const { place, thread } = to;
    const pull_number = Number(place.ref);
    try {
      if (thread) {
        const updates = [{ thread: thread.id, reply: body }];
        await threads.send(
          { ...visit, task: { ...visit.task, pull_number } },
          { kind: "threads", key, updates },
          basis,
        );
      } else {
        const where = threadAt(visit, place);
        if (body) await replyOnce(where, `reply:${key}`, quoting(to, body), { type: "response" });
        else if (to.url) await where.react(to.id, "accepted");
      }
    } catch (err) {
      // A locked conversation takes no answer, and must not hold up the task.
      if (!isRefusal(err)) throw err;
      visit.log.warn({ err }, "A reply was refused");
    }
    return { kind: "done" };
  },
};

export function replyReaders({ api }: Visit, { pull }: World): Partial<Readers<Facets>> {
  const number = pull?.number ?? 0;
  return {
    async approvingReviews() {
      return (await listReviews(api, number)).flatMap(({ id, state, user, submitted_at }) =>
        state === "APPROVED" && user ? { id: Number(id), by: user.login, at: Date.parse(submitted_at ?? "") } : [],
      );
    },
    async openThreads() {
      const comments = await listReviewComments(api, number);
      const open = comments.length > 0 ? (await readReviewState(api, number)).openThreads : [];
      const writers = new Map<string, boolean>();
      const found: ThreadComment[] = [];
      for (const { id, in_reply_to_id, user, body, html_url: url, created_at } of comments) {
        const first = comments.find((one) => Number(one.id) === Number(in_reply_to_id ?? id));
        if (!user || !first || !open.includes(first.html_url)) continue;
        if (!writers.has(user.login)) writers.set(user.login, await canWrite(api, toPerson(user)));
        if (!writers.get(user.login)) continue;
        const thread = { id: Number(first.id), line: `${first.path}:${first.line ?? first.original_line ?? 1}` };
        found.push({
          id: `inline-${id}`,
          by: user.login,
          text: visibleText(body),
          url,
          at: Date.parse(created_at),
          thread,
        });
      }
      return found;
    },
    async patchOf(pull_number) {
      const files = await api.octokit.paginate(api.octokit.rest.pulls.listFiles, {
        ...api.repo,
        pull_number,
        per_page: 100,
      });
      return clip(files.map(({ filename, patch = "" }) => `--- ${filename}\n${patch}`).join("\n"), LONGEST_DIFF);
    },
  };
}

export async function leaveNobodyWaiting(visit: Visit): Promise<void> {
  if (visit.task.service === CONVERSATION) await sayWhyHeld(visit);
  else if (visit.task.state !== "open") await answerLeftovers(visit);
}

/** A task that only answers has no status comment to show a pause or a broken config. */
async function sayWhyHeld(visit: Visit): Promise<void> {
  const { task, db } = visit;
  const { standing } = task.view;
  if (task.state !== "open" || standing?.needs !== "person") return;
  const ledger = await loadLedger(db, task.id);
  const [to] = unanswered(ledger);
  if (!to || lastEscalation(ledger)) return;
  const body = paragraphs(standing.reason, standing.remedy, "Your answer follows then.");
  await replyOnce(threadAt(visit, to.place), `reply:held:${task.id}`, quoting({ ...to, thread: undefined }, body));
}

/** What a task that has ended leaves unanswered still gets its answer. */
async function answerLeftovers(visit: Visit): Promise<void> {
  const { task, db } = visit;
  const left = unanswered(await loadLedger(db, task.id)).map(({ key: _key, ...remark }) => ({
    ...remark,
    place: { ...remark.place, ref: remark.place.ref || task.issue_ref },
  }));
  for (const onPull of [true, false]) {
    const here = left.filter(({ place }) => place.onPull === onPull);
    await askApart(visit, task.repo_id, here);
  }
}
