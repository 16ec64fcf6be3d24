/** A person with a browser's cookie jar, who follows redirects. */
export function visitor({ sandbox: { appUrl } }) {
  const jar = new Map();
  const setCookies = [];

  async function once(path, { headers, ...options } = {}) {
    const url = new URL(path, appUrl);
    const cookie = url.origin === appUrl ? [...jar].map((pair) => pair.join("=")).join("; ") : "";
    const response = await fetch(url, { ...options, redirect: "manual", headers: { cookie, ...headers } });
    for (const line of response.headers.getSetCookie()) {
      setCookies.push(line);
      const [name, value] = line.split(";")[0].split("=");
      if (value) jar.set(name, value);
      else jar.delete(name);
    }
    return response;
  }

  async function open(path, options) {
    const response = await once(path, options);
    const text = await response.text();
    const { status, headers, url } = response;
    return headers.has("location") ? open(headers.get("location")) : { status, headers, url, text };
  }

  const token = async () => /name="token" value="(.+?)"/.exec((await open("/controls")).text)?.[1] ?? "";

  return {
    jar,
    setCookies,
    once,
    open,
    token,
    signIn: (login) => open(`/auth/sign-in?login=${login}`),
    async submit(path, fields, headers = { origin: appUrl }) {
      return open(path, { method: "POST", headers, body: new URLSearchParams({ token: await token(), ...fields }) });
    },
    /** Each call of the result gives the next version, or undefined once the stream has ended. */
    async listen() {
      const events = (await once("/live")).body.pipeThrough(new TextDecoderStream()).getReader();
      return async () => (await events.read()).value?.replace("data: ", "").trim();
    },
  };
}

export async function signedIn(world, login) {
  const person = visitor(world);
  await person.signIn(login);
  return person;
}
