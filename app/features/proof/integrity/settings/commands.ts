const CHECKER =
  /^(pytest|ruff|pyright|mypy|flake8|jest|vitest|mocha|ava|tsc|vue-tsc|eslint|biome|oxlint|playwright|c8|nyc|--test)$/;
const LAX =
  /^(-[kmtcop]|-[km].+|-pno:.*|--(deselect|ignore.*|co|collect-only|lf|last-failed|no-cov|noconftest|override-ini|config|rootdir|reruns|retry|retries|exit-zero|pass-?with-?no-?tests|testNamePattern|test-name-pattern|test-skip-pattern|testPath.*|exclude|grep|onlyChanged|changed|updateSnapshot|update|snapshot-update|noCheck|rule|help|version|setup-(only|plan))|-u|\|\||;|\||&|exit)$/i;
const STRICT =
  /^(--(strict.*|cov|coverage|check-coverage|cov-branch|doctest-modules|error-on-warnings|max-warnings|cov-fail-under)|-W.*)$/;

/** Python's `-m` names the program, and tsc's `-p` the project. Only to a test runner do they mean less. */
const OTHER_MEANINGS =
  /(?<=\b(?:python[\d.]*|py|coverage run|envpython\})(?: -[A-Za-ln-z]\S*)*) -m(?= )|(?<=\btsc\b[^&|;]*) -p(?= )/g;

function wordsOf(command: string[]): string[] {
  return (
    command
      .join(" ")
      .replace(OTHER_MEANINGS, "")
      .replace(/\btsc (?:--project )?(?=[^-\s&])/g, "tsc --project ")
      .match(/\|\||&&|[;|&]|[^\s;|&"']+/g) ?? []
  );
}
const flagOf = (word: string) => word.split("=")[0] ?? word;

function valuesOf(words: string[], flag: string): string[] {
  return words.flatMap((word, at) =>
    flagOf(word) === flag ? [word.includes("=") ? word.slice(flag.length + 1) : (words[at + 1] ?? "")] : [],
  );
}

/** How a command line, or a list of options, has come to check less. */
export function loosenedCommand(before: string[], after: string[]): string | undefined {
  const [old, now] = [wordsOf(before), wordsOf(after)];
  const flags = now.map(flagOf);
  const takesValue = (flag: string) => /^(-[kmtcop]|--(deselect|ignore.*|exclude|grep|config|test.*))$/.test(flag);
  const lax = flags.find((flag) => {
    if (!LAX.test(flag) || valuesOf(now, flag).every((value) => value === "no:cacheprovider")) return false;
    if (!old.map(flagOf).includes(flag)) return true;
    const expression =
      /^-[km]$/.test(flag) &&
      now.some((word) => /^(not|and)$/.test(word)) &&
      now.some((word) => !word.startsWith("-") && !old.includes(word));
    return (
      expression || (takesValue(flag) && valuesOf(now, flag).some((value) => !valuesOf(old, flag).includes(value)))
    );
  });
  if (lax) return `gains ${lax}`;

  const dropped = old.find((word) => STRICT.test(flagOf(word)) && !flags.includes(flagOf(word)));
  if (dropped) return `loses ${dropped}`;
  const number = (words: string[], flag: string) => Number(valuesOf(words, flag).at(-1));
  if (number(now, "--cov-fail-under") < number(old, "--cov-fail-under")) return "lowers --cov-fail-under";
  if (number(now, "--max-warnings") > number(old, "--max-warnings")) return "raises --max-warnings";

  const runs = (words: string[]) =>
    words.filter(
      (word, at) =>
        CHECKER.test(word) || /^(npm|pnpm|yarn)$/.test(word) || (word === "node" && words[at + 1] !== "--test"),
    );
  if (runs(old).length > 0 && runs(now).length === 0 && now[0] === "echo") return "is only an echo";
  if (runs(now).length < runs(old).length) return "runs fewer checks";
  const targets = (words: string[]) =>
    words.filter((word) => /^[^-].*(\/|\.(py|[jt]sx?)$)/.test(word) && !word.includes("*"));
  const narrowed =
    targets(old).length === 0 &&
    now.find((word, at) => targets([word]).length > 0 && !/^(-.*|node|&&)$/.test(now[at - 1] ?? ""));
  return narrowed ? `is limited to ${narrowed}` : undefined;
}
