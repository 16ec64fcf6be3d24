import type { RepoApi } from "../github/app.ts";
import type { IssueRef } from "../store/tasks.ts";
import type { Comment, Person, Service, Tracker } from "../trackers/tracker.ts";
import type { TrackerService } from "./feature.ts";
import type { Services } from "./services.ts";
import { STATUS_KEY } from "./visit/wording.ts";

export function trackerService({ features }: Services, service: Service): TrackerService {
  const tracker = features.find(({ name }) => name === service)?.tracker;
  if (!tracker) throw new Error(`This build of Legion has no tracker named ${service}.`);
  return tracker;
}

export function trackerFor(services: Services, api: RepoApi, { service, issue_ref }: IssueRef): Tracker {
  return trackerService(services, service).open(services, api, issue_ref);
}

interface Asker {
  api: RepoApi;
  service: Service;
  person: Person | undefined;
}

export async function identify(services: Services, { api, service, person }: Asker) {
  return person && trackerService(services, service).identify(services, api, person);
}

/** The name of a person who may start and steer work, if not approve it. */
export async function authoriseStart(services: Services, asker: Asker): Promise<string | undefined> {
  return (await identify(services, asker))?.name;
}

const nothing = async () => {};

const UNPOSTED: Comment = {
  ...{ id: STATUS_KEY, position: 0, createdAt: 0, body: "", url: "" },
  ...{ author: undefined, byLegion: true, edited: false },
};

/** For a task that is seen only in what it posts: it has no status comment, sets no label and moves no ticket. */
export function filedApart(real: Tracker): Tracker {
  return {
    ...real,
    async read() {
      const issue = await real.read();
      return issue && { ...issue, open: true, labels: [], blocked: false };
    },
    post: async (key, ...rest) => (key === STATUS_KEY ? UNPOSTED : real.post(key, ...rest)),
    find: async (key) => (key === STATUS_KEY ? [] : real.find(key)),
    edit: async () => true,
    session: undefined,
    ...{ setLabels: nothing, moveTo: nothing, linkPull: nothing },
  };
}
