// What moves over a background. Python sends every frame in pixels; this only joins the dots.

function element(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function shape(parent, tag, attributes) {
  const node = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Rows of floats, one for each frame. What never moves has one row; a finished run keeps its last.
function unpack({ bytes, width }, Floats = Float32Array) {
  const text = atob(bytes);
  const raw = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
  const values = new Floats(raw.buffer);
  const last = values.length / width - 1;
  return (frame) => values.subarray(Math.min(frame, last) * width).subarray(0, width);
}

// Points between two frames slide from one to the next. An undefined point is null.
function track(packed) {
  const [xs, ys] = packed.map((coordinate) => unpack(coordinate));
  return (position) => {
    const frame = Math.floor(position);
    const t = position - frame;
    const [x0, y0, x1, y1] = [xs(frame), ys(frame), xs(Math.ceil(position)), ys(Math.ceil(position))];
    return Array.from(x0, (_, i) => {
      const point = [x0[i] + t * (x1[i] - x0[i]), y0[i] + t * (y1[i] - y0[i])];
      return Number.isNaN(point[0] + point[1]) ? null : point;
    });
  };
}

const xy = ([x, y]) => `${Math.round(x * 10) / 10} ${Math.round(y * 10) / 10}`;
const dot = (point) => (point ? `M${xy(point)}h0` : "");
const link = (point, i, points) => (point ? (points[i - 1] ? "L" : "M") + xy(point) : "");
const segment = (from, to) => (from && to ? `M${xy(from)}L${xy(to)}` : "");

function arrow(from, to) {
  if (!from || !to) return "";
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const size = Math.min(7, Math.hypot(dx, dy) / 2);
  const barb = (turn) => {
    const angle = Math.atan2(dy, dx) + turn;
    return xy([to[0] - size * Math.cos(angle), to[1] - size * Math.sin(angle)]);
  };
  return `${segment(from, to)}M${barb(0.5)}L${xy(to)}L${barb(-0.5)}`;
}

const OUTLINES = {
  curve: (points) => points.map(link).join(""),
  dots: (points) => points.map(dot).join(""),
  segments: (points, anchors) => points.map((point, i) => segment(anchors[i], point)).join(""),
  arrow: (points, anchors) => arrow(anchors[0], points[0]),
};

// Adds a mark to the layer, and returns the function that moves it to a position.
function addMark(layer, mark, frames) {
  const stroke = (width, opacity = mark.opacity) =>
    shape(layer, "path", { class: mark.name, stroke: mark.colour, "stroke-width": width, "stroke-opacity": opacity });
  const points = track(mark.points);
  if (mark.kind === "trail") return addTrail(stroke, points, frames, mark.width);
  const anchors = mark.anchors ? track(mark.anchors) : () => null;
  const path = stroke(mark.width);
  return (position) => outline(path, OUTLINES[mark.kind](points(position), anchors(position)));
}

// The whole way shows faintly; the part already walked is solid, with a dot for each step.
function addTrail(stroke, points, frames, width) {
  const stops = Array.from({ length: frames }, (_, frame) => points(frame)[0]);
  const seen = (point, i) => !point || !stops[i - 1] || xy(point) !== xy(stops[i - 1]);
  const [links, dots] = [link, dot].map((draw) => stops.map((point, i) => (seen(point, i) ? draw(point, i, stops) : "")));
  outline(stroke(width, 0.3), links.join(""));
  const [line, steps] = [stroke(width), stroke(2.4 * width)];
  return (position) => {
    const walked = Math.floor(position) + 1;
    outline(line, links.slice(0, walked).join("") + segment(stops[walked - 1], points(position)[0]));
    outline(steps, dots.slice(0, walked).join(""));
  };
}

function outline(path, d) {
  if (path.getAttribute("d") !== d) path.setAttribute("d", d);
}

function addPanel(parent, template, panel, pictures, frames, send) {
  const figure = parent.appendChild(template.content.firstElementChild.cloneNode(true));
  const [image, overlay, caption] = ["img", "svg", "figcaption"].map((tag) => figure.querySelector(tag));
  figure.className = panel.name;
  figure.querySelector("h4").textContent = image.alt = panel.title;
  image.style.aspectRatio = panel.size.join(" / ");
  // A picture already on the page is not decoded again, and so does not blink.
  const source = `data:image/svg+xml;base64,${panel.image}`;
  const shown = pictures.find((picture) => picture.src === source);
  shown ? image.replaceWith(shown) : (image.src = source);
  overlay.setAttribute("viewBox", `0 0 ${panel.size.join(" ")}`);
  for (const [colour, text] of panel.legend) element(caption, "span", text, "key").style.setProperty("--key", colour);
  element(caption, "span", panel.note);
  addChoices(figure.querySelector(".views"), panel.views ?? [], (view) => send("view", view));
  if (panel.clickable) overlay.onclick = (event) => pickStart(event, overlay, panel.box, send);
  overlay.classList.toggle("clickable", Boolean(panel.clickable));
  const [x, y, width, height] = panel.box;
  const clipped = shape(overlay, "svg", { x, y, width, height, viewBox: panel.box.join(" ") });
  return panel.marks.map((mark) => addMark(clipped, mark, frames));
}

// Python turns the place, given as shares of the axes' width and height, into parameters.
function pickStart(event, overlay, [x, y, width, height], send) {
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(overlay.getScreenCTM().inverse());
  const shares = [(point.x - x) / width, 1 - (point.y - y) / height];
  if (shares.every((share) => share >= 0 && share <= 1)) send("start", shares);
}

function addChoices(parent, choices, choose) {
  parent.replaceChildren();
  for (const { key, label, chosen } of choices) {
    const button = element(parent, "button", label);
    button.dataset.key = key;
    button.setAttribute("aria-pressed", chosen);
    button.onclick = () => choose(key);
  }
}
