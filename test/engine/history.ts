/** What really happened, kept apart from the ledger. The world writes it, and the oracle judges by it alone. */
export function newHistory() {
  return {
    /** By sha: `{ parent, by: "person" | "agent" | "retro" | "base", paths, family }`. */
    commits: new Map(),
    /** `{ sha, name, source, conclusion }`, oldest first. */
    checks: [],
    /** The model reviews that returned a result: `{ sha, focus, family, critical }`. */
    modelReviews: [],
    /** `{ by, state, sha }`, oldest first. */
    personReviews: [],
    /** `{ says, thread, delivered, seenHead, request }`, in the order in which they were written. */
    comments: [],
    /** Legion's requests for approval: `{ thread, head, text }`. */
    requests: [],
    /** The present text. */
    text: "text-0",
    /** The last head that Legion was shown. */
    seenHead: undefined,
    merged: undefined,
  };
}
