// Drawing the regions in which no defect is looked for.
import { address, get, review } from "../api.js";
import { button, card, h, note, put, row, tabs } from "../dom.js";
import { drawable, picture } from "../picture.js";

export async function regions({ params }) {
  const { revision, views } = await get("recipe");
  const view = params.view in views ? params.view : Object.keys(views)[0];
  const { frame, rules } = views[view];
  const shown = picture(`api/recipe/${encodeURIComponent(view)}.jpg`, frame, `The ${view} of a good can`);
  const zones = rules.zones.map(({ box, limit }) => ({ box, kind: "zone", text: `limit ${limit}` }));
  const list = h("div.stack");
  let ignore;
  const next = button("Review change", () => review("try/rules", { view, revision, ignore }), "primary");

  function set(all) {
    ignore = all;
    shown.show([...zones, ...ignore.map((box, index) => ({ box, kind: "ignored", text: index + 1 }))]);
    const entry = ([x, y, width, height], index) =>
      h("div.entry", {}, h("b", {}, index + 1), h("span", {}, `${width} × ${height} px at ${x}, ${y}`), button("Remove", () => set(ignore.filter((_, other) => other !== index))));
    put(list, ignore.length ? ignore.map(entry) : note("The whole can is inspected."));
    next.disabled = JSON.stringify(ignore) === JSON.stringify(rules.ignore);
  }

  set(rules.ignore);
  drawable(shown, frame, (box) => set([...ignore, box]));
  return [
    row(tabs(Object.keys(views).map((name) => [name, name]), view, (name) => address("regions", { view: name }))),
    h(
      "div.halves",
      {},
      card(null, h("div.stage.large", {}, shown)),
      card("Regions to ignore", note("Drag across the picture to add one. No defect is looked for in it, or in the patches that touch it. It moves with the can."), list, row(next)),
    ),
  ];
}
