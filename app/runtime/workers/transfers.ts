import { LIMITS } from "../../../action/protocol/limits.ts";
import type { Download, Upload } from "../../../action/protocol/messages.ts";
import { blobKey, evidenceNames, loadBlob, saveBlob } from "../../store/blobs.ts";
import { updateJob } from "../../store/jobs.ts";
import { loadAssignment } from "../../store/runs.ts";
import type { Db } from "../../store/schema.ts";
import { HttpError } from "../http.ts";
import type { Services } from "../services.ts";
import { type Caller, runNamed } from "./caller.ts";

export const UPLOAD_BYTES = Math.ceil((LIMITS.blobBytes * 4) / 3) + 1024;
const MOST_EVIDENCE = 200;

async function assignmentOf(db: Db, caller: Caller, runId: string) {
  const assignment = await loadAssignment(db, runNamed(caller, runId).id);
  if (!assignment) throw new HttpError(409, "The run has ended.");
  return assignment;
}

export async function upload({ db, clock }: Services, caller: Caller, { run, kind, name, base64 }: Upload) {
  const { id, repo_id, task_id } = caller.job;
  await assignmentOf(db, caller, run);
  const blob = { kind, repo_id, task_id, base64, at: clock.now() };
  if (kind === "session") {
    await saveBlob(db, { ...blob, key: blobKey.session(run) });
  } else if (kind === "evidence") {
    if ((await evidenceNames(db, run)).length >= MOST_EVIDENCE)
      throw new HttpError(413, `A run may keep ${MOST_EVIDENCE} pieces of evidence.`);
    await saveBlob(db, { ...blob, key: blobKey.evidence(run, name) });
  } else {
    // Every task of the repository reads the index, so it is taken once, from a job in which nothing untrusted has run.
    if (!(await updateJob(db, { id, tainted: 0 }, { tainted: 1 })))
      throw new HttpError(403, "An index is taken only before the job's first heartbeat.");
    await saveBlob(db, { ...blob, key: blobKey.index(repo_id), task_id: null });
  }
  return { ok: true };
}

/** A session holds its agent's reasoning and its tools' output, so a run gets only those that its assignment names. */
export async function download({ db }: Services, caller: Caller, { run, kind, name }: Download) {
  const { resume, earlier, conversation } = await assignmentOf(db, caller, run);
  if (kind === "index") return { base64: (await loadBlob(db, blobKey.index(caller.job.repo_id))) ?? null };
  if (kind === "image" && conversation?.images.some((image) => image.name === name))
    return { base64: (await loadBlob(db, blobKey.image(caller.job.task_id, name))) ?? null };
  if (kind !== "session" || (name !== resume && !earlier.some((other) => other.run === name))) {
    throw new HttpError(403, "This run may not read that.");
  }
  return { base64: (await loadBlob(db, blobKey.session(name))) ?? null };
}
