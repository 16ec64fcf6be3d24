/** `script` is JavaScript and TypeScript. */
export type Language = "python" | "script" | "go" | "rust" | "java";

const EXTENSIONS: [RegExp, Language][] = [
  [/\.pyi?$/, "python"],
  [/\.[cm]?[jt]sx?$/, "script"],
  [/\.go$/, "go"],
  [/\.rs$/, "rust"],
  [/\.java$/, "java"],
];

export function languageOf(path: string): Language | undefined {
  return EXTENSIONS.find(([extension]) => extension.test(path))?.[1];
}
