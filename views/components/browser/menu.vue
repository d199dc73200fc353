<template>
  <nav class="lab-menu" @keydown.esc="close" @focusout="$el.contains($event.relatedTarget) || (open = '')">
    <a class="lab-name" :href="root + menu.home.path">{{ menu.home.title }}</a>
    <div v-for="[group, pages] in menu.groups" :key="group">
      <button :class="{ 'lab-within': pages.some(isHere) }" :aria-expanded="String(open === group)"
        @click="$event.target.focus(), (open = open === group ? '' : group)">{{ group }}</button>
      <div class="lab-pages" v-show="open === group" @mousedown.prevent>
        <a v-for="page in pages" :href="root + page.path" :aria-current="isHere(page) && 'page'">
          <b>{{ page.title }}</b> <span>{{ page.blurb }}</span>
        </a>
      </div>
    </div>
    <template v-for="[group, pages] in menu.groups">
      <span class="lab-beside" v-if="pages.some(isHere)">
        <a v-for="page in pages" :href="root + page.path" :class="{ 'lab-here': isHere(page) }" tabindex="-1">{{ page.title }}</a>
      </span>
    </template>
  </nav>
</template>

<script>
const KEY = "operantlab place";
const newEntry = () => ({ entry: Math.random().toString(36).slice(2) });

module.exports = {
  data: () => ({ open: "", root: solara.rootPath }),
  // Each entry in the browser's history gets a key, by which the server finds the settings and run that it showed.
  mounted() {
    // A link or a typed address says what to show. A reload or Back returns to what was there.
    const [arrival] = performance.getEntriesByType("navigation");
    const { tab, entry } = JSON.parse(sessionStorage.getItem(KEY) || "{}");
    if (arrival.type === "navigate") history.replaceState(newEntry(), "");
    // A browser drops the key if the address changes while a reload is under way.
    if (arrival.type === "reload" && !history.state?.entry) history.replaceState({ entry }, "");
    this.report(false, tab);
    // The tab's key is stored only between leaving and coming back, so a duplicated tab does not inherit it.
    sessionStorage.removeItem(KEY);
    this.listeners = new AbortController();
    const listen = (target, type, listener, capture) => target.addEventListener(type, listener, { capture, signal: this.listeners.signal });
    listen(window, "pagehide", () => sessionStorage.setItem(KEY, JSON.stringify({ tab: this.tab, entry: this.entry })));
    listen(this.$el.parentElement, "click", this.follow);
    // Solara's router must see neither event. It would add entries of its own, and overwrite the key at each scroll.
    listen(window, "popstate", (event) => (event.stopImmediatePropagation(), this.report(false)), true);
    listen(document, "scroll", (event) => event.stopPropagation());
  },
  beforeDestroy() {
    this.listeners.abort();
  },
  watch: {
    onward(query) {
      if (query) this.go(location.pathname + query, true);
    },
  },
  methods: {
    isHere(page) {
      return page.path === this.menu.here?.path;
    },
    close() {
      this.$el.querySelector("[aria-expanded=true]")?.focus(), (this.open = "");
    },
    report(anew, tab = null) {
      const path = location.pathname.slice(this.root.length).replace(/^\/+|\/+$/g, ""), query = location.search;
      history.replaceState(history.state?.entry ? history.state : newEntry(), "", `${this.root}/${path}${query}`);
      this.entry = history.state.entry;
      this.arrive({ tab, entry: this.entry, path, query, anew });
    },
    go(address, anew) {
      history.pushState(newEntry(), "", address), scrollTo(0, 0), this.report(anew);
    },
    // These links lead to pages of the lab, which open without loading it again.
    follow(click) {
      const link = click.target.closest(".lab-menu a, .lab-home a");
      if (link?.origin !== location.origin || click.ctrlKey || click.metaKey || click.shiftKey) return;
      click.preventDefault(), this.close();
      if (link.pathname !== location.pathname) this.go(link.href, false);
    },
  },
};
</script>
