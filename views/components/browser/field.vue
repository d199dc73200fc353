<template>
  <div class="lab-field" :class="['lab-' + field.kind, { 'lab-idle': field.idle }]" :title="field.hint">
    <label>
      <span>{{ field.label }} <small v-if="field.restarts">restarts</small></span>
      <select v-if="field.kind === 'choice'" :aria-label="field.label" v-model="shown" @change="send">
        <option v-for="[value, label] in field.options" :value="value">{{ label }}</option>
      </select>
      <input v-else-if="field.kind === 'flag'" type="checkbox" :aria-label="field.label" v-model="shown" @change="send" />
      <textarea v-else-if="field.kind === 'text'" :rows="Math.min(Math.ceil((String(shown).length + 8) / 30), 8)" spellcheck="false" autocapitalize="off" :aria-label="field.label"
        :aria-invalid="!!field.error" v-model="shown" @keydown.enter.prevent="$event.target.blur(), $event.target.focus()" @change="send"></textarea>
      <input v-else inputmode="decimal" :aria-label="field.label" :aria-invalid="!!field.error" v-model="shown" @change="send" />
    </label>
    <input v-if="field.slider" type="range" :aria-label="field.label + ' slider'" :min="ends[0]" :max="ends[1]" :step="step"
      :value="position" @pointerdown="keyed = false" @pointerup="dragging = false" @keydown="keyed = true"
      @input="move(+$event.target.value)" @change="release" @blur="timer && slide()" />
    <p v-if="field.error" role="alert">{{ field.error }}<span v-if="isRefused">Still in use: {{ field.value }}</span></p>
  </div>
</template>

<script>
module.exports = {
  data: () => ({ shown: null, position: 0, ends: [], asked: 0, dragging: false, keyed: false, slid: false, timer: null }),
  created() {
    this.show();
  },
  computed: {
    // What was typed stays beside its message, so that it can be corrected. A menu goes back to what is in use.
    isRefused() {
      return "refused" in this.field && ["text", "number"].includes(this.field.kind);
    },
    // A browser would move the knob from a value that lies between two steps.
    step() {
      const isOnStep = (value) => Math.abs(this.steps(value) - Math.round(this.steps(value))) < 1e-6;
      return [this.position, ...this.ends].every(isOnStep) ? this.field.slider[2] : "any";
    },
  },
  watch: {
    field() {
      // A model that changes its own parameter must not take the text away from someone who is typing.
      const typing = this.shown !== this.settled && this.$el.contains(document.activeElement);
      if (!this.dragging && !typing && this.asked <= this.field.answered) this.show();
    },
  },
  methods: {
    show() {
      const { value, refused, slider } = this.field;
      // A slider that has grown keeps its length while it is the one that sets the value.
      if (slider && (!this.slid || +value !== this.position)) this.ends = slider.slice(0, 2);
      (this.shown = this.settled = this.isRefused ? refused : value), (this.position = +value);
    },
    send() {
      this.asked = Math.max(this.asked, this.field.answered) + 1;
      this.enter({ value: (this.settled = this.shown), number: this.asked });
    },
    steps(value) {
      return (value - this.field.origin) / this.field.slider[2];
    },
    slide() {
      clearTimeout(this.timer), (this.timer = null), (this.dragging = false), (this.slid = true);
      this.send();
    },
    move(value) {
      const round = !this.keyed || this.step !== "any" ? Math.round : value > this.position ? Math.ceil : Math.floor;
      const [low, high] = this.ends, onStep = this.field.origin + round(this.steps(value)) * this.field.slider[2];
      this.position = +(this.ends.includes(value) ? value : Math.min(Math.max(onStep, low), high)).toPrecision(12);
      (this.shown = String(this.position)), (this.dragging = true);
    },
    // One movement of a slider, by pointer or by a run of keys, is one change, which is made when it ends.
    release() {
      clearTimeout(this.timer);
      this.keyed ? (this.timer = setTimeout(this.slide, 400)) : this.slide();
    },
  },
};
</script>
