const COMMAND = /^\s*::([\w-]+)(?: .*?)?::(.*)$/;
const SHOWN = ["error", "warning", "notice", "group", "endgroup"];
const HIDDEN = ["add-mask", "stop-commands", "debug"];

/** A job's output as GitHub would show it: with its workflow commands carried out, so that no masked value is left. */
export function shownLog(output: string): string {
  const masks: string[] = [];
  const lines: string[] = [];
  let resumeAt: string | undefined;
  for (const line of output.split("\n")) {
    const [, name = "", value = ""] = COMMAND.exec(line.trimEnd()) ?? [];
    if (resumeAt !== undefined) {
      if (name === resumeAt) resumeAt = undefined;
      else lines.push(line);
      continue;
    }
    if (name === "add-mask") masks.push(...decodeCommand(value).split("\n"));
    if (name === "stop-commands") resumeAt = value;
    if (!HIDDEN.includes(name)) lines.push(SHOWN.includes(name) ? `##[${name}]${decodeCommand(value)}` : line);
  }
  return masks
    .filter((mask) => mask.trim())
    .toSorted((a, b) => b.length - a.length)
    .reduce((log, mask) => log.replaceAll(mask, "***"), lines.join("\n"));
}

export function decodeCommand(text: string): string {
  return text.replace(/%(0A|0D|25|2C|3A)/g, (code) => decodeURIComponent(code));
}
