// A picture with boxes on it, in the pixels of the original frame.
import { h, put } from "./dom.js";

const LEAST_PX = 4;

/** Place a node over the box [x, y, width, height] of a frame of this size. */
export function place(node, box, size) {
  const [left, top, width, height] = box.map((value, index) => `${(100 * value) / size[index % 2]}%`);
  Object.assign(node.style, { left, top, width, height });
  node.classList.toggle("right", box[0] > size[0] / 2);
  node.classList.toggle("high", box[1] < size[1] / 10);
  return node;
}

/** `show` replaces its boxes, each {box, text, kind}. */
export function picture(source, size, description, boxes = []) {
  const layer = h("div.boxes");
  const node = h("div.picture", {}, h("img", { src: source, alt: description, draggable: "false" }), layer);
  node.style.setProperty("--ratio", size[0] / size[1]);
  node.show = (all) =>
    put(layer, all.map(({ box, text, kind }) => place(h(`div.box.${kind}`, {}, text && h("span", {}, text)), box, size)));
  node.show(boxes);
  return node;
}

export const defectBoxes = (finding) =>
  finding.defects.map(({ box, kind, score }, rank) => ({ box, kind: "defect", text: rank < 2 && `${kind} ${score.toFixed(1)}` }));

/** Let a finger or a mouse drag out boxes on a picture. */
export function drawable(node, size, onBox) {
  const point = (event) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
    return shares.map((value, axis) => Math.round(Math.min(Math.max(value, 0), 1) * size[axis]));
  };
  node.classList.add("drawable");
  node.onpointerdown = (down) => {
    const [start, outline] = [point(down), h("div.box.mark")];
    const box = (event) => {
      const end = point(event);
      return [...end.map((value, axis) => Math.min(value, start[axis])), ...end.map((value, axis) => Math.abs(value - start[axis]))];
    };
    node.setPointerCapture(down.pointerId);
    node.onpointermove = (event) => node.append(place(outline, box(event), size));
    node.onpointerup = node.onpointercancel = (event) => {
      node.onpointermove = node.onpointerup = node.onpointercancel = null;
      outline.remove();
      if (event.type === "pointerup" && Math.min(...box(event).slice(2)) >= LEAST_PX) onBox(box(event));
    };
  };
  return node;
}
