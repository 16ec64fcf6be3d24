export { commitMessage, squashMessage } from "./commit-message.ts";
export { pullBody, TEMPLATE_PATHS } from "./pull-body.ts";
export { pullTitle } from "./pull-title.ts";
