// The step's numbers and the learning rate's dial. Every value comes from Python.

const DIGITS = 6;
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

function numberWriter(lang, digits = DIGITS) {
  const [fixed, scientific] = ["standard", "scientific"].map(
    (notation) => new Intl.NumberFormat(lang, { maximumSignificantDigits: digits, notation, signDisplay: "negative" }),
  );
  const power = (_, sign, figures) => `×10${sign && "⁻"}${[...figures].map((d) => SUPERSCRIPTS[d]).join("")}`;
  return (value) => {
    if (!Number.isFinite(value)) return "–";
    const ordinary = value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e9);
    return (ordinary ? fixed : scientific).format(value).replace(/E(-?)(\d+)/, power).replace("-", "−");
  };
}

// A difference has no more decimals than its terms, or it would not add up by hand.
function rounded(result, term) {
  const lost = Math.floor(Math.log10(Math.abs(term))) - Math.floor(Math.log10(Math.abs(result)));
  return lost > 0 ? Number(result.toPrecision(Math.max(DIGITS - lost, 1))) : result;
}

// One line for each parameter: the rule in symbols, then the same rule in this step's numbers.
function addSum(parent, sum, write) {
  const line = element(parent, "div", "", "sum");
  line.style.setProperty("--key", sum.colour);
  const rule = element(line, "span", "", "rule");
  sum.rule.forEach((piece, i) => element(rule, i % 2 ? "sub" : "span", piece));
  const user = sum.own && element(element(line, "span", `${sum.own} = `, "own"), "span", "", "user");
  const numbers = element(line, "span", "", "numbers");
  const cell = (name, sign = "") => element(element(numbers, "span", sign), "span", "", name);
  const cells = [cell("before"), cell("alpha", " − "), cell("direction", " × "), cell("after", " = ")];
  const values = unpack(sum.values, Float64Array);
  const factor = (value) => (value < 0 ? `(${write(value)})` : write(value));
  return (frame, rate) => {
    const [now, direction, next, theta] = values(frame);
    numbers.classList.toggle("stopped", Number.isNaN(next));
    [write(now), factor(rate), factor(direction), write(rounded(next, now))].forEach((text, i) => (cells[i].textContent = text));
    if (user) user.textContent = write(theta);
  };
}

function addUpdate(section, update, lang) {
  const write = numberWriter(lang);
  const [sums, totals, note] = [".sums", ".totals", ".note"].map((name) => section.querySelector(name));
  sums.replaceChildren();
  totals.replaceChildren();
  note.textContent = update.note;
  const lines = update.sums.map((sum) => addSum(sums, sum, write));
  const cells = ["height", "slope"].map((name, i) => element(element(totals, "span", `${update.names[i]} = `), "span", "", name));
  const values = unpack(update.totals, Float64Array);
  return (frame) => {
    const [rate, ...shown] = values(frame);
    lines.forEach((line) => line(frame, rate));
    shown.forEach((value, i) => (cells[i].textContent = write(value)));
  };
}

function showDial(section, dial, send) {
  const [typed, slider, forecast, zones, ticks] = [".typed", ".rate", ".forecast", ".zones", ".ticks"].map((name) =>
    section.querySelector(name),
  );
  const percent = (share) => `${100 * share}%`;
  const preview = ([rate, outlook]) => {
    typed.value = slider.ariaValueText = rate;
    forecast.textContent = outlook;
  };
  section.querySelector(".gauge").hidden = !dial.marked;
  slider.max = dial.stops.length;
  slider.value = Math.round(dial.share * dial.stops.length);
  preview(dial.current);
  slider.oninput = () => preview(dial.stops[slider.value - 1]);
  slider.onchange = typed.onchange = () => send("rate", typed.value);

  const hill = dial.curve.map(([share, height]) => [100 * share, 90 * (1 - height)]);
  section.querySelector(".needed").hidden = !hill.length;
  section.querySelector(".gauge path").setAttribute("d", hill.length ? `${OUTLINES.curve(hill)}V100H0z` : "");
  zones.replaceChildren();
  for (const [share, text] of dial.zones) element(zones, "span", text).style.width = percent(share);
  ticks.replaceChildren();
  for (const [share, text, name] of dial.ticks) element(ticks, "span", text, name).style.left = percent(share);
  addChoices(section.querySelector(".presets"), dial.presets, (preset) => send("rate", preset));
}
