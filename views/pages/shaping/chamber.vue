<template>
  <figure class="lab-chart lab-box">
    <div><canvas ref="canvas" role="img" aria-label="The chamber"></canvas></div>
    <footer>
      <button class="lab-button lab-play" aria-keyshortcuts="Space" @click="give">Reinforce <kbd>Space</kbd></button>
      <figcaption>{{ scene.caption }}</figcaption>
    </footer>
  </figure>
</template>

<script>
const REACTION = 350; // milliseconds. An earlier key press cannot be an answer to the new behavior
const MOVE = 220, PER_PIXEL = 4, MEAL = 750; // a longer way takes longer, so that the rat runs and does not jump
const WIDTH = 660, HEIGHT = 284, FLOOR = 250, WALL = 622, LEVER = 202;
const REACH = 768; // the phenotype from which the rat stands at the lever
const EVENTS = ["keydown", "keyup", "pointerdown"];
const FUR = "#fdfbf7", OUTLINE = "#4a4540", PINK = "#f0a8a8", STEEL = "#8794a1", FOOD = "#b4530a";

const mix = (a, b, share) => a + (b - a) * share;

// The hips move evenly with the phenotype, so that equal steps look equal everywhere.
const placeOf = (phenotype) => 118 + 0.44 * phenotype;

// Where the hips are, how far the rat rears, and how its paw and the lever lie.
function poseOf({ phenotype, press: [low, high] }) {
  const x = placeOf(phenotype);
  if (phenotype > high) return { x, rear: 1.4, paw: 0, lever: 0 };
  if (phenotype >= low) return { x, rear: 0.85, paw: 1, lever: 1 };
  const share = Math.max(phenotype - REACH, 0) / (low - REACH);
  return { x, rear: 0.75 * share, paw: 0.5 * share, lever: 0 };
}

function shape(c, path, fill, width = 2, stroke = OUTLINE) {
  const outline = new Path2D(path);
  if (fill) (c.fillStyle = fill), c.fill(outline);
  if (width) (c.strokeStyle = stroke), (c.lineWidth = width), c.stroke(outline);
}
const oval = (x, y, a, b = a) => `M${x - a} ${y}a${a} ${b} 0 1 0 ${2 * a} 0a${a} ${b} 0 1 0 ${-2 * a} 0`;

function limb(c, path, color, width) {
  shape(c, path, null, width + 3.5), shape(c, path, null, width, color);
}

function drawBox(c, lever, glow) {
  shape(c, `M8 8H${WALL}V${FLOOR}H8z`, "#eaf1f6", 0);
  for (const x of [161, 315, 469]) shape(c, `M${x} 8V${FLOOR}`, null, 2, "#dde6ee");
  shape(c, `M287 8L150 ${FLOOR}H480L343 8z`, "#fffbe655", 0), shape(c, "M293 8a22 18 0 0 0 44 0z", "#ffe9a0", 2, STEEL);
  shape(c, `M8 ${FLOOR}H652V276H8z`, "#c5ced7", 0), shape(c, `M${WALL} 8H652V${FLOOR}H${WALL}z`, "#c5ced7", 0);
  for (let x = 20; x < WALL; x += 17) shape(c, oval(x, FLOOR + 5, 4), "#eef1f4", 1.5, STEEL);
  c.save(), c.translate(WALL + 6, LEVER), c.rotate(-0.22 * lever);
  shape(c, "M0-4H-44a4 4 0 0 0 0 8H0z", lever > 0.6 ? "#0072b2" : "#dfe4ea"), c.restore();
  shape(c, `M${WALL} ${LEVER - 16}h18v32h-18z`, STEEL, 0);
  shape(c, oval(637, 92, 24), `rgba(255, 196, 0, ${0.4 * glow})`, 0);
  shape(c, oval(637, 92, 10), glow ? "#ffc400" : "#f5f7f9", 2, STEEL);
  shape(c, "M8 8H652V276H8z", null, 3, STEEL);
}

