const PROGRAMS = {
  pytest: /\bpy\.?test\b/,
  unittest: /-m unittest\b/,
  go: /\bgo test\b/,
  cargo: /\bcargo (\+\S+ )?test\b/,
  maven: /\bmvnw?\b/,
  gradle: /\bgradlew?\b/,
  vitest: /\bvitest\b/,
  jest: /\b(jest|react-scripts test)\b/,
  mocha: /\b_?mocha\b/,
  ava: /\bava\b/,
  node: /\b(node|tsx)\b.* --test(?= |$)/,
};

export type RunnerName = keyof typeof PROGRAMS;

/** The test runner that a command names, if Legion knows its report. */
export function runnerIn(command: string): RunnerName | undefined {
  return (Object.keys(PROGRAMS) as RunnerName[]).find((name) => PROGRAMS[name].test(command));
}
