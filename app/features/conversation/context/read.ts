import type { Conversation, Remark } from "../../../../action/protocol/conversation.ts";
import type { Entry } from "../../../engine/ledger.ts";
import { entries } from "../../../engine/ledger.ts";
import type { RepoApi } from "../../../github/app.ts";
import { githubThread } from "../../../github/threads.ts";
import type { Services } from "../../../runtime/services.ts";
import { trackerFor, trackerService } from "../../../runtime/trackers.ts";
import { asSeen } from "../../../runtime/visit/observe.ts";
import { loadLedger } from "../../../store/ledger.ts";
import type { StoredRun } from "../../../store/runs.ts";
import type { Task } from "../../../store/tasks.ts";
import { clip } from "../../../text/shorten.ts";
import { visibleText } from "../../../text/visible.ts";
import { count } from "../../../text/words.ts";
import { type Background, NO_BACKGROUND } from "../../../trackers/background.ts";
import type { Service, Tracker } from "../../../trackers/tracker.ts";
import { admits, type Pins, pointers, type Vouch, vouchOf } from "./admit.ts";
import { type Fetched, gatherImages } from "./images.ts";
import { commentPosts, type Post, reviewPosts } from "./posts.ts";

const MOST_POSTS = 1000;
const MOST_CHARACTERS = 1_000_000;
const POST_CHARACTERS = 20_000;
const MOST_LINKS = 5;
const BARE_COMMAND = /^\/legion(?: [\w-]+)?\.?$/i;

/** What one reading leaves for the next. */
export interface Memory {
  pins: Pins;
  fetched: Fetched;
  /** When each start was given, by its key in the ledger. */
  starts: Record<string, number>;
}

interface Reading {
  api: RepoApi;
  task: Task;
  issue: StoredRun["issue"];
  memory: Memory;
}

type Sources = (service: Service) => Background;

export async function readConversation(services: Services, reading: Reading): Promise<Conversation> {
  const { api, task, issue, memory } = reading;
  const tracker = trackerFor(services, api, task);
  const open = (service: Service) =>
    trackerService(services, service).background?.(services, api, task.issue_ref) ?? NO_BACKGROUND;
  const [own, github] = [open(task.service), open("github")];
  const sourceOf: Sources = (service) => (service === task.service ? own : github);

  const [{ posts, resolved }, guidance = []] = await Promise.all([readPosts(tracker, reading), own.guidance?.()]);
  const isWriters = await writersOf(posts, sourceOf);
  const texts = new Map<Post, string>();
  const textOf = (post: Post) => texts.get(post) ?? texts.set(post, visibleText(post.body)).get(post) ?? "";

  const people = posts.filter((post) => !post.byLegion && !post.hidden);
  const outsiders = people.filter((post) => !isWriters(post));
  const ledger = await loadLedger(services.db, task.id);
  const starts = await startsOf(tracker, { ...reading, ledger, posts, exactly: outsiders.length > 0 });
  const pointed = pointers(people, { isWriters, textOf });
  const admitted = outsiders.filter((post) => admits(post, [...starts, ...(pointed.get(post.id) ?? [])], memory.pins));

  // Writers come first, so that no flood of comments can crowd them out.
  const writers = people.filter(isWriters).toReversed();
  const ranked = [...writers, ...legionsPart(posts, task), ...admitted.toReversed()];
  let room = MOST_CHARACTERS;
  const fitting = ranked.slice(0, MOST_POSTS).filter((post) => {
    room -= Math.min(post.body.length, POST_CHARACTERS);
    return room >= 0;
  });
  const kept = fitting.filter((post) => textOf(post) && !BARE_COMMAND.test(textOf(post)));

  const referring = writers.map((post) => ({ body: textOf(post), service: post.service, vouches: [vouchOf(post)] }));
  const links = await readLinks([{ body: issue.body, service: task.service, vouches: starts }, ...referring], {
    ...reading,
    sourceOf,
  });
  const { images, leftOut } = await gatherImages(services, {
    task,
    fetched: memory.fetched,
    texts: [
      { id: "issue", url: issue.url, body: issue.body, source: own },
      ...[...kept, ...links.posts].map((post) => ({ ...post, body: textOf(post), source: sourceOf(post.service) })),
    ],
  });

  const [late, surplus] = [outsiders.length - admitted.length, ranked.length - fitting.length];
  const hidden = posts.filter((post) => post.hidden).length;
  const unheard = [...leftOut, ...links.leftOut, ...(surplus ? [`${count(surplus, "older comment")}, for size.`] : [])];
  const chosen = new Set(kept);
  return {
    items: [
      ...guidance.map(({ from, body }, index): Remark => {
        const text = clip(visibleText(body), POST_CHARACTERS);
        return {
          id: `guidance-${index + 1}`,
          kind: "guidance",
          on: "issue",
          author: from,
          write_access: false,
          body: text,
        };
      }),
      ...links.posts.map((post) => toRemark(post, textOf(post), links.isWriters(post))),
      ...posts.filter((post) => chosen.has(post)).map((post) => toRemark(post, textOf(post), isWriters(post))),
    ],
    images,
    left_out: [
      late > 0 && `${count(late, "comment")} added or edited after the start by people without write access.`,
      hidden > 0 && `${count(hidden, "comment")} that a moderator hid.`,
      resolved > 0 && `${count(resolved, "resolved thread")}.`,
      ...unheard,
    ].filter((line) => line !== false),
    notes: unheard,
  };
}

