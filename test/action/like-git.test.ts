import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { RunFailure } from "../../action/failure.ts";
import { Secrets } from "../../action/secrets.ts";
import { takeBaseline } from "../../action/workspace/baseline.ts";
import { collectChanges } from "../../action/workspace/changes.ts";
import { checkOut } from "../../action/workspace/checkout.ts";
import { editsOf, writeTree } from "../../app/github/trees.ts";
import { refusals } from "../../app/runtime/workers/change-policy.ts";
import { aGitHub, at } from "../sandbox/github-fixture.ts";
import { temporaryFolder } from "./harness.ts";

/** LEGION_REAL_LFS=1 has the person use an installed git-lfs in place of this stand-in for its clean filter. */
const LFS_CLEAN = process.env.LEGION_REAL_LFS
  ? "git-lfs clean -- %f"
  : `t=$(mktemp); cat > $t; if [ ! -s $t ] || grep -q '^version https://git-lfs' $t; then cat $t; else
     printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%%s\\nsize %%s\\n' $(sha256sum < $t | cut -c-64) $(wc -c < $t); fi; rm $t`;

const AS_A_PERSON = {
  "filter.lfs.clean": LFS_CLEAN,
  "filter.lfs.required": "false",
  "filter.caps.clean": "tr a-z A-Z",
};
const FOR_ALL = { "user.name": "T", "user.email": "t@localhost", "protocol.file.allow": "always", "gc.auto": "0" };

function shell(cwd, script, settings = {}) {
  const pairs = Object.entries({ ...FOR_ALL, ...settings });
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: String(pairs.length) };
  for (const [n, [key, value]] of pairs.entries())
    Object.assign(env, { [`GIT_CONFIG_KEY_${n}`]: key, [`GIT_CONFIG_VALUE_${n}`]: value });
  return execFileSync("sh", ["-c", script], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
}

const PROJECT = String.raw`set -e
  git init -q library; cd library; echo code > code.c; echo '*.o' > .gitignore; git add -A; git commit -qm one; cd ..
  git init -qb main origin; cd origin; mkdir -p src out test/fixtures/node_modules
  printf '*.log\n!keep.log\nout/\n' > .gitignore; echo '/local*' > src/.gitignore
  printf '%s\n' '*.png filter=lfs -text' '*.up filter=caps' '*.txt text' '*.bat text eol=crlf' '*.c ident' \
    '*.u16 text working-tree-encoding=UTF-16LE' > .gitattributes
  for file in a.txt run.bat src/main.c old.log out/kept logo.png loud.up test/fixtures/node_modules/a.js; do
    echo "$file" > "$file"
  done
  git add -Af; git submodule -q add "$PWD/../library" lib; git commit -qm one; git rev-parse HEAD`;

/** Has a person and an agent run the same commands. Gives the person's tree, and Legion's or its reason to refuse. */
async function aProject() {
  const root = temporaryFolder();
  const sha = shell(root, PROJECT, AS_A_PERSON);
  const origin = join(root, "origin");
  const { app } = await aGitHub({ from: { gitDir: origin } });
  let count = 0;
  return async (commands, setup = "") => {
    const folder = join(root, `try-${count++}`);
    const [workspace, script] = [join(folder, "workspace"), `${commands.join("\n")}\ntrue`];
    const checkout = { sha, trusted: sha };
    const signal = new AbortController().signal;
    const place = { repositoryUrl: origin, githubToken: "", workspace, folder, signal };
    const repository = await checkOut({ ...place, commits: checkout, links: true });
    shell(workspace, setup);
    const baseline = await takeBaseline(repository);
    shell(workspace, script);

    // `--renormalize` has git read every file, so that the outcome does not hang on timestamps.
    const commit = `git add -A && git add --renormalize . && git write-tree`;
    const inLibrary = "if [ -e lib/.git ]; then git -C lib status --porcelain; else find lib ! -type d; fi";
    const person = shell(
      folder,
      `git clone -q ../origin own; cd own; (${setup}\n${script}) >&2; ${commit} || echo none`,
      AS_A_PERSON,
    );
    const own = (command) => shell(join(folder, "own"), `${command}; true`, AS_A_PERSON);
    const seen = { person, uncommitted: own(inLibrary), diff: own("git diff --cached --raw --no-renames origin/main") };
    const options = { repository, baseline, assignment: { checkout }, secrets: new Secrets(), note() {} };
    try {
      const changes = await collectChanges(options);
      const [refusal] = await refusals(changes, "anywhere");
      if (refusal) return { ...seen, refusal };
      const from = shell(origin, "git rev-parse HEAD^{tree}");
      return { ...seen, legion: await writeTree({ octokit: app, repo: at }, { from, edits: editsOf(changes) }) };
    } catch (error) {
      if (error instanceof RunFailure && error.kind === "change") return { ...seen, refusal: error.message };
      throw error;
    }
  };
}

