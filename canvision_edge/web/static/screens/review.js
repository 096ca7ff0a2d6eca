// A change on trial: what it would do to the labelled cans, and putting it in force.
import { address, get, go, post, repeat } from "../api.js";
import { badge, banner, button, card, field, form, h, link, note, row, table, toast, update } from "../dom.js";
import { score, verdict } from "../words.js";

const POLL_MS = 300;

const discard = (text) =>
  button(text, async () => {
    await post("discard");
    go("live");
  });

function comparison({ differences, good, defective, examples }) {
  const judged = (finding) => (finding ? [verdict(finding.reason), ` ${score(finding.score)}`] : "–");
  const tally = (label, { photos, before, after }) => [label, photos, before, h("b", {}, after)];
  return [
    h(
      "div.halves",
      {},
      card("What changes", h("ul", {}, differences.map((text) => h("li", {}, text)))),
      card(
        "On the labelled cans",
        table(["Label", "Photos", "Passed before", "Pass after"], [tally("Good", good), tally("Known defect", defective)]),
        !defective.photos && note("No defect is labelled, so nothing shows whether defects would still be caught."),
      ),
    ),
    examples.length > 0 &&
      card(
        "Cans to look at",
        table(
          ["Can", "View", "Label", "Before", "After", ""],
          examples.map((each) => [each.can_id, each.view, each.good ? "Good" : badge("warn", "Known defect"), judged(each.before), judged(each.after), link(address("can", { id: each.id }), "Photos")]),
        ),
      ),
  ];
}

function decision({ id, proposal, product }) {
  const escapes = proposal?.escapes ?? 0;
  const apply = async ({ override = "" }) => {
    await post("apply", { job: id, override });
    toast(product ? "The recipe is saved. Switch to it when the line is ready." : "The change is live.");
    go("recipes");
  };
  const fields = [
    escapes > 0 && banner("stop", `This would pass ${escapes} known ${escapes > 1 ? "defects" : "defect"}.`, "It needs an override, which goes into the audit log."),
    escapes > 0 && field("Reason for the override", h("input", { name: "override", required: true, maxlength: 500 })),
    note(product || proposal.loosens ? "This may pass cans that are rejected now, so it needs the quality role." : "This only tightens inspection."),
  ];
  return card(null, form(fields, product ? `Save as recipe ${product.number}` : escapes ? "Override and go live" : "Go live", apply, discard("Discard")));
}

function describe(job) {
  if (!job) return card(null, note("No change is on trial."));
  const heading = row(h("h1", {}, job.title), note(`begun by ${job.by}`));
  if (job.error != null) return [heading, banner("warn", "Nothing has changed.", job.error, discard("Close"))];
  return [
    heading,
    job.is_applied && banner("pass", "Done.", "It is stored and in force.", link("#recipes", "Recipes")),
    job.proposal && comparison(job.proposal),
    job.report.length > 0 && card("From teaching", h("ul.report", {}, job.report.map((text) => h("li", {}, text)))),
    !job.is_applied && decision(job),
  ];
}

export async function review({ signal }) {
  const [node, stage, meter] = [h("div.stack"), h("p.stage-name"), h("progress", { "aria-label": "Progress" })];
  const show = (job) => {
    if (job?.is_running) {
      update(node, job.id, () => [h("h1", {}, job.title), card(null, stage, meter, row(discard("Cancel")))]);
      stage.textContent = job.total ? `${job.stage}: ${job.done} of ${job.total}` : job.stage;
      if (job.total) meter.value = job.done / job.total;
      else meter.removeAttribute("value");
    } else update(node, job, () => describe(job));
    return Boolean(job?.is_running);
  };
  if (show(await get("job"))) repeat(signal, POLL_MS, () => get("job").then(show, () => true));
  return node;
}
