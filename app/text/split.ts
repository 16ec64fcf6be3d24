const FENCE = /^ {0,3}(`{3,}|~{3,})/;
const ROOM_FOR_FENCES = 200;

/** Cuts Markdown into parts of at most `max` characters and loses nothing. A code block that is cut goes on in the next. */
export function splitMarkdown(markdown: string, max: number): string[] {
  if (markdown.length <= max) return [markdown];
  const room = max - ROOM_FOR_FENCES;
  const parts: string[] = [];
  let part = "";
  let fence = "";
  for (const line of markdown.split("\n").flatMap((whole) => splitLine(whole, room - ROOM_FOR_FENCES))) {
    if (part.length + line.length >= room) {
      parts.push(part + fence);
      part = fence && `${fence}\n`;
    }
    part += `${line}\n`;
    const mark = FENCE.exec(line)?.[1]?.slice(0, ROOM_FOR_FENCES / 2);
    if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = "";
  }
  return [...parts, part];
}

function splitLine(line: string, max: number): string[] {
  if (line.length <= max) return [line];
  // The ellipsis keeps a piece from starting with something that only means anything at the start of a line.
  const pieces = line.match(new RegExp(`[^]{1,${Math.floor(max / 2) - 1}}`, "gu")) ?? [];
  return pieces.map((piece, index) => (index === 0 ? piece : `…${piece}`));
}
