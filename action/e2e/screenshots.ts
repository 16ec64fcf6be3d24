import { lstat, readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { RunSetting } from "../equipment.ts";
import { messageOf } from "../failure.ts";
import { LIMITS } from "../protocol/limits.ts";

const MOST_KEPT = 100;
const PICTURE_NAME = /\.(png|jpe?g|webp)$/i;
const PICTURE_START = /^(89504e470d0a1a0a|ffd8ff|52494646.{8}57454250)/;

export async function picturesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => PICTURE_NAME.test(name)).sort();
}

/** Sends a run's screenshots to the App. One that cannot be kept is noted, and fails nothing. */
export class Album {
  readonly #setting: RunSetting;
  readonly #names = new Map<string, string>();
  readonly #lost: string[] = [];

  constructor(setting: RunSetting) {
    this.#setting = setting;
  }

  /** Gives the names under which the App has them. */
  async keep(given: { folder: string; files: string[]; prefix?: string }): Promise<string[]> {
    const kept: string[] = [];
    for (const file of given.files.map((path) => basename(path))) {
      try {
        kept.push(await this.#upload(join(given.folder, file), `${given.prefix ?? ""}${file}`));
      } catch (error) {
        this.#setting.signal.throwIfAborted();
        this.#lost.push(`${file}: ${messageOf(error)}`);
      }
    }
    return kept;
  }

  noteLosses(): void {
    if (this.#lost.length > 0)
      this.#setting.note(`Some screenshots were not kept. ${this.#lost.join(" ").slice(0, 900)}`);
  }

  async #upload(path: string, wanted: string): Promise<string> {
    const known = this.#names.get(path);
    if (known) return known;
    if (this.#names.size >= MOST_KEPT) throw new Error(`A run keeps ${MOST_KEPT} at most.`);
    // Not through a link: the action can read files that the agent cannot.
    const found = await lstat(path).catch(() => undefined);
    if (!found?.isFile()) throw new Error("There is no such file.");
    if (found.size > LIMITS.blobBytes) throw new Error("It is too large.");
    const content = await readFile(path);
    if (!PICTURE_NAME.test(path) || !PICTURE_START.test(content.toString("hex", 0, 12))) {
      throw new Error("It is not a PNG, JPEG or WebP picture.");
    }
    if (this.#setting.secrets.foundIn(content)) throw new Error("It holds a secret.");

    const plain = wanted
      .replace(/[^\w.-]/g, "_")
      .slice(-90)
      .replace(/^\W/, "_");
    const name = [...this.#names.values()].includes(plain) ? `${this.#names.size}-${plain}` : plain;
    await this.#setting.blobs.upload("evidence", name, content);
    this.#names.set(path, name);
    return name;
  }
}
