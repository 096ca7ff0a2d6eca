// The histogram of scores, and what another limit would have done.
import { address, get, review } from "../api.js";
import { columns } from "../charts.js";
import { button, card, figure, h, link, note, put, row, tabs } from "../dom.js";
import { count, rate, score, share } from "../words.js";

export async function limit({ params }) {
  const { revision, views } = await get("limits");
  const view = params.view in views ? params.view : Object.keys(views)[0];
  const { counts, edges, steps, rate: inForce } = views[view];
  const now = steps.findIndex((step) => step.rate === inForce);
  const [chart, outcome, examples] = [h("div.tall"), h("div.figures"), h("div.row")];
  const slider = h("input", { type: "range", min: 0, max: steps.length - 1, value: now, "aria-label": "Limit", oninput: show });
  const move = (by) => () => {
    slider.valueAsNumber += by;
    show();
  };
  const next = button("Review change", () => review("try/rules", { view, revision, false_reject_rate: steps[slider.value].rate }), "primary");
  const line = (kind, text, at) => h(`div.line.${kind}`, { style: { left: `${(100 * at) / edges.at(-1)}%` } }, h("b", {}, text));

  function show() {
    const step = steps[slider.value];
    const moved = step !== steps[now];
    const bars = counts.map((cans, bin) => ({
      value: Math.log1p(cans),
      title: `${score(edges[bin])} to ${score(edges[bin + 1])}: ${cans} cans`,
      label: bin % 8 === 0 ? score(edges[bin]) : null,
      kind: (edges[bin] + edges[bin + 1]) / 2 > step.limit ? "over" : "plain",
    }));
    put(chart, columns(bars, `${count(Math.max(...counts))} cans, on a log scale`, line("now", "Limit now", 1), moved && line("then", `New: ${score(step.limit)}`, step.limit)));
    put(
      outcome,
      h("div.pair", {}, figure("Rejected now", count(steps[now].rejected), `${share(steps[now].rejected, step.cans)} of ${count(step.cans)} cans`), figure("Would be rejected", count(step.rejected), share(step.rejected, step.cans))),
      h("div.pair", {}, figure(step.limit > 1 ? "Would now pass" : "More rejects", count(Math.abs(step.change)), "of those cans"), figure("False rejects", rate(step.rate), step.proven ? "proved" : "estimated")),
    );
    put(examples, step.examples.length > 0 && note("Cans that would change:"), step.examples.map((id, index) => link(address("can", { id }), index + 1)));
    next.disabled = !moved;
  }

  show();
  return [
    row(tabs(Object.keys(views).map((name) => [name, name]), view, (name) => address("limit", { view: name })), note(`Scores of the latest ${count(steps[0].cans)} cans since the recipe last changed`)),
    card(null, chart, h("div.slider", {}, button("Stricter", move(-1)), slider, button("Looser", move(1)))),
    outcome,
    row(next, examples),
  ];
}
