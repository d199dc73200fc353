<template>
  <div class="lab-player" role="group" aria-label="Play controls" @pause="stop" :aria-busy="playing || waiting">
    <button ref="play" class="lab-button lab-play" :disabled="!frame.clock || frame.over" @click="toggle">
      <svg viewBox="0 0 12 12" aria-hidden="true"><path :d="playing ? 'M2 1h3v10H2zM7 1h3v10H7z' : 'M2 1l9 5-9 5z'" /></svg>
      {{ playing ? "Pause" : "Play" }}
    </button>
    <button class="lab-button" :disabled="!frame.clock || frame.over" @click="stop(), request(1)">{{ setup.step }}</button>
    <button class="lab-button" v-for="label in setup.actions" :disabled="!frame.clock || frame.over" @click="stop(), act(label)">{{ label }}</button>
    <button class="lab-button" title="Start afresh with the present settings" @click="stop(), act('Reset')">Reset</button>
    <button class="lab-button" title="Go back to the start of this run, and keep each change at its tick" :disabled="!frame.replays" @click="stop(), act('Replay')">Replay</button>
    <label class="lab-speed">
      <input type="range" aria-label="Speed" :aria-valuetext="speedText" min="0" :max="setup.speeds.length" v-model.number="notch" @input="remember" />
      <span>{{ speedText }}</span>
    </label>
    <label class="lab-whole" v-if="frame.whole !== null">
      <input type="checkbox" v-model="whole" @change="zoom(whole)" /> Whole run
    </label>
    <span class="lab-clock" role="timer">{{ frame.clock }}</span>
    <p v-if="frame.changes" class="lab-changes">{{ frame.changes }}</p>
    <p v-if="frame.waiting" class="lab-waiting" role="status">{{ frame.waiting }}</p>
    <p v-if="frame.trouble" class="lab-trouble" role="alert">{{ frame.trouble }}</p>
  </div>
</template>

<script>
const SHORTEST_FRAME = 16, PATIENCE = 3000; // milliseconds

module.exports = {
  data: () => ({ playing: false, notch: 0, asked: 0, whole: false }),
  created() {
    this.memory = `speed ${location.pathname} ${this.setup.unit}`;
    this.notch = Number(sessionStorage.getItem(this.memory) ?? this.setup.speeds.indexOf(this.setup.speed));
    this.whole = this.frame.whole;
    if (this.setup.playing && !this.frame.over) this.toggle();
  },
  mounted() {
    // Whatever started the run has gone from the page, so the keyboard goes on from Pause.
    // It may go a moment after this has come.
    const focus = () => this.playing && document.activeElement === document.body && this.$refs.play?.focus({ preventScroll: true });
    focus(), setTimeout(focus, 300);
  },
  beforeDestroy() {
    this.stop(), clearTimeout(this.reminder);
  },
  computed: {
    // The frame may be ahead: it can answer controls that stood here before these.
    waiting() {
      return this.asked > this.frame.number;
    },
    speed() {
      return this.setup.speeds[this.notch] || 1e12;
    },
    speedText() {
      const unit = this.speed === 1 ? this.setup.unit.slice(0, -1) : this.setup.unit;
      return this.notch === this.setup.speeds.length ? "Flat out" : `${this.speed.toLocaleString("en-US")} ${unit}/s`;
    },
  },
  watch: {
    frame() {
      this.frame.over ? this.stop() : this.plan();
    },
    "frame.whole"(whole) {
      this.whole = whole;
    },
    notch() {
      this.plan();
    },
  },
  methods: {
    remember(event) {
      sessionStorage.setItem(this.memory, event.target.value);
    },
    toggle() {
      if (this.playing) return this.stop();
      (this.playing = true), (this.owed = 1), (this.since = performance.now());
      this.plan();
    },
    stop() {
      (this.playing = false), clearTimeout(this.timer);
    },
    request(count) {
      this.asked = Math.max(this.asked, this.frame.number) + 1;
      this.ask({ number: this.asked, count });
      // A request can be lost with the connection. One for no ticks then brings the answer that play waits for.
      clearTimeout(this.reminder);
      this.reminder = setTimeout(() => this.waiting && this.request(0), PATIENCE);
    },
    // One request is under way at a time, so nothing queues behind Pause. A timer, unlike an animation frame,
    // also fires in a tab that is in the background.
    plan() {
      clearTimeout(this.timer);
      if (!this.playing || !this.frame.ready || this.waiting) return;
      const due = this.since + Math.max(SHORTEST_FRAME, (1000 * (1 - this.owed)) / this.speed);
      this.timer = setTimeout(() => {
        const now = performance.now(), owed = this.owed + (this.speed * Math.min(now - this.since, 1000)) / 1000;
        const count = Math.max(Math.floor(owed), 1);
        (this.since = now), (this.owed = owed - count);
        this.request(count);
      }, due - performance.now());
    },
  },
};
</script>

<style>
.lab-player .lab-changes { flex-basis: 100%; min-width: 0; order: 1; margin: 0; font-size: 13px; line-height: 16px; color: var(--accent); overflow-wrap: anywhere; }
.lab-player .lab-speed input { width: 90px; }
.lab-player .lab-speed span { min-width: 0; }
</style>
