const NEEDED = {
  LEGION_LIVE_REPO: "a throw-away repository on which a running Legion is installed, as owner/name",
  LEGION_LIVE_TOKEN: "the token of a person with write access to that repository",
};

export function liveSettings(env) {
  const missing = Object.entries(NEEDED).filter(([name]) => !env[name]?.trim());
  if (missing.length > 0) {
    const lines = missing.map(([name, meaning]) => `- Set ${name} to ${meaning}.`);
    throw new Error(["The live test cannot start:", ...lines, "docs/contributing.md describes it."].join("\n"));
  }
  const [, owner, repo] = /^([\w.-]+)\/([\w.-]+)$/.exec(env.LEGION_LIVE_REPO.trim()) ?? [];
  if (!repo) throw new Error("LEGION_LIVE_REPO must read like owner/name.");
  const minutes = Number(env.LEGION_LIVE_MINUTES || 60);
  if (!(minutes > 0)) throw new Error("LEGION_LIVE_MINUTES must be a number of minutes.");
  const client = { auth: env.LEGION_LIVE_TOKEN.trim(), baseUrl: env.LEGION_LIVE_API_URL || "https://api.github.com" };
  return { at: { owner, repo }, client, minutes };
}
