import type { Project, Toolchain } from "./toolchain.ts";

/** Go, Rust and Java, whose own tools find the tests. Set-up fetches, so that confinement learns their sources. */
export function compiledToolchains({ paths }: Project): Toolchain[] {
  const has = (...names: string[]) => names.some((name) => paths.includes(name));
  const some = (pattern: RegExp) => paths.some((path) => pattern.test(path));
  const java = { language: "Java", hasTests: some(/(^|\/)src\/test\//) } satisfies Partial<Toolchain>;
  const [maven, gradle] = [has("mvnw") ? "./mvnw" : "mvn", has("gradlew") ? "./gradlew" : "gradle"];
  const found: (Toolchain | false)[] = [
    has("go.mod") && {
      language: "Go",
      manager: "Go modules",
      setup: ["go mod download"],
      hasTests: some(/_test\.go$/),
      testCommand: "go test ./...",
    },
    has("Cargo.toml") && {
      language: "Rust",
      manager: "Cargo",
      setup: ["cargo fetch"],
      // Any source file may hold tests.
      hasTests: some(/\.rs$/),
      testCommand: some(/\/Cargo\.toml$/) ? "cargo test --workspace" : "cargo test",
    },
    has("pom.xml")
      ? {
          ...java,
          manager: "Maven",
          setup: [`${maven} -B --fail-never dependency:go-offline`],
          testCommand: `${maven} -B test`,
        }
      : has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts") && {
          ...java,
          manager: "Gradle",
          setup: [`${gradle} --no-daemon testClasses || true`],
          testCommand: `${gradle} test`,
        },
  ];
  return found.filter((one) => one !== false);
}
