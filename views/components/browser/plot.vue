<template>
  <figure class="lab-chart" :class="{ 'lab-wide': wide }">
    <div :style="{ height: height + 'px' }"><canvas ref="canvas" role="img"></canvas></div>
    <figcaption v-if="caption">{{ caption }}</figcaption>
  </figure>
</template>

<script>
const INK = "#1f2933", MUTED = "#52606d", GRID = "#e9edf1";
const font = (size, bold) => `${bold ? 500 : 400} ${size}px Roboto, system-ui, sans-serif`;

function bytes(text) {
  const letters = atob(text), array = new Uint8Array(letters.length);
  for (let i = 0; i < array.length; i++) array[i] = letters.charCodeAt(i);
  return array;
}

function ticksOf(axis, most) {
  if (axis.label === null) return [];
  if (axis.names.length) return axis.names.map((name, value) => [value, name]);
  const rough = (axis.high - axis.low) / Math.max(most, 2), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, power === 1 ? 2 : 2.5, 5, 10].find((factor) => factor * power >= rough * 0.999), ticks = [];
  const first = Math.ceil(axis.low / step - 1e-9);
  if (!(Math.abs(first) < 1e12)) return []; // the range is lost in rounding, and counting up might never end
  for (let k = first; k * step <= axis.high + step * 1e-9; k++)
    ticks.push([k * step, NUMBER.format(k * step + 0).replace("-", "−")]);
  return ticks;
}
const NUMBER = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12, signDisplay: "negative" });

// A text is squeezed a little to fit its room, and beyond that it loses its end.
function shortened(c, text, room) {
  if (c.measureText(text).width <= 1.25 * room) return text;
  while (text.length > 1 && c.measureText(text + "…").width > room) text = text.slice(0, -1);
  return text + "…";
}
const widthOf = (c, text, room) => Math.min(c.measureText(shortened(c, text, room)).width, room);

// Writes a text at x, or as near to it as keeps the text between `from` and `to`.
function write(c, text, x, y, from, to) {
  const width = widthOf(c, text, to - from), before = width * { left: 0, center: 0.5, right: 1 }[c.textAlign];
  c.fillText(shortened(c, text, to - from), Math.max(Math.min(x, to - width + before), from + before), y, to - from);
}

function path(c, xs, ys) {
  let down = false;
  xs.forEach((x, i) => {
    const here = Number.isFinite(x + ys[i]);
    if (here) down ? c.lineTo(x, ys[i]) : c.moveTo(x, ys[i]);
    down = here;
  });
}

const SHAPES = {
  dot: (c, x, y, r) => (c.arc(x, y, r, 0, 7), c.fill()),
  ring: (c, x, y, r) => (c.arc(x, y, r, 0, 7), c.stroke()),
  square: (c, x, y, r) => c.fillRect(x - r, y - r, 2 * r, 2 * r),
  triangle: (c, x, y, r) => (path(c, [x - 1.15 * r, x + 1.15 * r, x], [y + 0.7 * r, y + 0.7 * r, y - 1.3 * r]), c.fill()),
  patch: (c, x, y, r) => c.fillRect(x - 1.4 * r, y - 0.6 * r, 2.8 * r, 1.2 * r),
  diamond: (c, x, y, r) => (path(c, [x - r, x, x + r, x], [y, y - r, y, y + r]), c.fill()),
  wedge: (c, x, y, r) => (path(c, [x - 1.15 * r, x + 1.15 * r, x], [y - 0.7 * r, y - 0.7 * r, y + 1.3 * r]), c.fill()),
  cross: (c, x, y, r) => (path(c, [x - r, x + r, NaN, x - r, x + r], [y - r, y + r, 0, y + r, y - r]), c.stroke()),
  bar: (c, x, y, r) => c.fillRect(x - 0.75, y - r, 1.5, 2 * r),
  pip: (c, x, y, r) => (path(c, [x, x + r], [y, y + 1.4 * r]), c.stroke()),
};

