<template>
  <div class="lab-panel lab-wide lab-board">
    <p>
      <span v-for="(color, verdict) in board.colors"><i :style="{ background: color }">{{ board.signs[verdict] }}</i> {{ verdict }}</span>
      <span><i>*</i> rests on a rule of ours</span>
      <span class="lab-swipe">Swipe sideways for more agents</span>
    </p>
    <div>
      <table aria-label="Scoreboard" @keydown="move">
        <tr>
          <td colspan="2"></td>
          <th v-for="[, name] in board.agents" scope="col">{{ name }}</th>
        </tr>
        <tr class="lab-scores">
          <td></td>
          <th scope="row">Phenomena shown</th>
          <td v-for="[, , score, fitted] in board.agents" :class="{ 'lab-fitted': fitted }" :title="fitted && board.fitted">{{ score }}{{ fitted ? ", a fit" : "" }}</td>
        </tr>
        <tr v-for="([phenomenon, title, family], row) in board.phenomena" :class="{ 'lab-family': begins(row) }">
          <td>{{ begins(row) ? family : "" }}</td>
          <th scope="row">{{ title }}</th>
          <td v-for="([agent, name], column) in board.agents">
            <button :tabindex="row === at[0] && column === at[1] ? 0 : -1" :style="{ background: board.colors[cell(phenomenon, agent).verdict] }"
              :aria-label="`${title}, ${name}: ${cell(phenomenon, agent).verdict}`" :title="cell(phenomenon, agent).note"
              @focus="at = [row, column]" @click="open([row, column], { phenomenon, agent })">{{ sign(cell(phenomenon, agent)) }}</button>
          </td>
        </tr>
      </table>
    </div>
  </div>
</template>

<script>
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

module.exports = {
  data: () => ({ at: [0, 0] }),
  // The way back from a cell leads to its button.
  mounted() {
    if (window.labCell) this.button(window.labCell).focus();
    delete window.labCell;
  },
  methods: {
    open(at, cell) {
      (window.labCell = at), this.pick(cell);
    },
    button([row, column]) {
      return this.$el.querySelector("table").rows[row + 2]?.querySelectorAll("button")[column];
    },
    begins(row) {
      return this.board.phenomena[row][2] !== this.board.phenomena[row - 1]?.[2];
    },
    cell(phenomenon, agent) {
      return this.board.cells[`${phenomenon} ${agent}`] || { verdict: "not yet run" };
    },
    sign({ verdict, ours }) {
      return (this.board.signs[verdict] || "") + (ours ? "*" : "");
    },
    // The table is one stop for Tab, and the arrows move within it.
    move(event) {
      if (!ARROWS[event.key]) return;
      event.preventDefault(), this.button(this.at.map((place, axis) => place + ARROWS[event.key][axis]))?.focus();
    },
  },
};
</script>

<style id="lab-board">
.lab-board > p { display: flex; flex-wrap: wrap; gap: 2px 14px; font-size: 12.5px; color: var(--muted); }
.lab-board i { display: inline-block; width: 18px; height: 18px; vertical-align: top; font-style: normal; text-align: center; color: var(--ink); border-radius: 3px; }
.lab-board > div { overflow-x: auto; }
.lab-board table { width: 100%; font-size: 12.5px; line-height: 1.15; border-spacing: 2px 1px; }
.lab-board th { font-weight: 400; }
.lab-board th[scope="col"] { width: 68px; min-width: 58px; padding: 4px 0; font-size: 12px; font-weight: 500; vertical-align: bottom; }
.lab-board th[scope="row"] { position: sticky; left: 0; padding-right: 6px; text-align: left; white-space: nowrap; background: #fff; }
.lab-board td:first-child { padding-right: 6px; color: var(--muted); }
.lab-scores td { padding: 2px 0; font-weight: 500; text-align: center; white-space: nowrap; }
.lab-scores .lab-fitted { color: var(--warning); background: #fff4e5; border-radius: 3px; }
.lab-board .lab-family > * { padding-top: 4px; }
.lab-board button { display: block; width: 100%; height: 17px; border-radius: 3px; box-shadow: inset 0 0 0 1px #0000000f; }
.lab-board button:hover { box-shadow: inset 0 0 0 2px var(--accent); }
.lab-board tr:is(:hover, :focus-within) th[scope="row"] { color: var(--accent); text-decoration: underline; }
.lab-swipe { display: none; }
/* All the agents fit a projector: first the text beside the board narrows, and then it makes way. */
@media (max-width: 1350px) {
  .lab-page:has(.lab-board) { --side: 200px; }
  .lab-board th[scope="col"] { min-width: 50px; font-size: 11px; }
}
@media (max-width: 1230px) {
  .lab-page:has(.lab-board) { grid-template: "heading" "stage" "controls" "notes" / minmax(0, 1fr); row-gap: 0; }
}
@media (max-width: 860px) {
  .lab-swipe { display: inline; }
  .lab-board td:first-child:not([colspan]) { font-size: 0; }
  .lab-board button { height: 32px; }
  .lab-board th[scope="row"] { white-space: normal; }
}
</style>
