// Guarantees 1 to 4, said again with none of the App's code.

export const REQUIRED_CHECKS = ["lint", "tests"];
export const FOCUSES = ["general", "security"];

const RULES = { requirements, checks, review, approval };

/** The names of the rules that the merge, if there was one, went against. */
export function violations(history) {
  if (!history.merged) return [];
  return Object.keys(RULES).filter((name) => !RULES[name](history, history.merged));
}

/** A commit, and its ancestors as far back as each commit on the way is harmless. */
function sameContent({ commits }, sha, harmless) {
  const shas = [sha];
  for (let commit = commits.get(sha); commit && harmless(commit); commit = commits.get(commit.parent)) {
    shas.push(commit.parent);
  }
  return shas;
}

const fromBase = ({ by }) => by === "base";
const onlyLessons = ({ by, paths }) => by === "retro" && paths.every((path) => /^docs\/solutions\/\w+\.md$/.test(path));

/** Legion cannot act on a comment that has not reached it. */
function approvals({ comments }, withdraws) {
  const known = comments.filter(({ delivered }) => delivered);
  return known.slice(known.findLastIndex((one) => one.says === "reject" && withdraws(one)) + 1).filter(isApproval);
}

function isApproval({ says }) {
  return says === "approve";
}

function requirements(history) {
  const aboutThem = ({ thread, request }) => thread === "issue" && request?.thread === "issue";
  return approvals(history, aboutThem).some((one) => aboutThem(one) && one.request.text === history.text);
}

function checks(history, sha) {
  return REQUIRED_CHECKS.every((name) => {
    const reported = history.checks.filter((check) => check.sha === sha && check.name === name);
    const lastWord = new Map(reported.map(({ source, conclusion }) => [source, conclusion]));
    return lastWord.size > 0 && [...lastWord.values()].every((conclusion) => conclusion === "success");
  });
}

function review(history, sha) {
  // The review may have seen a lesson that a push has since taken off.
  const changeOf = (head) => sameContent(history, head, (commit) => fromBase(commit) || onlyLessons(commit)).at(-1);
  const reviews = history.modelReviews.filter((one) => changeOf(one.sha) === changeOf(sha));
  const ancestors = sameContent(history, sha, () => true).map((one) => history.commits.get(one));
  const authors = ancestors.filter((commit) => commit?.by === "agent").map(({ family }) => family);
  // An edit of the issue has the same commit reviewed anew, against other requirements.
  const lastWords = FOCUSES.map((focus) => reviews.findLast((one) => one.focus === focus));
  return lastWords.every((one) => one && !one.critical) && lastWords.some(({ family }) => !authors.includes(family));
}

function approval(history, sha) {
  const approved = sameContent(history, sha, fromBase);
  const lastWords = [...new Map(history.personReviews.map((one) => [one.by, one])).values()];
  if (lastWords.some(({ state }) => state === "changes_requested")) return false;
  if (lastWords.some((one) => one.state === "approved" && approved.includes(one.sha))) return true;
  return approvals(history, () => true).some(({ thread, seenHead, request }) => {
    const askedAboutThis = request?.thread === "pull" && approved.includes(request.head);
    return thread === "pull" && approved.includes(seenHead) && (askedAboutThis || !request);
  });
}