function each(c, mark, xs, draw) {
  xs.forEach((_, i) => {
    if (mark.colors.length > 1) c.fillStyle = c.strokeStyle = mark.colors[i];
    draw(i);
  });
}

// Each takes the canvas, the mark, its coordinates in pixels and the frame of the axes.
const MARKS = {
  line(c, mark, { x, y }) {
    c.beginPath(), path(c, x, y), c.stroke();
  },
  band(c, mark, { x, y, y2 }) {
    c.beginPath(), path(c, [...x, ...[...x].reverse()], [...y, ...[...y2].reverse()]), c.fill();
  },
  dots(c, mark, { x, y }) {
    each(c, mark, x, (i) => (c.beginPath(), SHAPES[mark.shape || "dot"](c, x[i], y[i], mark.size || 3)));
  },
  boxes(c, mark, { x, y, x2, y2 }) {
    each(c, mark, x, (i) => c.fillRect(x[i], y[i], x2[i] - x[i], y2[i] - y[i]));
  },
  hexagons(c, mark, { x, y, x2 }) {
    const turns = [0, 1, 2, 3, 4, 5].map((k) => (k * Math.PI) / 3), r = 1.09 * (x2[0] - x[0]);
    x.forEach((_, i) => {
      c.globalAlpha = mark.alphas?.[i] ?? 1;
      c.beginPath(), path(c, turns.map((t) => x[i] + r * Math.sin(t)), turns.map((t) => y[i] + r * Math.cos(t))), c.fill();
    });
  },
  text(c, mark, { x, y }, frame) {
    c.font = font(mark.size || 12, mark.bold), c.textAlign = mark.align || "center";
    each(c, mark, x, (i) => {
      const inside = x[i] >= frame.left && x[i] <= frame.right;
      if (inside) write(c, mark.texts[i], x[i], y[i], frame.left, frame.right + 6);
    });
  },
  heat(c, mark, { x, y }) {
    const cells = bytes(mark.cells), rows = mark.colors.length, image = new ImageData(mark.columns, rows);
    mark.colors.forEach((color, row) => {
      const rgb = [1, 3, 5].map((at) => parseInt(color.substr(at, 2), 16));
      for (let column = 0; column < mark.columns; column++) {
        const at = 4 * ((rows - 1 - row) * mark.columns + column);
        image.data.set(rgb, at), (image.data[at + 3] = cells[row * mark.columns + column]);
      }
    });
    const sheet = new OffscreenCanvas(mark.columns, rows);
    sheet.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
    c.imageSmoothingEnabled = !mark.sharp;
    c.drawImage(sheet, x[0], y[1], x[1] - x[0], y[0] - y[1]);
  },
};

function drawMark(c, mark, at, frame) {
  c.save();
  c.fillStyle = c.strokeStyle = mark.colors[0];
  c.globalAlpha = mark.alpha ?? 1, c.lineWidth = mark.width || (mark.kind === "line" ? 2 : 1.3);
  c.setLineDash(mark.dash || []), c.lineJoin = "round";
  MARKS[mark.kind](c, mark, at, frame);
  c.restore();
}

// Gives each label the first row in which it covers no other, and returns those that found one.
function inRows(labels, rows) {
  const placed = [];
  for (const label of labels) {
    const near = placed.filter(({ from, to }) => label.from < to + 6 && label.to > from - 6);
    const row = [...Array(rows).keys()].find((row) => near.every((other) => other.row !== row));
    if (row !== undefined) placed.push({ ...label, row });
  }
  return placed;
}

