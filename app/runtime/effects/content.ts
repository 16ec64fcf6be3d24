import { isLessonPath } from "../../engine/commits.ts";
import { type ChangedContent, digestOfEdits, inSamePlaces } from "../../engine/content.ts";
import { entries, type Fact } from "../../engine/ledger.ts";
import { compare, readCommit, readContent } from "../../github/commits.ts";
import { unless } from "../../github/errors.ts";
import { listFiles } from "../../github/trees.ts";
import { loadLedger } from "../../store/ledger.ts";
import type { Handler } from "../visit/context.ts";

type Content = Fact<"content">;

/** Finds the earlier head, if any, whose change is the same as this one's. */
export const noteContent: Handler<"noteContent"> = {
  async send({ api, db, task }, { sha }, { snapshot, config }): Promise<Content> {
    const ledger = await loadLedger(db, task.id);
    const known = entries(ledger, "content").map(({ key: _key, ...content }) => content);
    const own = entries(ledger, "commit").find((commit) => commit.sha === sha);
    const parent = known.find((other) => other.sha === own?.parent);
    // GitHub makes such a merge only where it is clean.
    if (parent && own?.made === "base-merge") return { ...parent, sha };

    const mayBeLesson = (path: string) => isLessonPath(path, config.codebase.lessons_folder);
    const addsOnly = async (to: Content, isLesson: (path: string) => boolean) => {
      const between = await unless([404], compare(api, to.sha, sha));
      return between?.containsBase && between.complete && between.paths.every(isLesson);
    };
    if (parent && own?.made === "lessons" && (await addsOnly(parent, mayBeLesson)))
      return { ...parent, sha, whole: sha };

    // Whatever else lies in that folder is part of the change, and is judged with it.
    const retros = entries(ledger, "commit").filter(({ made }) => made === "lessons");
    const written = await Promise.all(retros.map((retro) => unless([404, 422], readCommit(api, retro.sha))));
    const isLesson = (path: string) => mayBeLesson(path) && written.some((commit) => commit?.paths.includes(path));

    const read = (head: string) => readContent(api, snapshot.repo.sha, head);
    const change = await read(sha);
    const last = known.at(-1);
    const fresh = { kind: "content", sha, change: sha, whole: sha } as const;
    // A change too large to list is new, unless it plainly is not.
    if (!change) return last && (await addsOnly(last, isLesson)) ? { ...last, sha, whole: sha } : fresh;

    const code = (files: ChangedContent[]) =>
      files.filter(({ path, previousPath = path }) => !isLesson(path) || !isLesson(previousPath));
    const edits = digestOfEdits(code(change.files));
    const like = known.findLast((other) => other.edits === edits);
    const earlier = like && (await read(like.sha));
    if (!like || !earlier) return { ...fresh, edits };

    const base =
      earlier.mergeBase === change.mergeBase ? earlier : await readContent(api, earlier.mergeBase, change.mergeBase);
    if (base?.mergeBase !== earlier.mergeBase) return { ...fresh, edits };
    const moves = base === earlier ? [] : base.files;
    // A comparison does not show a file's mode.
    const [before, after] = await Promise.all([listFiles(api, like.sha), listFiles(api, sha)]);
    const isSame = (one: ChangedContent[], other: ChangedContent[]) =>
      digestOfEdits(one) === digestOfEdits(other) &&
      inSamePlaces(one, other, moves) &&
      one.every(({ path }) => before.get(path)?.mode === after.get(path)?.mode);
    if (!isSame(code(earlier.files), code(change.files))) return { ...fresh, edits };
    return { ...like, sha, whole: isSame(earlier.files, change.files) ? like.whole : sha };
  },
};
