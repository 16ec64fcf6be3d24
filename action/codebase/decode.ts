import { isUtf8 } from "node:buffer";

/** The content as UTF-8 with Unix line ends and no byte order mark, or undefined if it is not text. */
export function asUtf8(raw: Buffer): Buffer | undefined {
  const bytes = transcode(raw);
  if (bytes.includes(0)) return undefined;
  return bytes.includes(13) ? Buffer.from(bytes.toString().replace(/\r\n?/g, "\n")) : bytes;
}

function transcode(raw: Buffer): Buffer {
  if (raw[0] === 0xff && raw[1] === 0xfe) return decode(raw, "utf-16le");
  if (raw[0] === 0xfe && raw[1] === 0xff) return decode(raw, "utf-16be");
  if (raw[0] === 0xef && raw[1] === 0xbb && raw[2] === 0xbf) return transcode(raw.subarray(3));
  if (isUtf8(raw)) return raw;
  const declared = /^(?:.*\n)?[ \t]*#.*?coding[:=][ \t]*([-\w.]+)/.exec(raw.toString("latin1", 0, 300))?.[1];
  try {
    return decode(raw, declared ?? "latin1");
  } catch {
    return decode(raw, "latin1");
  }
}

const decode = (raw: Buffer, encoding: string): Buffer => Buffer.from(new TextDecoder(encoding).decode(raw));
