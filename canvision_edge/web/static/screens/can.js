// One stored can, and saying what it really is.
import { get, go, post } from "../api.js";
import { badge, button, card, field, h, link, note, row, toast } from "../dom.js";
import { defectBoxes, drawable, picture } from "../picture.js";
import { found, score, verdict, when } from "../words.js";

function viewCard(can, { name, finding, label, model }, size, kinds) {
  const facts = row(verdict(finding.reason), note(`${finding.detail ?? `Score ${score(finding.score)}`} · model ${model}`));
  if (!size) return card(name, facts, note("No photo of this view is stored."));
  const path = `cans/${can.id}/${encodeURIComponent(name)}`;
  let marks = label?.marks ?? [];
  const shown = picture(`api/${path}.jpg?heat`, size, `The ${name} view`);
  const kind = h("input", { list: `kinds-${name}`, maxlength: 64, value: marks[0]?.kind ?? kinds[0] ?? "anomaly" });
  const remark = h("input", { maxlength: 500, value: label?.note });
  const setMarks = (all) => {
    marks = all;
    shown.show([...defectBoxes(finding), ...marks.map(({ box, kind }) => ({ box, text: kind, kind: "mark" }))]);
  };
  setMarks(marks);
  drawable(shown, size, (box) => setMarks([...marks, { box, kind: kind.value }]));
  const save = (good) => async () => {
    // With no box drawn, the station's own boxes are taken as right.
    const boxes = marks.length ? marks : finding.defects.map(({ box }) => ({ box, kind: kind.value }));
    if (good === false && !boxes.length) throw new Error("Drag a box round the defect first.");
    await post(`${path}/label`, { good, marks: good === false ? boxes : [], note: remark.value });
    toast(good == null ? "The label is removed." : "Labelled. Inspection changes only when you teach it.");
    go("can", { id: can.id });
  };
  if (finding.defects.length && !marks.length) kind.value = finding.defects[0].kind;
  const image = shown.querySelector("img");
  const toggleHeat = () => (image.src = `api/${path}.jpg${image.src.endsWith("?heat") ? "" : "?heat"}`);
  const node = card(
    name,
    facts,
    h("div.beside", {}, h("div.stage", {}, shown), h(
      "div.stack",
      {},
      label ? [badge("info", `Labelled ${label.good ? "good" : "defective"}`), note(`by ${label.by}`)] : note("To box a missed defect, drag across it."),
      field("Defect kind", kind),
      h("datalist", { id: `kinds-${name}` }, kinds.map((value) => h("option", { value }))),
      field("Note", remark),
      button("Mark good", save(true)),
      button("Mark defective", save(false)),
    )),
    row(button("Heat map", toggleHeat), button("Clear boxes", () => setMarks([])), label && button("Remove label", save(null))),
  );
  node.ariaLabel = name;
  return node;
}

export async function can({ params }) {
  const [{ can, sizes }, recipe] = await Promise.all([get(`cans/${Number(params.id)}`), get("recipe").catch(() => null)]);
  const facts = { Can: can.can_id, Time: when(can), Lot: can.lot || "–", Recipe: `${can.recipe}, revision ${can.revision}`, Verdict: [verdict(can.reason), " ", found(can)] };
  return [
    card(null, row(h("dl", {}, Object.entries(facts).map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value)))), can.views.some((view) => view.label) && link("#teach", "Teach"))),
    h("div.halves", {}, can.views.map((view) => viewCard(can, view, sizes[view.name], recipe?.views[view.name]?.kinds ?? []))),
  ];
}
