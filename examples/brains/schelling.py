"""Mesa's Schelling model, with residents who learn when to move. Run it with `solara run schelling.py`.

Nobody is told to move when unhappy. Being happy pays and moving costs a little, and that is enough to segregate.
"""

from mesa.examples.basic.schelling.agents import SchellingAgent
from mesa.examples.basic.schelling.model import Schelling
from mesa.visualization import SolaraViz, SpaceRenderer, make_plot_component
from mesa.visualization.components import AgentPortrayalStyle

from operantlab.agents import Brain

SETTINGS = {
    "q": {"alpha": 0.5, "gamma": 0, "tau": 0.2},
    "sarsa": {"alpha": 0.5, "gamma": 0, "tau": 0.2},
    "etbd": {},
    "bush_mosteller": {"alpha": 0.5, "aspiration": 0.5},
}


class Resident(SchellingAgent):
    def __init__(self, old, kind):
        cell = old.cell
        old.remove()
        super().__init__(old.model, cell, old.type, old.homophily, old.radius)
        self.happy = old.happy
        self.brain = Brain(kind, behaviors=("stay", "move"), rng=self.rng, **SETTINGS.get(kind, {}))

    def step(self):
        self.moved = self.brain.emit(self.happy) == "move"
        if self.moved:
            self.cell = self.model.grid.select_random_empty_cell()

    def assign_state(self):
        super().assign_state()
        self.brain.learn(self.happy - 0.2 * self.moved, next_stimulus=self.happy)


class LearningSchelling(Schelling):
    def __init__(self, kind="q", **kwargs):
        super().__init__(**kwargs)
        for agent in list(self.agents):
            Resident(agent, kind)


def portray(resident):
    return AgentPortrayalStyle(
        color=("tab:blue", "tab:orange")[resident.type], size=70 if resident.happy else 15
    )


if __name__ == "__main__":
    model = LearningSchelling()
    renderer = SpaceRenderer(model, "matplotlib").setup_agents(portray)
    renderer.draw_agents()
    page = SolaraViz(
        model,
        renderer,
        components=[make_plot_component("pct_happy")],
        model_params={
            "kind": {
                "type": "Select",
                "value": "q",
                "values": list(SETTINGS),
                "label": "Brain",
            }
        },
        name="Residents who learn",
    )