// Dashed vertical lines, which pass behind each other's labels. Where these are crowded, the latest keep theirs.
function drawRules(c, rules, frame) {
  c.font = font(11), c.textAlign = "left";
  const wanted = rules.filter(({ text, x }) => text && x >= frame.left - 1).map((rule) => {
    const width = widthOf(c, rule.text, frame.right - frame.left), { x } = rule;
    const from = x + width + 4 < frame.right ? x + 4 : Math.max(x - width - 4, frame.left);
    return { rule, from, to: from + width };
  });
  const rows = Math.max(Math.min(Math.floor((frame.bottom - frame.top) / 34), 4), 1);
  const labels = inRows(inRows(wanted.reverse(), rows).sort((a, b) => a.from - b.from), rows);
  const top = (row) => frame.top + 13 * row;
  c.save(), c.beginPath(), c.rect(0, 0, frame.right + 10, frame.bottom);
  for (const { from, to, row } of labels) c.rect(from - 1, top(row), to - from + 2, 13);
  c.clip("evenodd");
  for (const rule of rules) {
    const row = labels.find((label) => label.rule === rule)?.row ?? 0;
    drawMark(c, { ...rule, kind: "line", width: 1, dash: [4, 3] }, { x: [rule.x, rule.x], y: [top(row), frame.bottom] });
  }
  c.restore();
  for (const { rule, from, to, row } of labels) {
    c.fillStyle = "#ffffffd9", c.fillRect(from - 1, top(row), to - from + 2, 13);
    c.fillStyle = MUTED, write(c, rule.text, from, top(row) + 7, frame.left, frame.right);
  }
}

// Draws the title and the legend, and returns where they end. The legend wraps, but leaves room for the marks.
function drawHeading(c, plot, width, height) {
  c.font = font(14, true), c.fillStyle = INK, c.textAlign = "left", write(c, plot.title, 0, 9, 0, width);
  const taken = c.measureText(plot.title).width + 14, MORE = 50;
  c.font = font(12), c.fillStyle = MUTED;
  const keys = plot.marks.filter((mark) => mark.label).map((mark) => [mark, widthOf(c, mark.label, width - 19) + 29]);
  const total = keys.reduce((sum, [, length]) => sum + length, -10), isLast = (y) => y + 16 > 0.42 * height;
  let [x, y] = taken + total <= width || !keys.length ? [width - total, 9] : [0, 27];
  for (const [k, [mark, length]] of keys.entries()) {
    if (x + length - 10 > width + 1 && !isLast(y)) (x = 0), (y += 16);
    const rest = keys.slice(k).reduce((sum, [, length]) => sum + length, -10);
    if (isLast(y) && x + rest > width + 1 && x + length + MORE > width) {
      c.fillText(`+${keys.length - k} more`, x, y);
      break;
    }
    const sample = {
      line: { x: [x, x + 15], y: [y, y] },
      dots: { x: [x + 8], y: [mark.shape === "pip" ? y - 3 : y] },
      band: { x: [x + 3, x + 14], y: [y - 5, y - 5], y2: [y + 5, y + 5] },
      boxes: { x: [x + 3], x2: [x + 14], y: [y - 5], y2: [y + 5] },
    }[mark.kind];
    drawMark(c, { ...mark, size: Math.min(mark.size || 3, 5) }, sample);
    write(c, mark.label, x + 19, y, x + 19, width + 1), (x += length);
  }
  return y + 17;
}

