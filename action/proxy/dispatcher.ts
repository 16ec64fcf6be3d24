import { Agent, type Dispatcher, EnvHttpProxyAgent } from "undici";

const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])([:/]|$)/;

/** Goes through the runner's HTTP proxy, except to loopback, which that cannot reach. */
export function dispatcherFor(baseUrl = "", options: Agent.Options = {}): Dispatcher {
  return LOOPBACK.test(baseUrl) ? new Agent(options) : new EnvHttpProxyAgent(options);
}
