import { invalidArgument } from "./errors.ts";
import { type Context, type Feature, PAYLOAD_FIELDS, payload } from "./feature.ts";
import { issueById } from "./issues.ts";
import { connection, connectionSdl, PAGE_ARGS } from "./paging.ts";
import type { Issue } from "./store.ts";

interface AttachmentInput {
  issueId: string;
  url: string;
  title: string;
  subtitle?: string | null;
}

/** An issue has one attachment for each URL: creating it again updates it. */
function create(_: unknown, { input }: { input: AttachmentInput }, { store }: Context) {
  const { url, title, subtitle } = input;
  if (!URL.canParse(url)) throw invalidArgument("url must be a URL");
  const issue = issueById(store, input.issueId);
  const entity = issue.attachments.find((attachment) => attachment.url === url) ?? store.newEntity("Attachment");
  const attachment = { ...entity, updatedAt: store.timestamp(), url, title, subtitle, issue };
  issue.attachments = [...issue.attachments.filter((other) => other.url !== url), attachment];
  return payload(store, { attachment });
}

export const attachments: Feature = {
  sdl: `
    type Attachment { id: ID! url: String! title: String! subtitle: String createdAt: DateTime! issue: Issue! }
    ${connectionSdl("Attachment")}
    input AttachmentCreateInput { issueId: String! url: String! title: String! subtitle: String }
    type AttachmentPayload { ${PAYLOAD_FIELDS} attachment: Attachment! }
    extend type Issue { attachments(${PAGE_ARGS}): AttachmentConnection! }
    extend type Mutation { attachmentCreate(input: AttachmentCreateInput!): AttachmentPayload! }`,
  resolvers: {
    Issue: { attachments: connection((issue: Issue) => issue.attachments) },
    Mutation: { attachmentCreate: create },
  },
};
