import { isUtf8 } from "node:buffer";
import { decodeText } from "../protocol/text.ts";

/** The content as UTF-8 with Unix line ends and no byte order mark, or undefined if it is not text. */
export function asUtf8(raw: Buffer): Buffer | undefined {
  // Most files are so already, and a copy of each would be much of the time that indexing takes.
  if (raw[0] !== 0xef && !raw.includes(13) && !raw.includes(0) && isUtf8(raw)) return raw;
  const text = decodeText(raw);
  return text.includes("\0") ? undefined : Buffer.from(text.replace(/\r\n?/g, "\n"));
}