function drawPlot(c, plot, width, height) {
  c.textBaseline = "middle";
  const top = drawHeading(c, plot, width, height), { x: across, y: up } = plot;
  const corner = ["Tick", "Step"].includes(across.label); // short enough for the corner, which saves a line
  const bottom = height - (across.label === null ? 4 : across.label && !corner ? 34 : 20);
  const crowding = Math.max(Math.ceil((9 * up.names.length) / (bottom - top)), 1); // names need 9 pixels each
  const rows = ticksOf(up, (bottom - top) / (height > 250 ? 42 : 24)).filter((_, i) => i % crowding === 0);
  const left = Math.max(-6, ...rows.map(([, text]) => widthOf(c, text, 0.4 * width))) + (up.label ? 26 : 8);
  const frame = { top, bottom, left, right: width - (across.label === null ? 2 : 10) };
  if (plot.equal) {
    const spare = frame.right - left - ((bottom - top) * (across.high - across.low)) / (up.high - up.low);
    if (spare > 0) (frame.left += spare / 2), (frame.right -= spare / 2);
    else frame.bottom = top + ((frame.right - left) * (up.high - up.low)) / (across.high - across.low);
  }
  const X = (v) => frame.left + ((v - across.low) / (across.high - across.low)) * (frame.right - frame.left);
  const Y = (v) => frame.bottom - ((v - up.low) / (up.high - up.low)) * (frame.bottom - top);

  c.textAlign = "right";
  for (const [value, text] of rows) {
    c.fillStyle = GRID, c.fillRect(frame.left, Math.round(Y(value)), frame.right - frame.left, 1);
    c.fillStyle = MUTED, write(c, text, frame.left - 6, Y(value), frame.left - 6 - 0.4 * width, frame.left - 6);
  }
  c.textAlign = "center";
  const room = Math.max(c.measureText(NUMBER.format(Math.round(across.high))).width + 26, 55);
  for (const [value, text] of ticksOf(across, (frame.right - frame.left) / room)) {
    c.fillRect(Math.round(X(value)), frame.bottom, 1, 3);
    const [from, to] = across.names.length ? [X(value - 0.48), X(value + 0.48)] : [0, width];
    const covered = corner && X(value) - c.measureText(text).width / 2 <= 28;
    if (!covered) write(c, text, X(value), frame.bottom + 12, from, Math.min(to, width));
  }
  if (corner) c.fillText(across.label, 12, frame.bottom + 12);
  else if (across.label) write(c, across.label, (frame.left + frame.right) / 2, frame.bottom + 27, 0, width);
  if (up.label) {
    c.save(), c.rotate(-Math.PI / 2), write(c, up.label, -(top + frame.bottom) / 2, frame.left - left + 7, -(frame.bottom + (corner ? 4 : 18)), 8 - top);
    c.restore();
  }
  if (across.label !== null) (c.fillStyle = "#b8c1ca"), c.fillRect(frame.left, frame.bottom, frame.right - frame.left, 1);

  c.save(), c.beginPath(), c.rect(frame.left - 1, top - 6, frame.right - frame.left + 7, frame.bottom - top + 12), c.clip();
  const rules = [];
  for (const mark of plot.marks) {
    const scaled = ([name, text]) => [name, new Float64Array(bytes(text).buffer).map(name[0] === "x" ? X : Y)];
    const at = Object.fromEntries(Object.entries(mark.at).map(scaled));
    if (mark.kind === "rule") rules.push({ ...mark, x: at.x[0] });
    else drawMark(c, mark, at, frame);
  }
  drawRules(c, rules, frame);
  c.restore();
}

module.exports = {
  mounted() {
    // The take-away calls this to draw the chart again, larger, on a canvas of its own.
    this.$refs.canvas.paint = (c, width, height) => drawPlot(c, JSON.parse(this.plot), width, height);
    this.observer = new ResizeObserver(([{ contentRect }]) => ((this.size = contentRect), this.draw()));
    this.observer.observe(this.$refs.canvas);
    Promise.all([document.fonts.load(font(12)), document.fonts.load(font(12, true))]).then(this.draw);
  },
  beforeDestroy() {
    this.observer.disconnect();
  },
  watch: {
    plot() {
      this.draw();
    },
  },
  methods: {
    draw() {
      const canvas = this.$refs.canvas, plot = JSON.parse(this.plot), { width, height } = this.size || {};
      if (!canvas || !width) return;
      const sharp = window.devicePixelRatio, c = canvas.getContext("2d");
      canvas.width = Math.round(width * sharp), canvas.height = Math.round(height * sharp);
      canvas.setAttribute("aria-label", plot.title);
      c.scale(sharp, sharp);
      drawPlot(c, plot, width, height);
    },
  },
};
</script>

<style id="lab-chart">
.lab-chart { margin: 0; padding: 10px 12px 7px; min-width: 0; background: #fff; border: 1px solid #dfe4ea; border-radius: 10px; }
.lab-chart > div { position: relative; }
.lab-chart canvas { position: absolute; width: 100%; height: 100%; }
.lab-chart figcaption { font: 12.5px/1.4 Roboto, system-ui, sans-serif; font-variant-numeric: tabular-nums; color: #3e4c59; }
</style>