// Under the floor, a pointer stands at the present place, and a line at each of the last ones.
function drawMarks(c, x, lately) {
  for (const phenotype of lately) shape(c, `M${placeOf(phenotype)} ${FLOOR + 14}v11`, null, 1.5, "#52606d");
  shape(c, `M${x} ${FLOOR + 14}l-6-12h12z`, FOOD, 0);
}

// The origin is at the hips. The body turns about them as the rat rears, and the head about the neck.
function drawRat(c, { x, rear, paw }, meal, stride) {
  shape(c, oval(x + 16, FLOOR, 52, 4), "#1f293322", 0);
  c.save(), c.translate(x, FLOOR - 27 - 3 * Math.abs(stride));
  limb(c, `M-26 8C-52 ${26 + 4 * stride} -70 ${22 - 14 * meal} -80 6S-96 ${-14 - 12 * meal} -106 ${-6 - 14 * meal}`, PINK, 3.5);
  c.save(), c.rotate(-rear);
  const [toeX, toeY] = [mix(52 + 9 * stride, 54, paw), mix(24, 38, paw)];
  limb(c, `M40 6L${toeX - 11 - 16 * stride} ${toeY}h6`, "#dc9393", 4.5);
  shape(c, "M-33 2C-35-32 4-42 34-27C50-20 62-18 62-4C60 14 36 20 4 21C-18 22-32 18-33 2z", FUR);
  shape(c, "M18-33C26-31 44-23 56-17C60-6 52 4 44 2C32-2 34-18 18-33z", "#b9aea2", 0);
  limb(c, `M46 10L${toeX} ${toeY}h6`, PINK, 4.5);
  c.translate(54, -10), c.rotate(0.45 * rear + 0.07 * Math.sin(26 * meal) * (meal > 0));
  shape(c, oval(9, -21, 9, 11), "#dc9393");
  shape(c, "M-8-4C-6-20 14-21 26-11C34-5 43 0 44 4C42 11 22 17 6 15C-4 13-9 6-8-4z", "#b9aea2");
  shape(c, oval(-2, -18, 11, 13), "#b9aea2"), shape(c, oval(-1, -17, 6, 8), PINK, 0);
  if (meal) shape(c, "M17-3q4.5-6 9 0", null, 2.2, "#1f2933");
  else shape(c, oval(22, -4, 3.6), "#1f2933", 0), shape(c, oval(23.2, -5.3, 1.2), "#fff", 0);
  shape(c, oval(44, 3, 3.6), PINK, 1.5), shape(c, "M35 5l14-15M35 6l10 16M33 6l1 18M26 10q4 2 8 1", null, 0.9);
  if (meal) shape(c, oval(41, 13, 6.5 * Math.sqrt(meal)), FOOD, 1);
  c.restore();
  shape(c, "M-18 14C-22-8 12-12 12 12", FUR), limb(c, `M${-9 - 9 * stride} 24h19`, PINK, 4.5);
  c.restore();
  if (!meal) return;
  c.save(), c.translate(x + 44, FLOOR - 82 - 50 * rear - 34 * (1 - meal)), (c.globalAlpha = Math.min(2 * meal, 1));
  shape(c, "M0 9C-18-4-7-15 0-6C7-15 18-4 0 9z", "#e0566b", 0), c.restore();
}

