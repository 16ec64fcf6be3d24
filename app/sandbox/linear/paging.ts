import { invalidArgument } from "./errors.ts";
import type { Context, Optional } from "./feature.ts";
import { matches } from "./filters.ts";
import type { Entity } from "./store.ts";

export const DEFAULT_PAGE = 50;
const LARGEST_PAGE = 250;

export const PAGING_SDL = `
  enum PaginationOrderBy { createdAt updatedAt }
  type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }
`;

export const PAGE_ARGS =
  "first: Int after: String last: Int before: String includeArchived: Boolean orderBy: PaginationOrderBy";

export function connectionSdl(type: string): string {
  return `type ${type}Edge { node: ${type}! cursor: String! }
    type ${type}Connection { nodes: [${type}!]! edges: [${type}Edge!]! pageInfo: PageInfo! }`;
}

type PageArgs = Optional<{
  first: number;
  after: string;
  last: number;
  before: string;
  includeArchived: boolean;
  orderBy: "createdAt" | "updatedAt";
  filter: unknown;
}>;

/** A resolver that filters and pages the records, newest first. */
export function connection<Source>(select: (source: Source, context: Context) => Entity[]) {
  return (source: Source, args: PageArgs, context: Context) => {
    const size = args.first ?? args.last ?? DEFAULT_PAGE;
    if (size < 1 || size > LARGEST_PAGE) throw invalidArgument(`A page holds from 1 to ${LARGEST_PAGE} items`);
    const order = args.orderBy ?? "createdAt";
    const all = select(source, context).toSorted((a, b) => Date.parse(b[order]) - Date.parse(a[order]));
    const indexOf = (cursor: string) => {
      const index = all.findIndex(({ id }) => id === cursor);
      if (index < 0) throw invalidArgument("The pagination cursor is not valid");
      return index;
    };
    const range = all
      .slice(args.after ? indexOf(args.after) + 1 : 0, args.before ? indexOf(args.before) : undefined)
      .filter((record) => args.includeArchived || !record.archivedAt)
      .filter((record) => matches(record, args.filter, context.store.clock.now()));
    const backwards = Boolean(args.last && !args.first);
    const nodes = backwards ? range.slice(-size) : range.slice(0, size);
    const more = range.length > size;
    return {
      nodes,
      edges: nodes.map((node) => ({ node, cursor: node.id })),
      pageInfo: {
        hasNextPage: backwards ? Boolean(args.before) : more,
        hasPreviousPage: backwards ? more : Boolean(args.after),
        startCursor: nodes[0]?.id,
        endCursor: nodes.at(-1)?.id,
      },
    };
  };
}
