// What the line is doing, to be read from two metres.
import { get, go, query, repeat } from "../api.js";
import { button, figure, h, icon, link, note, put, update } from "../dom.js";
import { defectBoxes, picture } from "../picture.js";
import { clock, count, found, score, share } from "../words.js";

const SHIFT_MS = 5000;

function panel(title, empty) {
  const node = h("section.card.can", { "aria-label": title }, h("h2", {}, title), note(empty));
  let wanted;
  node.show = async (can) => {
    const key = can && `${can.run_id} ${can.seq}`;
    if (!can || key === wanted || node.loading) return;
    const views = can.views.map(({ name, size, finding }) =>
      h(
        "figure",
        {},
        size ? picture(`api/live/${can.seq}/${encodeURIComponent(name)}.jpg?${query({ run: can.run_id })}`, size, `The ${name} view`, defectBoxes(finding)) : note("No picture"),
        h("figcaption", {}, h("b", {}, name), ` ${finding.detail ?? score(finding.score)}`),
      ),
    );
    // The verdict and its pictures change together, or one could be read with the other's.
    node.loading = true;
    await Promise.allSettled(views.flatMap((view) => [...view.querySelectorAll("img")].map((image) => image.decode())));
    [wanted, node.loading] = [key, false];
    const { run_id, seq, can_id } = can;
    const open = async () => go("can", { id: (await get(`find?${query({ run_id, seq, can_id })}`)).id });
    const kind = can.reason ? "reject" : "pass";
    if (node.matches(":active")) return void (wanted = null);
    put(
      node,
      h("h2", {}, title, h("span", {}, `${can.challenge ? "Challenge · " : ""}No. ${seq} · ${clock(can.at_s)}`)),
      h(`div.verdict.${kind}`, {}, icon(kind), h("strong", {}, kind), h("span", {}, found(can)), button("Open", open)),
      h("div.views", {}, views),
    );
  };
  return node;
}

export async function live({ follow, signal }) {
  const [running, shift, strip, remarks] = [h("div.pair"), h("div.pair"), h("div.strip"), h("div.remarks")];
  const [latest, reject] = [panel("Latest can", "No can has come yet."), panel("Latest reject", "No can has been rejected yet.")];
  let checked = true;
  follow(({ figures, heartbeat, clock_synced, drift_learning, ...cans }) => {
    put(running, figure("Cans a minute", count(figures.cans_per_minute), "in the last minute"), figure("Reject rate", figures.reject_rate == null ? "–" : share(figures.reject_rate, 1), "of the last 500"));
    update(strip, figures.recent, () => figures.recent.map((passed) => h(passed ? "i" : "i.reject", {}, !passed && icon("reject"))));
    const said = [
      !clock_synced && "The clock is not synchronised",
      heartbeat.unproven_limits.length > 0 && "The limit is an estimate",
      drift_learning && "Drift watch is learning",
    ].filter(Boolean);
    update(remarks, [said, checked], () => [said.map((text) => h("span", {}, icon("info"), text)), !checked && link("#check", "Challenge check due")]);
    latest.show(cans.can);
    reject.show(cans.reject);
  });
  repeat(signal, SHIFT_MS, async () => {
    const said = await get("shift").catch(() => null);
    const totals = said?.totals;
    checked = said?.checked ?? true;
    put(shift, figure("Cans", totals ? count(totals.cans) : "–", "this shift"), figure("Rejects", totals ? count(totals.rejected) : "–", "this shift"));
  });
  return [h("div.figures", {}, running, shift), strip, h("div.halves.grow", {}, latest, reject), remarks];
}
