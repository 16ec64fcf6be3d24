import type { Route } from "../router.ts";
import { accountRoutes } from "./accounts.ts";
import { actionsRoutes } from "./actions.ts";
import { checkRoutes } from "./checks.ts";
import { commentRoutes } from "./comments.ts";
import { commitRoutes } from "./commits.ts";
import { contentRoutes } from "./contents.ts";
import { gitDataRoutes } from "./git-data.ts";
import { graphqlRoutes } from "./graphql.ts";
import { hookRoutes } from "./hooks.ts";
import { issueRoutes } from "./issues.ts";
import { labelRoutes } from "./labels.ts";
import { oauthRoutes } from "./oauth.ts";
import { pullRoutes } from "./pulls.ts";
import { registrationRoutes } from "./registration.ts";
import { relationRoutes } from "./relations.ts";
import { repositoryRoutes } from "./repositories.ts";
import { reviewRoutes } from "./reviews.ts";
import { statusRoutes } from "./statuses.ts";
import { teamRoutes } from "./teams.ts";

export const ROUTES: Route[] = [
  ...accountRoutes,
  ...actionsRoutes,
  ...checkRoutes,
  ...commentRoutes,
  ...commitRoutes,
  ...contentRoutes,
  ...gitDataRoutes,
  ...graphqlRoutes,
  ...hookRoutes,
  ...issueRoutes,
  ...registrationRoutes,
  ...labelRoutes,
  ...oauthRoutes,
  ...pullRoutes,
  ...relationRoutes,
  ...repositoryRoutes,
  ...reviewRoutes,
  ...statusRoutes,
  ...teamRoutes,
];
