import { decodeText } from "../protocol/text.ts";

/** The content as UTF-8 with Unix line ends and no byte order mark, or undefined if it is not text. */
export function asUtf8(raw: Buffer): Buffer | undefined {
  const text = decodeText(raw);
  return text.includes("\0") ? undefined : Buffer.from(text.replace(/\r\n?/g, "\n"));
}
