import { randomBytes, randomUUID } from "node:crypto";
import { z } from "zod";
import type { Clock } from "../../clock.ts";
import { inputError, invalidArgument } from "./errors.ts";
import { OAuthApp } from "./oauth.ts";

// Records use the schema's field names and point at each other, so most fields and filters need no resolver.
export interface Entity {
  id: string;
  createdAt: string;
  updatedAt: string;
  archivedAt?: string;
}

export interface User extends Entity {
  name: string;
  displayName: string;
  email: string;
  active: boolean;
  admin: boolean;
  guest: boolean;
  app: boolean;
}

export interface Team extends Entity {
  key: string;
  name: string;
}

export interface State extends Entity {
  name: string;
  type: string;
  position: number;
  team: Team;
}

export interface Label extends Entity {
  name: string;
  color: string;
  isGroup: boolean;
  team: Team | undefined;
  parent: Label | undefined;
}

export interface Change extends Entity {
  actor: User | undefined;
  botActor: { type: string } | undefined;
  addedLabels: Label[] | undefined;
  removedLabels: Label[] | undefined;
  fromState: State | undefined;
  toState: State | undefined;
  fromDelegate: User | undefined;
  toDelegate: User | undefined;
  toTitle: string | undefined;
  updatedDescription: boolean;
  descriptionUpdatedBy: User[] | undefined;
}

export interface Issue extends Entity {
  number: number;
  identifier: string;
  url: string;
  title: string;
  description: string | null;
  priority: number;
  trashed?: boolean;
  creator: User;
  team: Team;
  state: State;
  assignee: User | undefined;
  delegate: User | undefined;
  parent: Issue | undefined;
  project: Project | undefined;
  labels: Label[];
  history: Change[];
  comments: Comment[];
  attachments: Attachment[];
}

export interface Comment extends Entity {
  body: string;
  url: string;
  editedAt?: string;
  isArtificialAgentSessionRoot: boolean;
  user: User;
  issue: Issue;
  parent: Comment | undefined;
  reactions: (Entity & { emoji: string; user: User })[];
}

export interface Attachment extends Entity {
  url: string;
  title: string;
  subtitle: string | null | undefined;
  issue: Issue;
}

export interface Project extends Entity {
  name: string;
}

interface Relation extends Entity {
  type: string;
  issue: Issue;
  relatedIssue: Issue;
}

export interface Session extends Entity {
  status: string;
  appUser: User;
  creator: User | undefined;
  issue: Issue;
  comment: Comment;
  sourceComment: Comment | undefined;
  plan?: unknown;
  externalLinks: { label: string; url: string }[];
}

export interface Activity extends Entity {
  agentSession: Session;
  user: User;
  content: { type: string; body?: string };
  /** The content's type in the schema. */
  typeName: string;
  signal: string | null | undefined;
  sourceComment?: Comment;
}

const STATES = [
  ["Backlog", "backlog"],
  ["Todo", "unstarted"],
  ["In Progress", "started"],
  ["In Review", "started"],
  ["Done", "completed"],
  ["Canceled", "canceled"],
  ["Duplicate", "duplicate"],
] as const;

export class Store {
  readonly organization = { id: randomUUID(), name: "Sandbox", urlKey: "sandbox" };
  readonly accounts: { token: string; caller: string; user: User }[] = [];
  readonly teams: Team[] = [];
  readonly states: State[] = [];
  readonly labels: Label[] = [];
  readonly issues: Issue[] = [];
  readonly projects: Project[] = [];
  readonly relations: Relation[] = [];
  readonly sessions: Session[] = [];
  readonly activities: Activity[] = [];
  /** By path. */
  readonly uploads = new Map<string, Buffer>();
  /** The workspace's, for agents. */
  readonly guidance: string[] = [];
  readonly oauth: OAuthApp;
  /** The user that the OAuth application acts as. */
  readonly agent: User;
  readonly clock: Clock;
  readonly #usedIds = new Set<string>();
  #lastTime = 0;

  constructor(clock: Clock) {
    this.clock = clock;
    this.oauth = new OAuthApp(clock);
    const names = { name: "Legion", displayName: "legion", email: "legion@oauthapp.example.com" };
    this.agent = { ...this.newEntity("User"), ...names, active: true, admin: false, guest: false, app: true };
  }

  get users(): User[] {
    return [...this.accounts.map(({ user }) => user), ...(this.oauth.installed ? [this.agent] : [])];
  }

  /** Never the same twice, even while the clock stands still. */
  timestamp(): string {
    this.#lastTime = Math.max(this.#lastTime + 1, Math.floor(this.clock.now()));
    return new Date(this.#lastTime).toISOString();
  }

  /** An id stays taken after its record is deleted, which is the harder case for a client. */
  newEntity(type: string, chosenId?: string | null): Entity {
    const id = chosenId ?? randomUUID();
    if (!z.uuidv4().safeParse(id).success) throw invalidArgument("id must be a UUID in v4 format");
    if (this.#usedIds.has(id)) throw inputError(`conflict on insert of ${type}`);
    this.#usedIds.add(id);
    const now = this.timestamp();
    return { id, createdAt: now, updatedAt: now };
  }

  addUser(caller: string, name: string): { token: string; user: User } {
    const standing = { active: true, admin: false, guest: false, app: false };
    const user = { ...this.newEntity("User"), ...standing, name, displayName: caller, email: `${caller}@example.com` };
    const account = { token: `lin_api_${randomBytes(20).toString("hex")}`, caller, user };
    this.accounts.push(account);
    return account;
  }

  addTeam(key: string, name: string): Team {
    const team = { ...this.newEntity("Team"), key, name };
    this.teams.push(team);
    for (const [position, [name, type]] of STATES.entries()) {
      this.states.push({ ...this.newEntity("WorkflowState"), name, type, position, team });
    }
    return team;
  }
}
