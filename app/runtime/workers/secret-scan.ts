const PLACEHOLDER = /example|placeholder|changeme|redacted|dummy|your[-_]|x{6}|0{10}|\*{3}|\.{3}|\$\{|\{\{|<[\w -]+>/i;
const SAMPLE_LOGIN =
  /:\/\/(?:([^:@/]*):(?:\1|pass(?:word|wd)?|pwd|secret|test\w*|my_?\w*(?:password|secret)|\$\w+|\{[\w.]*\}|%s)@|[^@]*@(?:localhost|127\.0\.0\.1)(?![\w.-]))/i;
/** Some rules slow down sharply on long input, so text is scanned in windows that overlap by more than a key. */
const WINDOW = 32_768;
const OVERLAP = 8192;

/** Kinds that secretlint's recommended rules let through. */
const FURTHER_KINDS = {
  GOOGLE_API_KEY: /\bAIza[\w-]{35}(?![\w-])/g,
  STRIPE_LIVE_KEY: /\b[rs]k_live_[A-Za-z\d]{24,99}\b/g,
  PrivateKey: /-----BEGIN PRIVATE KEY-----\s+MC4CAQ[A-Za-z\d+/]{58}/g,
};

type Secret = { kind: string; value: string };

function isPlaceholder(value: string): boolean {
  // A long random body holds any short word by chance; there, only an ellipsis shows that it is a sample.
  if (value.includes("PRIVATE KEY")) return value.includes("...");
  if (!value.includes("://") || !value.includes("@")) return PLACEHOLDER.test(value);
  return (
    SAMPLE_LOGIN.test(value) ||
    PLACEHOLDER.test(value.slice(0, value.lastIndexOf("@"))) ||
    /@(?:[\w-]+\.)*example\.(?:com|org|net)\b/.test(value)
  );
}

async function* secretsIn(text: string): AsyncGenerator<Secret> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // The profiler has no switch, and keeps every mark for good: a server would grow and slow down with each scan.
  secretLintProfiler.mark = () => {};
  // The comment rule would let the scanned text switch the scan off.
  const rules = preset.rules
    .filter((rule) => !rule.meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  for (const [kind, pattern] of Object.entries(FURTHER_KINDS))
    for (const [value] of text.matchAll(pattern)) if (!isPlaceholder(value)) yield { kind, value };
  for (let start = 0; start < text.length; start += WINDOW - OVERLAP) {
    const content = text.slice(start, start + WINDOW);
    const isLast = start + WINDOW >= text.length;
    const { messages } = await lintSource({
      source: { content, filePath: "change.txt", ext: ".txt", contentType: "text" },
      options: { config: { rules }, noPhysicFilePath: true },
    });
    for (const { messageId, range } of messages) {
      const value = content.slice(range[0], range[1]);
      const isCutShort = !isLast && range[0] >= WINDOW - OVERLAP;
      if (!isCutShort && !isPlaceholder(value)) yield { kind: messageId, value };
    }
    if (isLast) return;
  }
}

/** The kind of the first secret in `text`, never the secret itself. Any that `previous` already held is passed over. */
export async function findSecret(
  text: string,
  previous?: () => Promise<string | undefined>,
): Promise<string | undefined> {
  let before: string | undefined;
  for await (const { kind, value } of secretsIn(text)) {
    before ??= (await previous?.()) ?? "";
    if (!before.includes(value)) return kind;
  }
  return undefined;
}
