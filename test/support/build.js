import { execSync } from "node:child_process";

/** Stories start the built action and command as child processes, so `dist/` must match the source. */
export default function build() {
  execSync("npm run --silent build", { stdio: "inherit" });
}
