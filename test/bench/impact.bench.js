// The impact analysis on real history: LEGION_BENCH_REPOS=../click,../ufo npm run bench -- impact
// The cases in which a caller is left out are found in the text of the diffs, with none of the index's code.
import { basename, resolve } from "node:path";
import { assemble } from "../../dist/action/codebase/build.js";
import { listCommit } from "../../dist/action/codebase/commit.js";
import { gitIn } from "../../dist/action/codebase/git.js";
import { snapshotOfCommit } from "../../dist/action/codebase/snapshot.js";
import { impactOfDiff } from "../../dist/action/codebase/symbols/impact.js";

const COMMITS = Number(process.env.LEGION_BENCH_COMMITS ?? 100);
const CASES = Number(process.env.LEGION_BENCH_CASES ?? 20);
const SOURCES = ["*.py", "*.ts", "*.js", "*.go", "*.rs", "*.java"];
const DECLARES = String.raw`(?:\b(?:def|function|fn|func(?: \([^)]*\))?) |\b(?:public|private|protected|static) [\w<>[\]., ?]+ )`;
const NO_HISTORY = { head: "", shallow: false, paths: [], commits: [], renames: [] };
const say = process.env.LEGION_BENCH_VERBOSE ? console.log : () => {};

export default async function bench({ report }) {
  for (const path of (process.env.LEGION_BENCH_REPOS ?? ".").split(",")) {
    const root = resolve(process.env.INIT_CWD ?? ".", path);
    const git = gitIn(root);
    const analyse = analyser(git);
    const log = async (...args) =>
      String(await git(["log", "--no-merges", "--min-parents=1", ...args, "--", ...SOURCES]));
    const name = `${basename(root)} at ${String(await git(["rev-parse", "--short", "HEAD"])).trim()}`;

    const commits = (await log(`-${COMMITS}`, "--format=%H")).split("\n").filter(Boolean);
    let warnings = 0;
    for (const sha of commits) {
      for (const { severity, title, body } of await analyse(sha)) {
        if (severity !== "warning") continue;
        warnings++;
        say(`${sha.slice(0, 8)} ${title}. ${body}`);
      }
    }
    report({
      name: `${name}: warnings for each of ${commits.length} commits`,
      value: warnings / commits.length,
      atMost: 1,
    });

    const outcomes = [];
    const diffs = await log("-2000", "--format=%x00%H", "--patch", "--unified=0", "--no-renames");
    for await (const { sha, callee, path, line, text } of callersToLeaveOut(git, diffs)) {
      const findings = await analyse(sha, { path, text });
      const found =
        findings.find(({ title, body }) => title.includes(callee) && `${body} `.includes(`${path}:${line} `)) ??
        findings.find(({ body }) => new RegExp(`${path}:${line}\\b`).test(body));
      outcomes.push(found?.severity);
      say(`${sha.slice(0, 8)} ${callee} at ${path}:${line}: ${found?.severity ?? "MISSED"}`);
      if (outcomes.length === CASES) break;
    }
    const warned = outcomes.filter((severity) => severity === "warning").length;
    report({
      name: `${name}: of ${outcomes.length} callers left out, named (${warned} in a warning)`,
      value: outcomes.filter(Boolean).length,
      atLeast: outcomes.length * 0.9,
    });
  }
}

/** Gives a commit's findings, with one file's text replaced if `edit` says so. */
function analyser(git) {
  const texts = new Map();
  let previous;
  async function stateOf(sha, edit) {
    const commit = await listCommit(git, sha);
    if (edit) {
      const id = `edit ${texts.size}`;
      texts.set(id, edit.text);
      commit.files.set(edit.path, { id, size: 0 });
    }
    const { text } = await snapshotOfCommit(commit, { sources: commit.files }, texts);
    const files = new Map(Array.from(commit.files, ([path, { id }]) => [path, id]));
    const contentOf = (path) => Buffer.from(text(path) ?? "");
    previous = (await assemble({ files, problems: [], previous, history: NO_HISTORY, contentOf })).index;
    return { index: previous, text, files };
  }
  return async (sha, edit) => {
    const [after, before] = [await stateOf(sha, edit), await stateOf(`${sha}^`)];
    const paths = new Set([...before.files.keys(), ...after.files.keys()]);
    const changed = [...paths].filter((path) => before.files.get(path) !== after.files.get(path));
    return impactOfDiff({ before, after, changed }).findings;
  };
}

/** What stands in the brackets after each match, without white space, and with one kind of quote. */
function listsAfter(pattern, text) {
  return Array.from(text.matchAll(new RegExp(`${pattern}(?:<[^(\n]*>)?\\(`, "g")), ({ index, 0: head }) => {
    let [end, depth] = [index + head.length, 1];
    for (; end < text.length && depth > 0; end++) depth += { "(": 1, ")": -1 }[text[end]] ?? 0;
    return depth === 0 ? text.slice(index + head.length, end - 1).replace(/\s|,\s*$/g, "") : undefined;
  })
    .join(";")
    .replaceAll("'", '"');
}

/** One-line edits to a call's arguments, in commits that also edit the parameters of a function of that name. */
async function* callersToLeaveOut(git, diffs) {
  const show = (revision) => git(["show", revision]).then(String, () => "");
  for (const commit of diffs.split("\0").slice(1)) {
    const sha = commit.slice(0, 40);
    const files = commit.split(/^diff --git a\//m).slice(1);
    const tried = new Set();
    for (const file of files) {
      const path = file.slice(0, file.indexOf(" "));
      for (const [, line, old, now] of file.matchAll(/^@@ -\d+ \+(\d+) @@.*\n-(.*)\n\+(.*)/gm)) {
        if (new RegExp(`${DECLARES}\\w+(<.*>)?\\(|^\\s*(void |#|//|\\*|>>>)`).test(now)) continue;
        for (const [, callee] of now.matchAll(/(\w+)\(/g)) {
          const [was, is] = [old, now].map((text) => listsAfter(`\\b${callee}`, text));
          if (tried.has(callee) || !old.includes(`${callee}(`) || was === is) continue;
          tried.add(callee);
          let isChanged = false;
          for (const other of files.filter((text) => new RegExp(`${DECLARES}${callee}\\b`).test(text))) {
            const home = other.slice(0, other.indexOf(" "));
            const [before, after] = await Promise.all(
              [`${sha}^`, sha].map(async (side) => {
                const lists = listsAfter(DECLARES + callee, await show(`${side}:${home}`));
                // Python's annotations bind no caller.
                return home.endsWith(".py") ? lists.replace(/\[[^=;]*\]/g, "").replace(/:[^,=;]*/g, "") : lists;
              }),
            );
            const kept = after.split(";");
            isChanged ||= Boolean(after) && before.split(";").some((list) => !kept.includes(list)) && before !== "";
          }
          if (!isChanged) continue;
          const text = (await show(`${sha}:${path}`))
            .split("\n")
            .with(line - 1, old)
            .join("\n");
          yield { sha, callee, path, line, text };
        }
      }
    }
  }
}
