// Talks to the station.
import { ask, field, h, note } from "./dom.js";

export const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));

export async function request(path, options = {}, patienceMs = 60000) {
  let response;
  try {
    response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(patienceMs) });
  } catch {
    throw new Error("The station does not answer.");
  }
  if (response.ok) return response;
  const said = await response.json().catch(() => ({}));
  throw Object.assign(new Error(said.error ?? response.statusText), { status: response.status });
}

export const get = async (path, patienceMs) => (await request(path, {}, patienceMs)).json();

export async function send(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, options)).json();
}

export const logIn = (why) =>
  ask(
    "Log in",
    [
      why && note(why),
      field("Name", h("input", { name: "name", required: true, maxlength: 64, autocomplete: "off", autocapitalize: "none" })),
      field("Password", h("input", { name: "password", type: "password", required: true, maxlength: 128, autocomplete: "off" })),
    ],
    "Log in",
    (values) => send("login", values),
  );

/** Make a change. If that takes a login, or a higher role, ask for it and try again. */
export async function post(path, body) {
  for (;;) {
    try {
      return await send(path, body);
    } catch (error) {
      if (![401, 403].includes(error.status) || !(await logIn(error.message))) throw error;
    }
  }
}

/** Begin to try a change, and go to its review. */
export async function review(path, body) {
  await post(path, body);
  go("review");
}

export const address = (screen, values = {}) => `#${screen}?${query(values)}`.replace(/\?$/, "");

/** Show a screen, afresh if it is the one on show. */
export function go(screen, values) {
  history.pushState(null, "", address(screen, values));
  dispatchEvent(new Event("hashchange"));
}

/** Repeat `work` until it returns false or the signal is aborted. */
export async function repeat(signal, pauseMs, work) {
  while (!signal?.aborted && (await work()) !== false) await new Promise((wake) => setTimeout(wake, pauseMs));
}
