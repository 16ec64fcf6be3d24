import type { z } from "zod";
import { PRIVATE_SOURCE } from "../../features/onboarding/source.ts";
import { html } from "../html.ts";
import { BACK, type Field, type Filled, fields, form, render } from "./frame.ts";
import type { Doubt } from "./reach.ts";
import { type Env, withoutEmpty } from "./saved.ts";

// The form for Legion's address and source, before there is an App and after.

export const PRIVATE_APP =
  "A private App lets only its owner, or its organisation's members, sign in to the dashboard. Outside collaborators cannot.";

const SOURCE_FIELD: Field = {
  name: "source",
  label: "Legion's source",
  hint: html`The copy of Legion that your workflows will call, as <code>owner/name@ref</code>. ${PRIVATE_SOURCE}`,
};

const FIRST: Field[] = [
  SOURCE_FIELD,
  {
    name: "organization",
    label: "Organisation",
    hint: "The one that owns your repositories. Leave it empty for your own account.",
  },
  { name: "webUrl", label: "GitHub", hint: "For GitHub Enterprise Server, its own address." },
];

const LATER: Field[] = [
  SOURCE_FIELD,
  {
    name: "operators",
    label: "Operators",
    hint: "The GitHub logins of those who may pause or stop all of Legion on the dashboard, with commas between.",
  },
];

interface AddressForm extends Filled {
  token: string;
  /** Where this server listens. */
  local: string;
  hasApp: boolean;
  mayOverrule?: boolean;
}

export function askAddress({ token, local, hasApp, mayOverrule, ...filled }: AddressForm): Promise<Response> {
  const hint = html`An HTTPS address that forwards to <code>${local}</code>.`;
  const [address, ...others] = fields(
    [{ name: "publicUrl", label: "Public address", hint }, ...(hasApp ? LATER : FIRST)],
    filled,
  );
  const body = form({ action: "/setup/address", token }, [
    address,
    html`<details class="prose"><summary>I have no such address yet</summary><ul>
      <li>On a server, put a proxy in front: <code>caddy reverse-proxy --from YOUR-HOST --to ${local}</code></li>
      <li>On a laptop, open a tunnel: <code>cloudflared tunnel --url ${local}</code>. The address goes into the App and each repository's workflow, so for lasting use take one that stays.</li>
      <li>A webhook relay such as smee.io is not enough, because runners need Legion's answers.</li></ul></details>`,
    others,
    html`<div class="row"><button class="primary">${hasApp ? "Test the address and save" : "Test the address and go on"}</button>
      ${mayOverrule && html`<button name="overrule" value="yes">Go on all the same</button>`}${hasApp && BACK}</div>`,
  ]);
  const lead = hasApp
    ? "With a new address, Legion moves the App's webhook and updates each set-up pull request that is still open."
    : "GitHub sends its webhooks to Legion, and your Actions runners fetch their work from it. Both need an address that leads here.";
  const page = { title: "Where will GitHub find Legion?", lead, body, step: hasApp ? undefined : ("Address" as const) };
  return render(page, filled.errors ? 422 : 200);
}

type Taken<T> = { answers: T; reached: boolean } | Pick<AddressForm, "values" | "errors" | "mayOverrule">;

/** The answers, or else what the form is to show again. */
export async function readAddress<Schema extends z.ZodObject>(
  schema: Schema,
  given: { form: Env; fixed: Env; doubt(answers: z.infer<Schema>): Promise<Doubt | undefined> },
): Promise<Taken<z.infer<Schema>>> {
  const { form: values, fixed } = given;
  const blank = Object.fromEntries(Object.keys(schema.shape).map((name) => [name, ""]));
  const parsed = schema.safeParse({ ...blank, ...withoutEmpty(values), ...fixed });
  if (!parsed.success)
    return { values, errors: Object.fromEntries(parsed.error.issues.map(({ path, message }) => [path[0], message])) };
  const doubt = await given.doubt(parsed.data);
  if (doubt && (doubt.certain || !values.overrule))
    return { values, errors: { publicUrl: doubt.message }, mayOverrule: !doubt.certain };
  return { answers: parsed.data, reached: !doubt };
}
