// Judges a history by itself. It imports nothing, so that a mistake in a gate cannot be repeated here.

const ENTITLED = ["writer", "admin"];
const REQUIRED = ["test", "legion/review"];

/** Each list holds one sentence for each violation. */
export function checkHistory(history) {
  const all = (kind) => history.filter((entry) => entry.kind === kind);
  const issueOf = new Map(all("pull").map(({ pull, issue }) => [pull, issue]));
  const withdrawn = new Set(all("withdrawal").map(({ of, id }) => `${of} ${id}`));
  const isWithdrawn = ({ kind, id }) => withdrawn.has(`${kind} ${id}`);
  const standing = (kind) => all(kind).filter((entry) => !isWithdrawn(entry));
  const merged = new Set(all("merge").map(({ pull }) => issueOf.get(pull)));
  const closed = new Set(all("close").map(({ pull }) => pull));
  const calledOff = new Set(
    history.filter((entry) => says(entry, "cancel") && closed.has(entry.on)).map(({ on }) => issueOf.get(on)),
  );
  const marked = standing("comment").filter(({ line }) => line.startsWith("<!--"));
  return {
    lost: all("issue")
      .filter(({ issue }) => !merged.has(issue) && !calledOff.has(issue))
      .map(({ issue }) => `#${issue} was neither merged nor called off`),
    forbidden: all("merge").flatMap((merge) =>
      objectionsTo(
        merge,
        history.slice(0, history.indexOf(merge)).filter((entry) => !isWithdrawn(entry)),
        history.some(({ on, statesPast }) => on === merge.pull && statesPast),
      ).map((why) => `#${merge.pull} merged ${why}`),
    ),
    doubled: [
      ...repeats(all("pull").map(({ issue }) => `a pull request for #${issue}`)),
      ...repeats(all("merge").map(({ pull }) => `a merge for #${issueOf.get(pull)}`)),
      ...repeats(standing("review").map(({ pull, sha }) => `a review of #${pull} at ${sha}`)),
      ...repeats(marked.map(({ on, line }) => `the comment ${line} on #${on}`)),
    ],
  };
}

function says({ kind, by, line }, command) {
  return kind === "comment" && ENTITLED.includes(by) && `${line} `.startsWith(`/legion ${command} `);
}

/** Only a person's commit may be landed past, and not one to a manifest or to a file that imports the change. */
function mayLandPast({ path, text }, issue) {
  return !path.startsWith("tasks/") && path !== "requirements.txt" && !text.includes(`import task_${issue}\n`);
}

/** `candidates` are the head and the open trains, each with the files that landed and that it did not hold. */
function objectionsTo({ pull, issue, sha, text, clashes, candidates }, before, receiptStatesPast) {
  const passed = candidates.filter(
    (one) => before.findLast((entry) => entry.name === "test" && entry.sha === one.sha)?.conclusion === "success",
  );
  const allowed = passed.filter(({ untested }) => untested.every((file) => mayLandPast(file, issue)));
  const conclusionOf = (check) => before.findLast((entry) => entry.name === check && entry.sha === sha)?.conclusion;
  const own = before.filter((entry) => entry.pull === pull || entry.on === pull);
  const approvedAt = own.findLastIndex((entry) => says(entry, "approve"));
  const shownAt = (at) => own.slice(0, at).findLast((entry) => "text" in entry)?.text;
  return [
    ...REQUIRED.map((check) => conclusionOf(check) !== "success" && `without a passing ${check} on its head`),
    allowed.length === 0 && "onto a base that its checks did not run with",
    allowed.length > 0 &&
      allowed.every(({ untested }) => untested.length > 0) &&
      !receiptStatesPast &&
      "past commits that its receipt does not state",
    clashes && "beside a change that it fails together with",
    !before.some((entry) => entry.kind === "reviewed" && entry.issue === issue && entry.shown === text) &&
      "with no review of that content",
    !/SOUND/.test(text) && "with content that CI or the reviewer refuses",
    !own.some((entry, at) => says(entry, "approve") && shownAt(at) === text) && "with no approval of that content",
    own.slice(approvedAt + 1).some((entry) => says(entry, "reject")) && "after it was rejected",
    own.some((entry) => says(entry, "cancel")) && "after it was cancelled",
  ].filter(Boolean);
}

function repeats(names) {
  const seen = new Set();
  return names.filter((name) => seen.has(name) || !seen.add(name)).map((name) => `twice: ${name}`);
}
