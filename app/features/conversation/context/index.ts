import type { Conversation, Remark } from "../../../../action/protocol/conversation.ts";
import { RateLimited } from "../../../errors.ts";
import { isRefusal } from "../../../github/errors.ts";
import type { Feature } from "../../../runtime/feature.ts";
import { loadBlob, saveBlob } from "../../../store/blobs.ts";
import { isOutage } from "../../../trackers/tracker.ts";
import { type Memory, readConversation } from "./read.ts";

const NOTHING: Conversation = { items: [], images: [], left_out: [], notes: [] };
const FRESH = JSON.stringify({ pins: {}, fetched: {}, starts: {}, last: NOTHING });
const UNREAD = "The latest comments, which could not be read just now.";

/** A judge goes by the requirements. It hears neither Legion's own verdicts nor what steered the implementer. */
const mightSway = ({ by_legion, body }: Remark) => by_legion || /^\/legion steer\b/i.test(body);

/** Gives a run what people have written. It is read when a job takes the run, so no dispatch waits for it. */
export const withConversation: NonNullable<Feature["beforeAssign"]> = async (services, { api, task, run }) => {
  if (run.request.role === "prover") return {};
  const key = `conversation:${task.id}`;
  const stored = await loadBlob(services.db, key);
  const before = stored ? Buffer.from(stored, "base64").toString() : FRESH;
  const memory: Memory & { last: Conversation } = JSON.parse(before);
  let conversation: Conversation;
  try {
    conversation = await readConversation(services, { api, task, issue: run.issue, memory });
    const after = JSON.stringify({ ...memory, last: conversation });
    const blob = { key, kind: "conversation", repo_id: task.repo_id, task_id: task.id, at: services.clock.now() };
    if (after !== before) await saveBlob(services.db, { ...blob, base64: Buffer.from(after).toString("base64") });
  } catch (err) {
    // After any other failure the job asks again. These last for longer than it would.
    if (!(isOutage(err) || isRefusal(err) || err instanceof RateLimited)) throw err;
    services.log.warn({ err }, "Going on from the conversation as it was last read");
    const { last } = memory;
    conversation = { ...last, left_out: [...last.left_out, UNREAD], notes: [...last.notes, UNREAD] };
  }
  const items = conversation.items.filter((item) => !(run.request.readOnly && mightSway(item)));
  return { conversation: { ...conversation, items } };
};
