import type { Image } from "../../../../action/protocol/conversation.ts";
import { digest } from "../../../digest.ts";
import type { Services } from "../../../runtime/services.ts";
import { blobKey, saveBlob } from "../../../store/blobs.ts";
import type { Task } from "../../../store/tasks.ts";
import { count } from "../../../text/words.ts";
import type { Background } from "../../../trackers/background.ts";

const MOST_IMAGES = 10;
/** In base64 this is 5 MB, the most that every provider takes. */
const MOST_BYTES = 3_750_000;
const ADDRESS = /(!\[[^\]\n]{0,99}\]\(<?|<img src=")?(https?:\/\/[^\s<>"()\]]+)/g;

/** An upload's address has no extension, and some CLIs go by that alone. */
const SIGNATURES = { png: /^89504e47/, jpg: /^ffd8ff/, gif: /^47494638/, webp: /^52494646.{8}57454250/ };

/** The file that each address was kept as, or null for what is no usable image. */
export type Fetched = Record<string, string | null>;

export interface Shown {
  id: string;
  url: string;
  body: string;
  source: Background;
}

/** Keeps the images of these texts, of which the first matter most. Each is fetched once for a task. */
export async function gatherImages(services: Services, given: { task: Task; texts: Shown[]; fetched: Fetched }) {
  const { task, texts, fetched } = given;
  const uploads = new Map<string, Shown>();
  const foreign = new Set<string>();
  for (const text of texts) {
    for (const [, asImage, written = ""] of text.body.matchAll(ADDRESS)) {
      const address = written.replace(/[.,;]+$/, "");
      if (!URL.canParse(address) || uploads.has(address)) continue;
      if (text.source.isUpload(new URL(address))) uploads.set(address, text);
      else if (asImage) foreign.add(address);
    }
  }

  const keep = async (address: string, { source, url: shownAt }: Shown) => {
    const bytes = await source.download({ url: new URL(address), shownAt, maxBytes: MOST_BYTES });
    const type = Object.entries(SIGNATURES).find(([, start]) => start.test(bytes?.toString("hex", 0, 12) ?? ""))?.[0];
    if (!bytes || !type) return null;
    const name = `${digest(address).slice(0, 16)}.${type}`;
    const blob = { kind: "image", repo_id: task.repo_id, task_id: task.id, at: services.clock.now() };
    await saveBlob(services.db, { ...blob, key: blobKey.image(task.id, name), base64: bytes.toString("base64") });
    return name;
  };
  const wanted = [...uploads].slice(0, MOST_IMAGES);
  await Promise.all(
    wanted.map(async ([address, text]) => {
      try {
        if (fetched[address] === undefined) fetched[address] = await keep(address, text);
      } catch (err) {
        services.log.warn({ err }, "Could not fetch an image");
      }
    }),
  );

  const images = wanted.flatMap(([url, { id }]): Image[] =>
    fetched[url] ? [{ name: fetched[url], url, in: id }] : [],
  );
  const [unusable, surplus] = [wanted.length - images.length, uploads.size - wanted.length];
  const leftOut = [
    unusable > 0 &&
      `${count(unusable, "attachment")} that could not be fetched as a PNG, JPEG, GIF or WebP of at most 3.75 MB.`,
    surplus > 0 && `${count(surplus, "attachment")} past the limit of ${MOST_IMAGES}.`,
    foreign.size > 0 && `${count(foreign.size, "image")} that the tracker does not host.`,
  ];
  return { images, leftOut: leftOut.filter((line) => line !== false) };
}
