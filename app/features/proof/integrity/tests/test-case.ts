import type { Assertion } from "./assertions.ts";

export interface TestCase {
  path: string;
  line: number;
  /** With its classes or suites. */
  name: string;
  title: string;
  /** A function that tests call, and that no runner collects. */
  helper: boolean;
  body: string;
  literals: string[];
  assertions: Assertion[];
  /** What keeps it, or its neighbours, from counting: skips, expected failures and `.only`. */
  marks: Mark[];
  /** The rows that it is run with, where they are written out. */
  rows?: string[];
}

export interface Mark {
  text: string;
  conditional: boolean;
}
