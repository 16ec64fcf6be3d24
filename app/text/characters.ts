import { stripVTControlCharacters } from "node:util";

const INVISIBLE_RUN = /[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]+/gu;
const JOINING_SCRIPTS =
  "Arab Syrc Mong Nkoo Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr Tibt Thai Laoo Hebr".split(" ");
const ENDS_IN_JOINING_SCRIPT = new RegExp(`[${JOINING_SCRIPTS.map((name) => `\\p{scx=${name}}`).join("")}]$`, "u");
const ENDS_IN_EMOJI = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]$/u;
/** The flags of England, Scotland and Wales are the only honest use of tag characters. */
const FLAG_TAGS = ["gbeng", "gbsct", "gbwls"].map((region) =>
  String.fromCodePoint(...[...`${region}\x7f`].map((letter) => 0xe0000 + letter.charCodeAt(0))),
);

function shapesItsNeighbours(run: string, before: string, after: string): boolean {
  if (run === "\ufe0f" || run === "\ufe0e") return ENDS_IN_EMOJI.test(before) || after.startsWith("\u20e3");
  if (/^\ufe0f?\u200d$/.test(run) && ENDS_IN_EMOJI.test(before)) return /^\p{Extended_Pictographic}/u.test(after);
  if (run === "\u200c" || run === "\u200d") return ENDS_IN_JOINING_SCRIPT.test(before);
  return before === "\u{1f3f4}" && FLAG_TAGS.includes(run);
}

/** Drops what takes no room on screen, but for the joiners that emoji and some scripts are written with. */
export function withoutInvisible(text: string): string {
  return text.replace(/[^\P{Cc}\t\n\r]/gu, "").replace(INVISIBLE_RUN, (run, at: number, whole: string) => {
    const end = at + run.length;
    return shapesItsNeighbours(run, whole.slice(Math.max(0, at - 2), at), whole.slice(end, end + 2)) ? run : "";
  });
}

/** Well-formed text with Unix line ends, and no terminal escapes or invisible characters. */
export function printable(text: string): string {
  const lines = stripVTControlCharacters(text).replace(/\r\n?|[\u0085\u2028\u2029]/g, "\n");
  return withoutInvisible(lines.replace(/\p{Surrogate}/gu, "\ufffd"));
}

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