module.exports = {
  mounted() {
    this.from = this.to = poseOf(this.scene);
    this.moved = this.shown = this.ate = -Infinity;
    this.$refs.canvas.paint = this.paint;
    this.observer = new ResizeObserver(this.draw);
    this.observer.observe(this.$refs.canvas);
    for (const name of EVENTS) addEventListener(name, this.key);
  },
  beforeDestroy() {
    this.observer.disconnect(), cancelAnimationFrame(this.next);
    for (const name of EVENTS) removeEventListener(name, this.key);
  },
  watch: {
    scene(now, before) {
      const time = performance.now(), same = now.run === before.run;
      if (now.tick !== before.tick || !same) this.shown = same && now.tick === before.tick + 1 ? time : -Infinity;
      if (now.fed && (now.fed > before.fed || !same)) this.ate = time;
      if (now.phenotype !== before.phenotype) [this.from, this.to, this.moved] = [this.pose(), poseOf(now), time - 16];
      if (!same) this.from = this.to; // a new run begins in its place
      this.draw();
    },
  },
  methods: {
    // Space is the hand switch wherever the focus is, since Enter works buttons and the arrows work menus.
    // Only a checkbox that was reached by Tab keeps it, because no other key ticks one.
    key(event) {
      if (event.type === "pointerdown" || event.key === "Tab") this.tabbed = event.key === "Tab";
      if (event.code !== "Space" || (this.tabbed && event.target.type === "checkbox")) return;
      if (event.target.tagName === "SELECT") event.target.blur(); // Firefox would open it all the same
      event.preventDefault();
      if (event.type === "keydown" && !event.repeat) this.give();
    },
    give() {
      this.reinforce(this.scene.tick - (performance.now() - this.shown < REACTION ? 1 : 0));
    },
    progress() {
      const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
      const lasts = Math.min(MOVE + PER_PIXEL * Math.abs(this.to.x - this.from.x), 900);
      return still ? 1 : Math.min((performance.now() - this.moved) / lasts, 1);
    },
    pose() {
      const share = 1 - (1 - this.progress()) ** 2;
      return Object.fromEntries(Object.keys(this.to).map((part) => [part, mix(this.from[part], this.to[part], share)]));
    },
    paint(c, width, height) {
      const scale = Math.min(width / WIDTH, height / HEIGHT), pose = this.pose();
      const meal = Math.max(1 - (performance.now() - this.ate) / MEAL, 0);
      c.save(), c.translate((width - scale * WIDTH) / 2, (height - scale * HEIGHT) / 2), c.scale(scale, scale);
      c.lineCap = c.lineJoin = "round";
      drawBox(c, pose.lever, meal), drawMarks(c, pose.x, this.scene.lately);
      drawRat(c, pose, meal, Math.sin(3 * Math.PI * this.progress())), c.restore();
      return meal > 0 || this.progress() < 1;
    },
    draw() {
      const canvas = this.$refs.canvas, sharp = window.devicePixelRatio;
      if (!canvas) return;
      const { clientWidth: width, clientHeight: height } = canvas, c = canvas.getContext("2d");
      (canvas.width = Math.round(width * sharp)), (canvas.height = Math.round(height * sharp)), c.scale(sharp, sharp);
      cancelAnimationFrame(this.next);
      if (this.paint(c, width, height)) this.next = requestAnimationFrame(this.draw);
    },
  },
};
</script>

<style id="lab-box">
.lab-beside-box { display: grid; grid-template-rows: 1fr auto; gap: 10px; min-width: 0; }
.lab-page .lab-trainers ul { margin: 2px 0 0; padding: 0; font-size: 13px; line-height: 1.3; list-style: none; }
.lab-trainers li { margin: 0 -6px; padding: 3px 6px; border-radius: 6px; }
.lab-trainers li[aria-current="true"] { background: #eaf3fa; }
.lab-page .lab-box { display: flex; flex-direction: column; justify-content: center; }
.lab-box > div { width: 100%; max-height: 340px; aspect-ratio: 660 / 284; }
.lab-box footer { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 14px; min-height: 40px; margin-top: 4px; }
.lab-box .lab-button { width: auto; padding: 0 18px; touch-action: manipulation; }
.lab-page .lab-box kbd { margin-left: 6px; font: inherit; font-size: 11px; color: inherit; background: #ffffff30; box-shadow: none; }
.lab-page .lab-box figcaption { flex: 1 1 200px; font-size: 15px; line-height: 20px; }
@media (min-width: 861px) {
  .lab-charts:has(.lab-training) { grid-template-columns: minmax(0, 2fr) minmax(0, 1fr); }
}
@media (max-width: 860px) {
  .lab-box .lab-button { width: 100%; height: 52px; }
  .lab-box kbd { display: none; }
}
</style>
