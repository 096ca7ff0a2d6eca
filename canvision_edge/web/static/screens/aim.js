// What a camera sees now, for aiming and focusing.
import { address, get, repeat, request } from "../api.js";
import { button, card, figure, h, note, put, row, tabs } from "../dom.js";

const FRAME_MS = 200;

export async function aim({ params, signal }) {
  const views = Object.keys((await get("live")).heartbeat.models);
  const view = views.includes(params.view) ? params.view : views[0];
  const image = h("img", { alt: `The ${view} camera` });
  const shown = h("div.picture.crossed", { hidden: true }, image);
  const [readings, meter, problem] = [h("div.pair"), h("progress", { max: 1, value: 0, "aria-label": "Sharpness" }), h("p.problem")];
  let best = 0;
  repeat(signal, FRAME_MS, async () => {
    const old = image.src;
    try {
      const response = await request(`aim/${encodeURIComponent(view)}.jpg`, {}, 3000);
      const sharpness = Number(response.headers.get("X-Sharpness"));
      image.src = URL.createObjectURL(await response.blob());
      URL.revokeObjectURL(old);
      await image.decode();
      shown.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
      best = Math.max(best, sharpness);
      meter.value = best && sharpness / best;
      put(readings, figure("Sharpness", sharpness.toFixed(1)), figure("Best so far", best.toFixed(1)));
      [shown.hidden, problem.textContent] = [false, ""];
    } catch (error) {
      [shown.hidden, problem.textContent] = [true, error.message];
    }
  });
  return [
    row(tabs(views.map((name) => [name, name]), view, (name) => address("aim", { view: name }))),
    h(
      "div.halves",
      {},
      card(null, h("div.stage.large", {}, shown), problem),
      card("Aim and focus", note("Stand a can in view, and centre it on the cross. Turn the focus ring past the highest sharpness, then back to it."), readings, meter, row(button("Reset best", () => (best = 0)))),
    ),
  ];
}
