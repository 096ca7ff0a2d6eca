// The frame round every screen: the state, the alarms, the menu and who is logged in.
import { address, get, go, logIn, post, repeat, send } from "./api.js";
import { banner, button, h, icon, link, put, update } from "./dom.js";
import { aim } from "./screens/aim.js";
import { audit } from "./screens/audit.js";
import { can } from "./screens/can.js";
import { check } from "./screens/check.js";
import { history } from "./screens/history.js";
import { limit } from "./screens/limit.js";
import { live } from "./screens/live.js";
import { lot } from "./screens/lot.js";
import { recipes } from "./screens/recipes.js";
import { regions } from "./screens/regions.js";
import { review } from "./screens/review.js";
import { teach } from "./screens/teach.js";
import { trends } from "./screens/trends.js";
import { clock } from "./words.js";

const MENU = { live, trends, history, limit, regions, aim, teach, recipes, check, audit };
const SCREENS = new Map(Object.entries({ ...MENU, can, lot, review }));
const UNDER = { can: "history", lot: "history" };
const POLL_MS = 500;
const SILENCE_MS = 3000;
const STATES = {
  running: ["pass", "Inspecting"],
  waiting: ["wait", "Waiting"],
  fault: ["stop", "Fault"],
  not_ready: ["stop", "Not ready"],
  stopping: ["wait", "Stopping"],
  stopped: ["wait", "Stopped"],
};
const ALARMS = {
  consecutive_rejects: "Consecutive rejects",
  overheating: "Overheating",
  low_voltage: "Low voltage",
  disk: "Disk",
  drift_light: "Light has changed",
  drift_lens: "Dirty lens",
  drift_camera: "Camera has moved",
  drift_score: "Scores are shifting",
};

const $ = (selector) => document.querySelector(selector);
let latest = null; // what the station last said
let heard = { tick: performance.now(), seconds: null };
let screen = { name: "", followers: [], ended: new AbortController() };

async function route() {
  const [wanted, search] = location.hash.slice(1).split("?");
  const name = SCREENS.has(wanted) ? wanted : "live";
  screen.ended.abort();
  const own = (screen = { name, followers: [], ended: new AbortController() });
  const entry = (key) => h("a", { href: `#${key}`, "aria-current": key === (UNDER[name] ?? name) && "page" }, icon(key), key[0].toUpperCase() + key.slice(1));
  put($("nav"), Object.keys(MENU).map(entry));
  const context = {
    params: Object.fromEntries(new URLSearchParams(search)),
    signal: own.ended.signal,
    follow(follower) {
      own.followers.push(follower);
      if (latest) follower(latest);
    },
  };
  $("main").inert = true;
  const content = await SCREENS.get(name)(context).catch((error) =>
    banner("warn", "This screen cannot be shown.", error.message, button("Try again", route)),
  );
  if (own !== screen) return;
  Object.assign(put($("main"), content), { inert: false }).dataset.screen = name;
  $("#body").scrollTop = 0;
  draw();
}

function banners({ heartbeat, challenge, job }) {
  const titled = (title, view) => (view ? `${title} (${view}).` : `${title}.`);
  const remedies = {
    challenge: () => button("Acknowledge", () => post("acknowledge")),
    recipe: () => screen.name !== "recipes" && link("#recipes", "Recipes"),
  };
  const accept = () => button("Accept as normal", () => post("drift"));
  return [
    Object.entries(heartbeat.holds).map(([kind, why]) => banner("stop", "Every can is rejected.", why, remedies[kind]?.())),
    heartbeat.faults.map(({ view, detail }) => banner("stop", titled("Fault", view), detail)),
    heartbeat.alarms.map(({ kind, view, detail }) =>
      banner("warn", titled(ALARMS[kind] ?? kind, view), detail, kind.startsWith("drift") && accept()),
    ),
    challenge && screen.name !== "check" && banner("info", "Challenge check.", "These cans are not counted.", link("#check", "Show")),
    job && screen.name !== "review" && banner("info", `${job}.`, "Nothing has changed yet.", link(address("review"), "Review")),
  ];
}

function draw() {
  const silent = performance.now() - heard.tick > SILENCE_MS;
  document.body.classList.toggle("silent", silent);
  if (!silent && !latest) return;
  const [kind, words] = silent ? ["stop", "No signal"] : (STATES[latest.heartbeat.state] ?? ["wait", "Unknown"]);
  $("#state").className = kind;
  update($("#state"), words, () => [icon(kind), words]);
  if (silent) {
    const since = heard.seconds ? `Last heard at ${clock(heard.seconds)}. What is shown is old.` : "";
    update($("#alarms"), "silent", () => banner("stop", "The station is silent.", `${since} Do not rely on its inspection.`));
    return;
  }
  const { heartbeat, challenge, job, user } = latest;
  const { station, recipe, recipe_number, switching, holds, faults, alarms } = heartbeat;
  const facts = { Station: station, Recipe: switching ? "Switching…" : recipe_number ? `${recipe_number} · ${recipe}` : "None", Lot: heartbeat.lot || "–" };
  document.title = `${station}: ${words}`;
  update($("#facts"), facts, () => Object.entries(facts).map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))));
  update($("#user"), user, () => (user ? [h("small", {}, `${user.name} · ${user.role}`), "Log out"] : "Log in"));
  update($("#alarms"), [holds, faults, alarms, !challenge, job, screen.name], () => banners(latest));
}

async function poll() {
  const said = await get(screen.name === "live" ? "live?cans" : "live", SILENCE_MS).catch(() => null);
  if (!said) return;
  [latest, heard] = [said, { tick: performance.now(), seconds: Date.now() / 1000 }];
  draw();
  for (const follower of screen.followers) follower(said);
}

$("#user").onclick = async () => {
  await (latest?.user ? send("logout") : logIn());
  if (screen.name === "audit") go("audit");
};
addEventListener("hashchange", route);
setInterval(draw, POLL_MS);
repeat(null, POLL_MS, () => poll().catch(reportError));
route();
