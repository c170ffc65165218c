// The transport. One position, counted in frames, drives every panel and every number.

const SPEEDS = [0.25, 0.5, 1, 2, 4];
const players = new WeakMap();

// Frames a second: the first steps are long and worth following, the last hardly move.
const pace = (position) => 2 + position / 4;

class Player {
  constructor(root) {
    this.root = root;
    this.box = this.find(".player");
    this.position = 0;
    this.find(".play").onclick = () => this.toggle();
    this.find(".back").onclick = () => this.step(-1);
    this.find(".forward").onclick = () => this.step(1);
    this.find(".scrub").oninput = ({ target }) => this.jump(Number(target.value));
    this.find(".transport").onkeydown = (event) => this.press(event);
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  // Streamlit calls again with every rerun: only a new run starts from the top.
  load(data, send) {
    if (data === this.data) return;
    const film = JSON.parse(data);
    const [fresh, focused] = [film.run !== this.film?.run, this.root.activeElement?.dataset.key];
    Object.assign(this, { data, film, last: film.steps.length - 1, frame: null });
    this.write = numberWriter(film.lang, 9);
    this.label(film);
    const [panels, template] = [this.find(".panels"), this.find("template")];
    const pictures = [...panels.querySelectorAll("img")];
    panels.replaceChildren();
    this.marks = film.panels.flatMap((panel) => addPanel(panels, template, panel, pictures, this.last + 1, send));
    this.box.classList.toggle("still", !film.update);
    if (film.update) {
      this.update = addUpdate(this.find(".update"), film.update, film.lang);
      showDial(this.find(".dial"), film.dial, send);
    }
    this.find(".scrub").max = this.last;
    [...this.root.querySelectorAll("[data-key]")].find((button) => button.dataset.key === focused)?.focus();
    this.show(fresh ? 0 : this.position);
    if (fresh) matchMedia("(prefers-reduced-motion: reduce)").matches ? this.pause() : this.play();
  }

  label({ labels, lang }) {
    for (const node of this.root.querySelectorAll("[data-text]")) node.textContent = labels[node.dataset.text];
    for (const node of this.root.querySelectorAll("[data-label]")) node.title = node.ariaLabel = labels[node.dataset.label];
    const speed = this.find(".speed");
    const chosen = speed.value || 1;
    speed.replaceChildren(...SPEEDS.map((value) => new Option(`${numberWriter(lang)(value)}×`, value)));
    speed.value = chosen;
  }

  show(position) {
    this.position = Math.max(0, Math.min(position, this.last));
    for (const move of this.marks) move(this.position);
    const frame = Math.floor(this.position);
    if (frame === this.frame || !this.film.update) return;
    this.frame = frame;
    const { steps, labels } = this.film;
    const [scrub, counter] = [this.find(".scrub"), this.find(".counter")];
    scrub.value = frame;
    scrub.ariaValueText = counter.textContent = labels.counter.replace("#", this.write(steps[frame]));
    this.update(frame);
  }

  play() {
    this.pause();
    if (this.position >= this.last) this.show(0);
    let then = null;
    const tick = (now) => {
      const seconds = Math.min((now - (then ?? now)) / 1000, 0.1);
      then = now;
      this.show(this.position + seconds * pace(this.position) * this.find(".speed").value);
      this.position < this.last ? (this.request = requestAnimationFrame(tick)) : this.pause();
    };
    this.request = requestAnimationFrame(tick);
    this.setPlaying(true);
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.setPlaying(false);
  }

  setPlaying(playing) {
    const button = this.find(".play");
    this.playing = this.box.classList.toggle("playing", playing);
    button.dataset.label = playing ? "pause" : "play";
    button.title = button.ariaLabel = this.film.labels[button.dataset.label];
  }

  // A pause lands on a whole step, so that the pictures agree with the numbers.
  toggle() {
    this.playing ? this.step(0) : this.play();
  }

  step(by) {
    this.jump(this.frame + by);
  }

  jump(frame) {
    this.pause();
    this.show(frame);
  }

  press(event) {
    if (event.target.matches("select") || event.altKey || event.ctrlKey || event.metaKey) return;
    const action = {
      " ": event.target.matches("button") ? null : () => this.toggle(),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      Home: () => this.jump(0),
      End: () => this.jump(this.last),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}

export default function ({ parentElement, data, setTriggerValue }) {
  if (!players.has(parentElement)) players.set(parentElement, new Player(parentElement));
  const player = players.get(parentElement);
  player.send = setTriggerValue;
  player.load(data, (name, value) => player.send(name, value));
  return () => player.pause();
}
