import { buildSchema, defaultFieldResolver, type GraphQLFieldResolver } from "graphql";
import { agents } from "./agents.ts";
import { attachments } from "./attachments.ts";
import { comments } from "./comments.ts";
import type { Context } from "./feature.ts";
import { FILTER_SDL } from "./filters.ts";
import { issues } from "./issues.ts";
import { labels } from "./labels.ts";
import { organization } from "./organization.ts";
import { PAGING_SDL } from "./paging.ts";
import { relations } from "./relations.ts";

const FEATURES = [organization, labels, issues, comments, attachments, relations, agents];

/** A subset of Linear's schema: a query that is valid here is valid there. */
export const schema = buildSchema(
  ["scalar DateTime type Query type Mutation", FILTER_SDL, PAGING_SDL, ...FEATURES.map(({ sdl }) => sdl)].join("\n"),
);

const RESOLVERS = new Map(
  FEATURES.flatMap(({ resolvers }) => Object.entries(resolvers)).flatMap(([type, fields]) =>
    Object.entries(fields).map(([field, resolve]) => [`${type}.${field}`, resolve]),
  ),
);

export const fieldResolver: GraphQLFieldResolver<unknown, Context> = (source, args, context, info) => {
  const resolve = RESOLVERS.get(`${info.parentType.name}.${info.fieldName}`) ?? defaultFieldResolver;
  return Reflect.apply(resolve, undefined, [source, args, context, info]);
};
