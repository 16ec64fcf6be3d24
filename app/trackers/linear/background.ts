import type { Db } from "../../store/schema.ts";
import type { Background } from "../background.ts";
import type { Person } from "../tracker.ts";
import type { LinearApi } from "./api.ts";
import { ignore } from "./failures.ts";
import { guidanceFor } from "./guidance.ts";
import { operations } from "./operations.ts";
import type { LinearSettings } from "./settings.ts";
import { toPerson } from "./shapes.ts";
import { readTicket } from "./ticket.ts";

export function linearBackground(given: {
  api: LinearApi;
  db: Db;
  settings: LinearSettings;
  issueId: string;
}): Background {
  const { api, db, settings, issueId } = given;
  const listed = [...settings.approvers, ...(settings.starters ?? [])].map((entry) => entry.toLowerCase());
  const uploads = new URL(settings.apiUrl.replace("//api.linear.app", "//uploads.linear.app")).origin;
  let own: ReturnType<typeof readTicket> | undefined;
  const isListed = (name?: string) => listed.includes(name?.toLowerCase() ?? "");
  const isWriter = (person?: Person) => person?.bot === false && [person.id, person.email].some(isListed);
  return {
    writers: async (people) => new Set(people.filter(isWriter).map(({ id }) => id)),
    async outsiderEdited(id, parts) {
      const { nodes, reply } = await api.all(operations.edits, { id }, ({ issue }) => issue.history);
      const edits = nodes.toSorted((a, b) => a.createdAt - b.createdAt);
      const title = edits.findLast(({ toTitle }) => toTitle !== null);
      const body = edits.findLast(({ updatedDescription }) => updatedDescription);
      // History leaves out what a ticket's creator changes in its first minutes.
      const { creator } = reply.issue;
      const editors = [
        ...(parts.title ? [title ? title.actor : creator] : []),
        ...(parts.body
          ? body?.descriptionUpdatedBy?.length
            ? body.descriptionUpdatedBy
            : [body ? body.actor : creator]
          : []),
      ];
      return !editors.map(toPerson).every(isWriter);
    },
    // Linear turns a ticket's key into a link to it. A bare "UTF-8" is none.
    linksIn: (text) => [...text.matchAll(/\/issue\/([A-Z][A-Z\d]{0,9}-\d{1,9})\b/g)].map(([, key = ""]) => key),
    async linked(key) {
      own ??= readTicket(api, issueId);
      const [here, ticket] = await Promise.all([own, readTicket(api, key).catch(ignore("other"))]);
      // The operator sends a team's tickets to a repository. Another team's may be none of its readers' business.
      if (!ticket || ticket.team.id !== here?.team.id) return undefined;
      const { identifier, title, description, url, creator, createdAt } = ticket;
      return { key: identifier, title, body: description ?? "", url, author: toPerson(creator), createdAt };
    },
    isUpload: ({ origin, pathname }) => origin === uploads && /^(?:\/[\da-f-]{36}){2,3}$/.test(pathname),
    download: ({ url, maxBytes }) => api.download(url, maxBytes),
    guidance: () => guidanceFor(db, issueId),
  };
}
