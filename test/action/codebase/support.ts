import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { buildIndex } from "../../../action/codebase/build.ts";
import { snapshotOfFolder } from "../../../action/codebase/snapshot.ts";

export function aFolder(files = {}) {
  const root = mkdtempSync(join(tmpdir(), "legion-index-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const write = (contents) => {
    for (const [path, content] of Object.entries(contents)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
  };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@localhost", ...args], {
      cwd: root,
      stdio: "pipe",
      env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
    });
  const commit = (contents = {}) => {
    write(contents);
    git("add", "--all");
    git("commit", "--allow-empty", "--message", "Change");
  };
  write(files);
  return { root, write, git, commit, index: async () => (await buildIndex({ root })).index };
}

export function aRepository(files = {}) {
  const folder = aFolder(files);
  folder.git("init");
  folder.commit();
  return folder;
}

/** With no git and so no history, which spares the processes. */
export async function indexOf(files) {
  const git = () => Promise.reject(new Error("Not a repository."));
  return (await buildIndex({ root: aFolder(files).root, git })).index;
}

export async function snapshotOf(files) {
  const { root } = aFolder(files);
  const git = () => Promise.reject(new Error("Not a repository."));
  return snapshotOfFolder(root, (await buildIndex({ root, git })).index);
}

/** `edits` has each file's new text, or null for one that goes. */
export async function diffOf(files, edits) {
  const kept = Object.entries({ ...files, ...edits }).filter(([, text]) => text !== null);
  const [before, after] = [await snapshotOf(files), await snapshotOf(Object.fromEntries(kept))];
  return { before, after, changed: Object.keys(edits) };
}

export const SHOP = {
  "shop/__init__.py": "from .cart import Cart, total\nfrom .tax import rate\n",
  "shop/cart.py":
    "from .tax import rate\nclass Cart:\n    def add(self, item: str) -> None: ...\ndef total(cart): ...\n",
  "shop/tax.py": "def rate(): ...\n",
  "shop/invoice.py": "from shop import total as summed\n",
  "shop/report.py": "from shop import cart\nprint(cart.Cart())\n",
  "shop/mail.py": "from . import invoice\n",
  "blog/post.py": "def publish(): ...\n",
  "tests/test_totals.py": "from shop import total\n",
  "tests/test_sending.py": "import shop.mail\n",
};
