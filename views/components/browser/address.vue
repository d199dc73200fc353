<template>
  <span hidden></span>
</template>

<script>
module.exports = {
  mounted() {
    this.write();
  },
  beforeDestroy() {
    clearTimeout(this.timer);
  },
  watch: {
    query() {
      clearTimeout(this.timer); // Safari allows 100 new addresses in 30 seconds, and a slider makes more
      this.timer = setTimeout(this.write, this.written + 400 - performance.now());
    },
  },
  methods: {
    // This replaces the page's own entry in the browser's history, so that Back leads to the page before.
    write() {
      this.written = performance.now();
      if (history.state?.entry === this.entry) history.replaceState(history.state, "", `?${this.query}`);
    },
  },
};
</script>
