export type Service = "github" | "linear";

export interface Person {
  /** A GitHub login, or a Linear user's id. */
  id: string;
  /** What to call them in a report. */
  name: string;
  email?: string;
  bot: boolean;
}

export interface Issue {
  /** What people call it: `#12` or `ENG-123`. */
  key: string;
  title: string;
  /** As stored, hidden text included. */
  body: string;
  url: string;
  open: boolean;
  /** In lower case. */
  labels: string[];
  /** An open issue blocks it. */
  blocked?: boolean;
}

export interface Comment {
  id: string;
  /** Grows with time across all of one service's threads: GitHub's comment id, or Linear's creation time. */
  position: number;
  createdAt: number;
  body: string;
  url: string;
  author: Person | undefined;
  byLegion: boolean;
  edited: boolean;
}

export interface LabelEvent {
  /** Grows with time among one issue's label events. */
  position: number;
  /** In lower case. */
  label: string;
  by: Person | undefined;
}

export interface Blocker {
  key: string;
  url: string;
}

/** An issue as the tracker stored it, which may differ from the text that was sent. */
export interface Written extends Pick<Issue, "key" | "url" | "title" | "body"> {
  /** A GitHub issue's number, or a Linear ticket's id. */
  ref: string;
}

/** One issue's place among others. Every write but `createChild` is safe to repeat. */
export interface Relations {
  createChild(key: string, text: { title: string; body: string }): Promise<Written>;
  /** The child that `createChild` made with this key, if it did. */
  findChild(key: string): Promise<Written | undefined>;
  rewrite(text: { title: string; body: string }): Promise<Written>;
  /** The open issues that block this one. */
  blockers(): Promise<Blocker[]>;
  /** By `ref`. */
  setBlockers(change: { add: string[]; remove: string[] }): Promise<void>;
  /** Closes it as not planned. */
  drop(): Promise<void>;
}

export type Stage = "started" | "review" | "done" | "stopped";

/** A place where people and Legion write: an issue, a ticket or a pull request. */
export interface Thread {
  readonly service: Service;
  /** The longest comment that Legion sends here, in characters. */
  readonly maxLength: number;
  /** All of them, oldest first. */
  comments(): Promise<Comment[]>;
  /** Posts the body with an invisible mark of `key`. */
  post(key: string, body: string): Promise<Comment>;
  /** Legion's own comments that carry this key, oldest first. */
  find(key: string): Promise<Comment[]>;
  /** Returns false when someone has deleted the comment. */
  edit(id: string, key: string, body: string): Promise<boolean>;
  remove(id: string): Promise<void>;
  /** Safe to repeat. */
  react(id: string, reaction: "accepted" | "confused"): Promise<void>;
}

/** One issue in GitHub, or one ticket in Linear. Every write but `post` is safe to repeat. */
export interface Tracker extends Thread {
  readonly relations?: Relations;
  /** Undefined once it is deleted. */
  read(): Promise<Issue | undefined>;
  /** Each time a label was added, oldest first. */
  labelEvents(): Promise<LabelEvent[]>;
  setLabels(change: { add: string[]; remove: string[] }): Promise<void>;
  /** `done` closes the issue. The other stages matter only where issues have a status. */
  moveTo(stage: Stage): Promise<void>;
  linkPull(pull: { url: string; title: string }): Promise<void>;
}
