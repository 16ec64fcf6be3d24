/** Every token is a leaf. A keyword's or an operator's `type` is its text. */
export interface Node {
  /** ESTree's name for a script, and tree-sitter's for any other language. */
  type: string;
  /** What it is to its parent, such as `left` or `body`. */
  field?: string;
  text: string;
  /** Offsets into the file's string. */
  from: number;
  to: number;
  children: Node[];
}

export interface Parsed {
  root: Node;
  /** Comments are here, and not in the tree. */
  comments: Node[];
  /** The offset of the first syntax error. The tree may then lack any part of the file. */
  errorAt?: number;
}

/** Whoever walks a tree recurses, so a deeper one counts as one that does not parse. */
export const DEEPEST = 1000;

export class TooDeep extends Error {}

export function descendants(node: Node, found: Node[] = []): Node[] {
  found.push(node);
  for (const inner of node.children) descendants(inner, found);
  return found;
}

export const child = (node: Node | undefined, type: string) => node?.children.find((inner) => inner.type === type);

export const field = (node: Node | undefined, name: string) => node?.children.find((inner) => inner.field === name);
