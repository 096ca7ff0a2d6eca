// The challenge check: known bad cans, then known good ones.
import { get, post, repeat } from "../api.js";
import { badge, button, card, field, form, h, icon, note, row, table, update } from "../dom.js";
import { REASONS, when } from "../words.js";

const POLL_MS = 1000;

export function checkTable(checks) {
  const outcome = ({ passed, detail: { cans = [], bad, good } }) => {
    if (passed) return badge("pass", "Passed");
    return cans.some((can) => !can.right) || cans.length >= bad + good ? badge("reject", "Failed") : badge("wait", "Cancelled");
  };
  const right = ({ detail }, known) => `${(detail.cans ?? []).filter((can) => can.known === known && can.right).length} of ${detail[known]}`;
  const rows = checks.map((each) => [when(each), each.by, each.recipe, outcome(each), right(each, "bad"), right(each, "good"), each.acknowledged_by ?? ""]);
  return table(["Time", "By", "Recipe", "Outcome", "Bad caught", "Good passed", "Acknowledged"], rows, "No check has been run.");
}

function underWay({ bad, good, cans }) {
  const slot = (_, index) => {
    const can = cans[index];
    const kind = can ? (can.right ? "pass" : "reject") : "wait";
    return h(`div.slot.${kind}`, {}, icon(kind), h("b", {}, index < bad ? "Bad can" : "Good can"), can ? (REASONS[can.reason] ?? "Passed") : "To come");
  };
  return [
    h("p.stage-name", {}, cans.length < bad ? `Run known bad can ${cans.length + 1} of ${bad}` : `Run known good can ${cans.length - bad + 1} of ${good}`),
    row(Array.from({ length: bad + good }, slot)),
    row(button("Cancel check", () => post("challenge/cancel"))),
  ];
}

function toStart() {
  const number = (label, name) => field(label, h("input", { name, type: "number", min: 1, max: 20, value: 3, required: true }));
  return [
    note("Stop the feed and press Start. Run the bad cans first, then the good ones, and collect them all after the gate. They are kept out of the production counts. If a bad can passes, every can is rejected until someone acknowledges it."),
    form(h("div.fields", {}, number("Known bad cans", "bad"), number("Known good cans", "good")), "Start check", ({ bad, good }) => post("challenge", { bad: Number(bad), good: Number(good) })),
  ];
}

export async function check({ follow, signal }) {
  const [now, past] = [h("div.stack"), h("div")];
  follow(({ challenge }) => update(now, challenge, () => (challenge ? underWay(challenge) : toStart())));
  const show = (checks) => update(past, checks, () => checkTable(checks));
  show(await get("challenges"));
  repeat(signal, POLL_MS, () => get("challenges").then(show, () => {}));
  return [card("Challenge check", now), card("Earlier checks", past)];
}