/** Oldest first. */
async function readPosts(tracker: Tracker, { api, task }: Reading): Promise<{ posts: Post[]; resolved: number }> {
  const { service, pull_number: pull } = task;
  const isOnPull = service === "github" && task.issue_ref === String(pull);
  const [onIssue, onPull, reviews] = await Promise.all([
    isOnPull ? [] : tracker.comments(),
    pull ? githubThread(api, pull).comments() : [],
    pull ? reviewPosts(api, pull) : { posts: [], resolved: 0 },
  ]);
  const posts = [
    ...commentPosts(onIssue, { on: "issue", service }),
    ...commentPosts(onPull, { on: "pull", service: "github" }),
    ...reviews.posts,
  ];
  return { ...reviews, posts: posts.sort((a, b) => a.createdAt - b.createdAt || a.position - b.position) };
}

async function writersOf(posts: Post[], sourceOf: Sources): Promise<(post: Post) => boolean> {
  const found = new Map<Service, Set<string>>();
  for (const service of new Set(posts.map((post) => post.service))) {
    const authors = posts.flatMap((post) => (post.service === service && !post.byLegion && post.author) || []);
    found.set(service, await sourceOf(service).writers([...new Map(authors.map((one) => [one.id, one])).values()]));
  }
  return ({ service, author, byLegion }) => !byLegion && found.get(service)?.has(author?.id ?? "") === true;
}

/** Legion's side of the threads that people have joined. Its other posts repeat what the handoffs say. */
function legionsPart(posts: Post[], task: Task): Post[] {
  const joined = new Set(posts.filter(({ byLegion }) => !byLegion).map(({ thread }) => thread));
  return posts.filter(
    ({ id, byLegion, thread }) => byLegion && thread && joined.has(thread) && id !== task.view.status?.id,
  );
}

/** Each time that a person started the work. A label's own time costs a request, so it is asked for only `exactly`. */
async function startsOf(
  tracker: Tracker,
  { task, memory, ledger, posts, exactly }: Reading & { ledger: Entry[]; posts: Post[]; exactly: boolean },
): Promise<Vouch[]> {
  const status = posts.find(({ id, byLegion }) => byLegion && id === task.view.status?.id);
  const starts: Vouch[] = [];
  for (const [index, { key, follows }] of entries(ledger, "start").entries()) {
    const command = posts.find(({ id }) => key === `start:comment:${id}`);
    if (follows) memory.starts[key] = follows.at;
    if (!command && exactly && memory.starts[key] === undefined) {
      const label = (await tracker.labelEvents()).find(({ position }) => key === `start:label:${position}`);
      memory.starts[key] = label?.at ?? task.created_at;
    }
    const before = index === 0 && status ? vouchOf(status).before : undefined;
    starts.push(command ? vouchOf(command) : { key, at: memory.starts[key] ?? task.created_at, before });
  }
  return starts;
}

/** The issues that the task's own text and writers' comments refer to. An outsider's comment brings none in. */
async function readLinks(
  texts: { body: string; service: Service; vouches: Vouch[] }[],
  { api, task, issue, memory, sourceOf }: Reading & { sourceOf: Sources },
) {
  const repo = `${api.repo.owner}/${api.repo.repo}`.toLowerCase();
  const itself = [issue.key, repo + issue.key, `${repo}#${task.pull_number}`];
  const links = new Map<string, { service: Service; vouches: Vouch[] }>();
  for (const { body, service: home, vouches } of texts) {
    for (const service of new Set([home, "github"])) {
      for (const link of sourceOf(service)
        .linksIn(body)
        .filter((one) => !itself.includes(one))) {
        links.set(link, { service, vouches: [...(links.get(link)?.vouches ?? []), ...vouches] });
      }
    }
  }
  const read = await Promise.all(
    [...links].slice(0, MOST_LINKS).map(async ([link, { service, vouches }]) => {
      const found = await sourceOf(service).linked(link);
      if (!found) return [];
      const fixed = { kind: "linked", on: "issue", position: 0, byLegion: false, edited: false } as const;
      const post: Post = { ...found, ...fixed, id: found.key, title: asSeen({ ...found, body: "" }).title, service };
      return [{ post, vouches }];
    }),
  );
  const isWriters = await writersOf(
    read.flat().map(({ post }) => post),
    sourceOf,
  );
  const posts = read
    .flat()
    .flatMap(({ post, vouches }) => (isWriters(post) || admits(post, vouches, memory.pins) ? post : []));
  const [unread, surplus] = [read.length - posts.length, links.size - read.length];
  const leftOut = [
    unread > 0 &&
      `${count(unread, "linked issue")}: missing, not open to this repository's readers, or changed since by someone without write access.`,
    surplus > 0 && `${count(surplus, "linked issue")} past the limit of ${MOST_LINKS}.`,
  ];
  return { posts, isWriters, leftOut: leftOut.filter((line) => line !== false) };
}

function toRemark(post: Post, text: string, write_access: boolean): Remark {
  const { id, kind, on, url, title, thread, path, line } = post;
  const cut = text.length > POST_CHARACTERS ? `\n\n[Cut at ${POST_CHARACTERS} characters.]` : "";
  return {
    ...{ id, kind, on, author: post.author?.name ?? "unknown", write_access, by_legion: post.byLegion || undefined },
    ...{ at: new Date(post.createdAt).toISOString(), url, title, thread, path, line },
    body: clip(text, POST_CHARACTERS) + cut,
  };
}