const FETCH = "git submodule -q update --init";

test("what git would commit arrives, and the rest is refused with its reason", async () => {
  const attempt = await aProject();
  const arrives = [
    ["git mv logo.png src/moved.png; rm loud.up; git add -f src/local || echo x > src/local; git add -f src/local"],
    ["git rm -q --cached old.log; git mv out/kept out/moved; echo b > test/fixtures/node_modules/b.js"],
    [`${FETCH}; touch lib/code.c lib/code.o; echo logo.png > logo.png; printf 'a\\r\\n' > a.txt`],
  ];
  for (const commands of arrives) {
    const { person, legion, refusal } = await attempt(commands);
    expect(legion, `${commands}: ${refusal}`).toBe(person);
  }
  const refused = [
    ["echo new > new.png", "", /new.png belongs in Git LFS/],
    ["echo quiet > loud.up", "", /loud.up has the attribute filter=caps/],
    ["echo x > lib/new.c", "", /lib\/new.c was changed, inside the submodule lib/],
    ["echo x > lib/code.c", FETCH, /lib\/code.c was changed/],
    ["echo x > lib/code.c; git -C lib commit -qam two", FETCH, /lib is at another commit/],
    ["rm -r lib", "", /lib was removed/],
    ["echo x > $(printf 'caf\\351')", "", /is not UTF-8/],
  ];
  for (const [command, setup, reason] of refused) expect((await attempt([command], setup)).refusal).toMatch(reason);
  expect((await attempt(["echo b > a.txt"], `${FETCH}; echo built > lib/code.c`)).refusal).toBeUndefined();
});

const path = fc.oneof(
  {
    weight: 9,
    arbitrary: fc.constantFrom(
      ...["a.txt", "a.txt/in", "run.bat", "src", "src/main.c", "src/local.c", "src/né w.txt", "-[x]*"],
      ...["old.log", "new.log", "keep.log", "out/kept", "out/new", "test/fixtures/node_modules/b.js"],
    ),
  },
  fc.constantFrom("logo.png", "src/new.png", "loud.up", "wide.u16", "lib", "lib/code.c", "lib/new.c"),
);
const text = fc.constantFrom("", "one\\n", "one\\r\\ntwo\\r\\n", "$Id: 1 $\\n", "\\377\\0\\n", "\\357\\273\\277bom");
const rule = fc.constantFrom(
  "echo '*.txt' >> .gitignore",
  "echo '!*.log' >> .gitignore",
  "rm src/.gitignore",
  "echo '*.log text' >> .gitattributes",
  "git add -A",
  "git add -A; git commit -qm mine",
);
const write = fc
  .tuple(path, text)
  .map(([to, bytes]) => `mkdir -p "$(dirname './${to}')"; printf '${bytes}' > './${to}'`);
const operation = fc.oneof(
  { weight: 4, arbitrary: write },
  fc.tuple(write, path).map(([written, to]) => `${written}; git add -f './${to}'`),
  fc.tuple(fc.constantFrom("rm -rf", "chmod +x", "git rm -rq --cached"), path).map(([verb, to]) => `${verb} './${to}'`),
  fc
    .tuple(fc.constantFrom("mv", "cp -R", "git mv"), path, path)
    .map(([verb, from, to]) => `${verb} './${from}' './${to}'`),
  path.map((to) => `rm -rf './${to}'; ln -s README './${to}'`),
  rule,
);

test("after any file operations, the tree is the one that a person would commit, or the refusal has a cause", async () => {
  const attempt = await aProject();
  const operations = fc.array(operation, { minLength: 1, maxLength: 7 });
  const property = fc.asyncProperty(operations, fc.constantFrom("", FETCH), async (commands, setup) => {
    const { person, uncommitted, diff, legion, refusal } = await attempt(commands, setup);
    if (!refusal) expect({ tree: legion, uncommitted }).toEqual({ tree: person, uncommitted: "" });
    else if (person !== "none" && !uncommitted) expect(diff, refusal).toMatch(/160000|\.(png|up|gitmodules)$/m);
  });
  const { LEGION_FUZZ_SEED = 1, LEGION_FUZZ_RUNS = 10 } = process.env;
  await fc.assert(property, { seed: Number(LEGION_FUZZ_SEED), numRuns: Number(LEGION_FUZZ_RUNS) });
}, 1_800_000);
