import { repositoryWith } from "./legion.ts";

const AGENT = `case "$1" in
  write) echo hello > greeting.txt; printf %s '{"summary": "Gree\\u001b[2Jted.", "usage": {"cost_usd": 0.25}}' ;;
  hang) exec node -e 'net.connect(Number(process.env.WATCHER_PORT), "127.0.0.1").resume()' ;;
esac > "$LEGION_RESULT"
`;

export const configFor = (act, pipeline) => `agents:
  shell: { cli: command, run: sh ./agent.sh ${act}, family: shell }
pipeline: [${pipeline}]
`;

/** A repository on the branch `trunk`, with an agent that writes a greeting or hangs on a connection. */
export const project = (config) => repositoryWith({ "agent.sh": AGENT, ".github/legion.yml": config });
