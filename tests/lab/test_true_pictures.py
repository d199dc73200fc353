"""Every picture and caption is true of the events that the page saves, at a tick within a block.

The expected values come from the Events CSV by pandas and by the textbook rules, and never from the lab's own sums.
A check takes each chart from the page, and a chart or a page that no check takes fails the test.
"""

import base64
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lab_browser import serving
from playwright.sync_api import expect

from operantlab.analysis.colors import OTHER, colors_for
from operantlab.models import Chamber
from operantlab.views.page import LivePage
from operantlab.views.pages import all_pages
from operantlab.views.pages.solaraviz import SESSION

TICK = 403  # no block ends here
NO_RUN = {
    "home": "It has only the cards that lead to the pages.",
    "matching": "It fits whole groups that have finished, and keeps no events.",
    "sweep": "It shows the means of many runs that have finished.",
    "data": "It fits the user's file.",
}
NUMBER = re.compile(r"(?<![\w.])(?<![Pp]atch )-?\d+(?:,\d{3})*(?:\.\d+)?")
READ = """figures => figures.map(figure => {
    let chart = figure.__vue__;
    while (!chart.plot) chart = chart.$children[0];
    return [chart.plot, figure.querySelector("figcaption")?.innerText ?? ""];
})"""


def has_numbers(text, *expected):
    """Every number in a text is the one expected, as far as its digits go."""
    shown = [number.replace(",", "") for number in NUMBER.findall(text)]
    assert len(shown) == len(expected), (text, expected)
    for number, value in zip(shown, expected, strict=True):
        last_digit = 10.0 ** -len(number.partition(".")[2])
        assert float(number) == pytest.approx(value, abs=0.5001 * last_digit), (text, expected)


class Picture:
    """A chart as the browser has it."""

    def __init__(self, plot, caption):
        plot = json.loads(plot)
        self.title, self.caption = plot["title"], caption
        self.all = [
            mark | {name: np.frombuffer(base64.b64decode(text)) for name, text in mark["at"].items()}
            for mark in plot["marks"]
        ]

    def marks(self, kind, **style):
        return [m for m in self.all if m["kind"] == kind and all(m.get(k) == v for k, v in style.items())]

    def mark(self, kind, **style):
        (found,) = self.marks(kind, **style)
        return found

    def says(self, *numbers):
        has_numbers(self.caption, *numbers)

    def follows(self, values, **style):
        """Each point of a line is the value at its tick, and the last is at the last tick."""
        line = self.mark("line", **style)
        drawn = (line["x"] > 0) | np.isfinite(line["y"])  # a pen is lifted by a gap at 0
        x, y = line["x"][drawn], line["y"][drawn]
        assert x[-1] == values.index[-1], self.title
        assert y == pytest.approx(values.loc[x].to_numpy(float), nan_ok=True), self.title

    def texts(self):
        """The place of each text."""
        return {
            text: (x, y)
            for m in self.marks("text")
            for text, x, y in zip(m["texts"], m["x"], m["y"], strict=True)
        }

    def organisms(self):
        """The place and color of each organism, by the number that is written on it."""
        dots = [
            mark for mark in self.marks("dots") if mark.get("width") != 2
        ]  # all but the watched one's ring
        colors = {
            (x, y): mark["colors"][0] for mark in dots for x, y in zip(mark["x"], mark["y"], strict=True)
        }
        found = {int(text): (*at, colors[at]) for text, at in self.texts().items() if text.isdigit()}
        return pd.DataFrame.from_dict(found, "index", columns=["x", "y", "color"]).sort_index()


class View:
    """What a paused page shows. Each picture can be taken once."""

    def __init__(self, tab):
        expect(tab.page.locator(".lab-player[aria-busy=true], .lab-trouble")).to_have_count(0)
        self.left = [
            Picture(*parts) for parts in tab.page.locator("figure.lab-chart:not(.lab-box)").evaluate_all(READ)
        ]

    def take(self, title):
        found = [picture for picture in self.left if picture.title == title]
        assert found, f"{title} is not among {[picture.title for picture in self.left]}"
        self.left.remove(found[0])
        return found[0]


def play(tab, tick=TICK):
    """Ask for frames as Play does, but stop at an exact tick. Gives the view and the events."""
    player = tab.ready().page.locator(".lab-player:has([role=timer])")
    while tab.tick < tick:
        player.evaluate("(player, count) => player.__vue__.request(count)", tick - tab.tick)
        expect(player).not_to_have_attribute("aria-busy", "true")
    view, events = View(tab), tab.table("Events CSV")
    assert events["tick"].max() == tab.tick == tick
    return view, events


def press(tab, *steps):
    """Press each button, and wait for the clock that it leads to."""
    for label, clock in steps:
        tab.ready().press(label)
        expect(tab.clock).to_contain_text(clock)


def moving(events, values, window=100):
    """At each tick, the sum of a value of each event over the last ticks."""
    by_tick = pd.Series(values, events.index, float).groupby(events["tick"]).sum()
    return (
        by_tick.reindex(range(1, events["tick"].max() + 1), fill_value=0).rolling(window, min_periods=1).sum()
    )


def last_tick(events):
    return events[events["tick"] == events["tick"].max()]


def q_learning(events, alpha, gamma, offered):
    """The table of values after each tick from 0, given how many alternatives each stimulus offers."""
    tables = [np.zeros((len(offered), max(offered)))]
    for e in events.itertuples():
        q = tables[-1].copy()
        future = 0 if e.terminal else q[e.next_stimulus, : offered[e.next_stimulus]].max()
        q[e.stimulus, e.behavior] += alpha * (e.magnitude + gamma * future - q[e.stimulus, e.behavior])
        tables.append(q)
    return np.array(tables)


def update_rule(tab, event, before, after, alpha, gamma, future):
    old, new = (table[event.stimulus, event.behavior] for table in (before, after))
    has_numbers(
        tab.page.locator(".lab-numbers").inner_text(), old, alpha, event.magnitude, gamma, future, old, new
    )


def softmax(values, tau):
    return np.exp(values / tau) / np.exp(values / tau).sum()


# The charts that several pages have


def responses(picture, events, keys):
    recent, colors = events.tail(300), colors_for(keys)
    picture.says()
    for k, color in enumerate(colors):
        bars = picture.mark("dots", shape="bar", colors=[color])
        assert bars["x"].tolist() == recent.query("behavior == @k")["tick"].tolist()
        assert (bars["y"] == len(keys) - 1 - k).all()
    assert (
        picture.mark("dots", label="Reinforcer")["x"].tolist()
        == recent.query("reinforcers > 0")["tick"].tolist()
    )


def cumulative_record(picture, events, keys):
    totals, pips = [], picture.marks("dots", shape="pip")
    for k, key in enumerate(keys):
        made = (events["behavior"] == k).groupby(events["tick"]).sum().cumsum()
        paid = events.query("behavior == @k and reinforcers > 0")
        picture.follows(made, label=key)
        assert (pips[k]["x"].tolist(), pips[k]["y"].tolist()) == (
            paid["tick"].tolist(),
            made[paid["tick"]].tolist(),
        )
        totals += [made.iloc[-1], paid["reinforcers"].sum()]
    picture.says(*totals)


def preference(picture, events):
    shares = []
    for label, counted in (
        ("Responses", events["behavior"] >= 0),
        ("Reinforcers", events["reinforcers"] > 0),
    ):
        left = moving(events, counted & (events["behavior"] == 0), 3000) / moving(events, counted, 3000)
        picture.follows(left, label=label)
        shares.append(100 * left.iloc[-1])
    picture.says(3000, *shares)


def record(picture, events, *rivals, unnamed=()):
    """Each behavior's percent of the turns in which it was possible. Those in `unnamed` have no line."""
    percents = []
    for names in rivals:
        turns = moving(events, events["behavior_name"].isin(names))
        for name in names:
            percent = 100 * moving(events, events["behavior_name"] == name) / turns
            if name not in unnamed:
                picture.follows(percent, label=name)
            percents.append(percent.iloc[-1])
    picture.says(100, *percents)


def payoffs(picture, groups):
    means = []
    for label, own in groups.items():
        mean = moving(own, own["magnitude"] - own["punishment"]) / moving(
            own, ~own.duplicated(["tick", "AgentID"])
        )
        picture.follows(mean, label=label)
        means.append(mean.iloc[-1])
    picture.says(100, *means)


def members(picture, events, names):
    """Each is drawn in the color of what it last did, over a bar that divides its last 100 ticks. Gives the places."""
    drawn, now = picture.organisms(), last_tick(events).set_index("AgentID").sort_index()
    colors = dict(zip(names, colors_for(names), strict=True))
    assert drawn["color"].to_dict() == {
        k: colors.get(name, OTHER) for k, name in now["behavior_name"].items()
    }
    recent = events[events["tick"] > events["tick"].max() - 100]
    shares = pd.crosstab(recent["AgentID"], recent["behavior_name"], normalize="index")
    bars = [
        bar
        for bar in picture.marks("boxes")
        if bar["colors"][0] in (*colors.values(), OTHER) and len(bar["x"])
    ]
    for number, (x, y, _) in drawn.iterrows() if bars else ():
        under = np.hypot((bars[0]["x"] + bars[-1]["x2"]) / 2 - x, bars[0]["y"] + 0.4 - y).argmin()
        widths = np.array([(bar["x2"] - bar["x"])[under] for bar in bars])
        assert (widths / widths.sum())[: len(names)] == pytest.approx(
            shares.loc[number, list(names)].to_numpy()
        )
    return drawn


def counts(events, names):
    return last_tick(events)["behavior_name"].value_counts().reindex(names, fill_value=0).tolist()


# The pages


def chamber(visit):
    view, events = play(visit("chamber?agent=q&alpha=0.1&gamma=0.9&tau=0.2"))
    keys, values = ["Left", "Right"], q_learning(events, 0.1, 0.9, [2])[:, 0]
    responses(view.take("Responses"), events, keys)
    cumulative_record(view.take("Cumulative record"), events, keys)
    preference(view.take("Preference"), events)
    inside, choice, chances = view.take("Q-values"), view.take("Next choice"), softmax(values[-1], 0.2)
    for k, key in enumerate(keys):
        inside.follows(pd.Series(values[:, k]), label=key)
    inside.says(*values[-1])
    choice.says(*100 * chances)
    assert choice.mark("boxes")["x2"] == pytest.approx(chances)
    return view


def solaraviz(visit):
    """Mesa's viewer takes whole steps and saves nothing, so its events come from the same run in Python."""
    tab, model = visit("solaraviz").ready(), Chamber(**SESSION)
    for _ in range(3):
        tab.page.get_by_role("button", name="Step").click()
        model.step()
        left, right = (np.count_nonzero(model.events()["behavior"] == k) for k in (0, 1))
        expect(tab.caption("Cumulative record")).to_contain_text(
            re.compile(rf"Left {left} .* Right {right} ")
        )
    (organism,) = model.organisms
    chances = [
        100 * np.mean((low <= organism.population) & (organism.population <= high))
        for low, high in organism.target_classes
    ]
    expect(tab.caption("Population now")).to_contain_text(f"Left {chances[0]:.0f}%, Right {chances[1]:.0f}%")
    view, events = View(tab), model.events()
    cumulative_record(view.take("Cumulative record"), events, ["Left", "Right"])
    preference(view.take("Preference"), events)
    view.take("Population now").says(*chances, 100 - sum(chances))
    assert view.take("Population").marks("heat")[-1]["x"][-1] == model.tick
    return view


def classroom(visit):
    view, events = play(visit("classroom"))
    names, own = ["on task", "disruptive", "off task"], events.query("AgentID == 1")
    room = view.take("The class")
    room.says(*counts(events, names))
    desks = members(room, events, names[:2])
    x, y = room.texts()["reprimand"]
    student = last_tick(events).set_index("AgentID").loc[np.hypot(desks.x - x, desks.y - y).idxmin()]
    assert student.behavior_name == "disruptive" and student.magnitude + student.punishment > 0
    record(view.take("Everyone"), events, names, unnamed=["off task"])
    record(view.take("No. 1"), own, names, unnamed=["off task"])
    cumulative_record(view.take("Cumulative record"), own, names[:2])
    return view


def cooperation(visit):
    view, events = play(visit("cooperation"))
    names, learners = ["cooperate", "defect"], events["AgentID"] <= 10
    players = view.take("The players")
    players.says(*counts(events, names))
    drawn = members(players, events, names).join(last_tick(events).set_index("AgentID"))
    for _, pair in drawn.groupby("x"):  # each is paid for the move of the one that it is drawn with
        assert (
            pair["magnitude"].tolist()
            == np.array([[3, 0], [5, 1]])[pair["behavior"], pair["behavior"][::-1]].tolist()
        )
    record(view.take("Q-learning: all 10"), events[learners], names)
    record(view.take("No. 1"), events.query("AgentID == 1"), names)
    payoffs(view.take("Payoff"), {"Q-learning": events[learners], "Tit-for-tat": events[~learners]})
    return view


def foraging(visit):
    view, events = play(visit("foraging"))
    names, field = ["patch 1", "patch 2"], view.take("The field")
    place = last_tick(events).set_index("AgentID")["next_stimulus"].clip(upper=2)
    field.says(*np.bincount(place, minlength=3))
    signs = np.array([field.texts()[text][0] for text in (*names, "on the way")])
    assert (
        members(field, events, names)["x"].map(lambda x: abs(signs - x).argmin()).to_dict() == place.to_dict()
    )
    matching, first = view.take("Group matching"), events["stimulus"] == 0
    foragers = 100 * moving(events, first, 300) / moving(events, events["stimulus"] < 2, 300)
    food = 100 * moving(events, first * events["magnitude"], 300) / moving(events, events["magnitude"], 300)
    matching.follows(foragers, label="Foragers")
    matching.follows(food, label="Food")
    matching.says(300, foragers[TICK], food[TICK])
    record(view.take("No. 1"), events.query("AgentID == 1"), names)
    record(view.take("Everyone"), events, names)
    return view


def signalling(visit):
    view, events = play(visit("signalling?pairing=random"))
    senders, receivers = events.query("AgentID <= 10"), events.query("AgentID > 10")
    pairs, now = view.take("The pairs"), last_tick(events).set_index("AgentID")
    pairs.says(last_tick(receivers)["reinforcers"].sum(), 10)
    drawn, food = members(pairs, events, ["red", "green", "left", "right"]), pairs.mark("dots", label="Food")
    alleys = pairs.marks("boxes")[0]
    for left, right, x, y in zip(alleys["x"], alleys["x2"], food["x"], food["y"], strict=True):
        sender, receiver = drawn[(drawn.y == y) & drawn.x.between(left - 1, right)].sort_values("x").index
        side, went = ("left" if at < (left + right) / 2 else "right" for at in (x, drawn.x[receiver]))
        assert (now.stimulus_name[sender], now.behavior_name[receiver]) == (f"sender food {side}", went)
        assert now.stimulus_name[receiver] == f"receiver sees {now.behavior_name[sender]}"
        assert now.reinforcers[sender] == now.reinforcers[receiver] == (side == went)
    # A Roth-Erev learner's propensities start at 1. It adds each payoff when its next turn comes.
    gains = 1 + senders.query("tick < @TICK").pivot_table(
        "magnitude", "AgentID", ["behavior_name", "stimulus"], "sum", fill_value=0
    )
    red, codes = gains["red"] / (gains["red"] + gains["green"]), view.take("The senders’ codes")
    assert np.transpose([codes.mark("dots")[axis] for axis in "xy"]) == pytest.approx(red.to_numpy())
    codes.says(*(((red[k] > 0.8) & (red[1 - k] < 0.2)).sum() for k in (0, 1)))
    found, share = view.take("Food found"), moving(receivers, receivers["reinforcers"]) / moving(receivers, 1)
    found.follows(share)
    found.says(100, 100 * share[TICK])
    record(view.take("Sender: all 10"), senders, ["red", "green"])
    return view


def norms(visit):
    view, events = play(visit("norms?metapunishment=true"))
    rivals = [["give", "keep"], ["fine", "spare"], ["fine judge", "spare judge"]]
    group = view.take("The group")
    group.says(*counts(events, np.ravel(rivals)))
    members(group, events[events["behavior_name"].isin(rivals[0])], rivals[0])
    record(view.take("Everyone"), events, *rivals)
    record(view.take("No. 1"), events.query("AgentID == 1"), *rivals)
    payoffs(view.take("Payoff"), {"Member": events})
    return view


def culture(visit):
    view, events = play(visit("culture"))
    names, group = ["practice", "easy"], view.take("The group")
    group.says(*counts(events, names))
    members(group, events, names)
    record(view.take("Everyone"), events, names)
    founders, left = view.take("Founders left"), moving(events, events["AgentID"] <= 4, 1)
    founders.follows(left.shift(-1).ffill())  # one who leaves has acted on that tick
    founders.says(left[TICK], 4)
    kept = (
        (events["behavior_name"] == "practice")
        .groupby(events["tick"])
        .all()
        .rolling(100, min_periods=1)
        .mean()
    )
    practice = view.take("All keep the practice")
    practice.follows(kept)
    practice.says(100, 100 * kept[TICK])
    return view


def decision(visit):
    tab = visit("decision")
    view, events = play(tab)
    names, group = ["A", "B"], view.take("The group")
    steadiest = tab.table("Totals CSV").set_index("AgentID")["noise"].idxmin()
    group.says(*counts(events, names), steadiest)
    drawn, (x, y) = members(group, events, names), group.texts()["least noisy"]
    assert np.hypot(drawn.x - x, drawn.y - y).idxmin() == steadiest
    record(view.take("Everyone"), events, names)
    record(view.take("No. 1"), events.query("AgentID == 1"), names)
    right, so_far = (
        events.pivot(index="tick", columns="AgentID", values="behavior") == 0,
        view.take("Right so far"),
    )
    majority, member = (right.mean(axis=1) > 0.5).expanding().mean(), right[steadiest].expanding().mean()
    so_far.follows(majority, label="Majority")
    so_far.follows(member, label="Least noisy member")
    so_far.says(100 * majority[TICK], 100 * member[TICK])
    return view


def maze(visit):
    tab = visit("maze?arms=random&food_right=0.5")
    press(tab, ("Ten trials", "Trials: 10"))
    tab.press("Next move")
    expect(tab.page.locator(".lab-numbers")).to_contain_text("Q(start)")
    view, events = View(tab), tab.table("Events CSV")
    values, picture, course = (
        q_learning(events, 0.3, 0.9, [1, 1, 2]),
        view.take("The maze"),
        view.take("Q-values"),
    )
    assert events["terminal"].sum() == 10 and events["next_stimulus"].iloc[-1] == 1
    assert picture.marks("dots")[-4]["y"][0] == pytest.approx(
        picture.texts()["Stem"][1], abs=0.1
    )  # the rat's body
    for name, (place, k) in {
        "Start": (0, 0),
        "Stem": (1, 0),
        "Left arm": (2, 0),
        "Right arm": (2, 1),
    }.items():
        assert f"{name}: Q = {values[-1, place, k]:.3f}" in picture.texts()
        course.follows(
            pd.Series(values[:, place, k], np.arange(len(values)) // 3 + np.arange(len(values)) % 3 / 3),
            label=name,
        )
    update_rule(tab, events.iloc[-1], *values[-2:], 0.3, 0.9, values[-2, 1, 0])
    return view


def trial(visit):
    """The page shows the tick that is about to happen, so the events are saved after it has."""
    tab = visit("trial?alpha=0.1&gamma=0.9&tau=0.2")
    press(tab, ("100 trials", "Trial 101"))
    tab.press("Next reinforcer")
    expect(tab.clock).not_to_have_text("Trial 101")
    tab.press("Finish trial")
    expect(tab.page.locator(".lab-numbers")).to_contain_text("←")
    view, tick, rule = View(tab), tab.tick, tab.page.locator(".lab-numbers").inner_text()
    press(tab, ("Next event", f"Trial {tick + 1}"))
    events = tab.table("Events CSV")
    values, event, texts = (
        q_learning(events, 0.1, 0.9, [2])[:, 0],
        events.iloc[-1],
        view.take("The two levers").texts(),
    )
    assert event.tick == tick and round(texts["Collected"][0]) == event.behavior and event.reinforcers
    course, chances = view.take("Q-values"), softmax(values[-2], 0.2)
    for k, name in enumerate(["Left", "Right"]):
        course.follows(pd.Series(values[:-1, k]), label=name)
        assert texts[f"Q = {values[-1, k]:.4f}"][0] == texts[f"Chance {chances[k]:.3f}"][0] == k
        assert (f"{name} pressed" in texts) == (event.behavior == k)
    old, new = values[-2:, event.behavior]
    has_numbers(rule, old, 0.1, 1, 0.9, values[-2].max(), old, new)
    view.take("Softmax explorer").says(0.033, 0.1, softmax(np.array([0.033, 0]), 0.1)[0])
    return view


def generation(visit):
    """The events have no phenotypes, but they have the class of each, and whether it was reinforced."""
    tab = visit("generation").ready()
    view, tick = View(tab), tab.tick
    tab.press("Finish tick")
    press(tab, ("Next stage", f"Tick {tick + 1}"))
    event, before = tab.table("Events CSV").iloc[-1], view.take("1. The population")
    emitted, target = (
        before.mark("dots", label="Emitted")["x"][0],
        before.mark("boxes", label=["Left", "Right"][event.behavior]),
    )
    assert event.tick == tick and event.behavior >= 0 and target["x"][0] <= emitted < target["x2"][0]
    assert bool(view.take("2. Fitness").marks("band", label="FDF")) == bool(event.reinforcers)
    assert (
        view.take("3. The parents").marks("boxes")[-1]["y2"].sum()
        == 2 * before.marks("boxes")[-1]["y2"].sum()
    )
    bits = view.take(next(picture.title for picture in view.left if picture.title.startswith("4."))).marks(
        "text"
    )
    assert [f"= {int(''.join(row), 2)}" for row in np.reshape(bits[0]["texts"], (4, -1))] == bits[1]["texts"]
    promised, came = view.take("5. The new population"), View(tab).take("1. The population")
    assert promised.marks("boxes")[-1]["at"] == came.marks("boxes")[-1]["at"]
    return view


def shaping(visit):
    """The picture is two ticks ahead of the clock, so it is held against the events of two ticks later."""
    tab = visit("shaping?trainer=percentile")
    view, events = play(tab, 203)
    box, score = (tab.page.locator(part).inner_text() for part in (".lab-box figcaption", ".lab-trainers li"))
    later = play(tab, 205)[1].set_index("tick")
    presses, dots = (later["behavior"] == 0).cumsum(), view.take("Each behavior")
    lately = (later["behavior"] == 0).rolling(20).sum()
    dots.says(20, 203, lately[203], 10)
    has_numbers(score, shaped := (lately >= 10).idxmax(), later.loc[:shaped, "magnitude"].sum())
    has_numbers(box, 205)
    assert ("presses the lever" in box, "reinforced" in box) == (
        later.behavior[205] == 0,
        later.reinforcers[205] > 0,
    )
    drawn = pd.concat(
        pd.DataFrame({"y": m["y"], "fed": "label" in m}, m["x"]) for m in dots.marks("dots")
    ).sort_index()
    lever, recent = dots.mark("boxes", label="Press"), later.loc[drawn.index[0] :]
    assert drawn["fed"].tolist() == (recent["reinforcers"] > 0).tolist()
    assert (
        drawn["y"].between(lever["y"][0], lever["y2"][0] - 1).tolist() == (recent["behavior"] == 0).tolist()
    )
    population, pen = view.take("Population"), view.take("Cumulative record")
    assert population.mark("line", label="On view")["x"][0] == drawn["y"][205]
    bars = population.marks("boxes")[-1]
    on_lever = (bars["x"] >= lever["y"][0]) & (bars["x2"] <= lever["y2"][0])
    population.says(100 * bars["y2"][on_lever].sum() / bars["y2"].sum())
    pen.follows(presses.loc[:203])
    pen.says(presses[203], events["magnitude"].sum())
    return view


def clinic(visit):
    """The page moves by whole sessions of ten minutes."""
    tab = visit("clinic")
    press(tab, *(("One session", f"Session {number} ") for number in range(1, 8)))
    view, events = View(tab), tab.table("Events CSV")
    sessions = events.groupby((events["tick"] - 1) // 600 + 1)
    rate, condition = (
        sessions["behavior"].agg(lambda made: (made == 0).sum() / 10),
        sessions["component_name"].first().fillna("home"),
    )
    graph, drawn = view.take("The client’s sessions"), {}
    for dots in graph.marks("dots"):
        name = dots["label"].removeprefix("in ").replace("Problem behavior", "home")
        drawn |= {x: (y, name) for x, y in zip(dots["x"], dots["y"], strict=True)}
    assert drawn == {number: (rate[number], condition[number]) for number in range(1, 8)}
    return view


def yours(visit):
    """A model with births and deaths. Its reporters are read as each step ends, and their captions say when."""
    with serving(Path(__file__).parent / "files" / "nursery.py") as address:
        tab = visit("", address=address)
        view, events = play(tab, 123)
        tab.page.close()
    names, group, size = ["share", "grab"], view.take("The group"), moving(events, 1, 1)
    group.says(*counts(events, names))
    first = members(group, events, names).index[0]
    record(view.take("Everyone"), events, names)
    record(view.take(f"No. {first}"), events.query("AgentID == @first"), names)
    payoffs(view.take("Payoff"), {"Kid": events})
    population = view.take("Population")
    population.follows(size)
    population.says(size[123])
    view.take("Kids").says(100, size[100])
    lived = events.query("tick <= 100").groupby("AgentID")["tick"].agg(["size", "max"]).query("max == 100")
    view.take("Naps, mean").says(100, lived["size"].mean() / 50)
    return view


def phenomena(visit):
    tab = visit("phenomena?phenomenon=extinction&agent=q").ready()
    tab.wait_for_tick(1)  # it plays by itself
    press(tab, ("Reset", "Tick 0"))
    view, events = play(tab)
    for k, (name, own) in enumerate(events.groupby("condition", sort=False)):
        title = name[0].upper() + name[1:]
        rate = 60 * moving(own, own["behavior"] == 0, 300) / moving(own, 1, 300)
        view.take(f"Control: {title}" if k else title).follows(rate)
        responses(view.take("Responses"), own, ["Key"])
    return view


LEARN = (shaping, generation, trial, maze, clinic)
WATCH = (chamber, classroom, cooperation, foraging, signalling, norms, culture, decision)
CHECKS = {check.__name__: check for check in (*LEARN, *WATCH, yours, solaraviz, phenomena)}


@pytest.mark.parametrize("page", all_pages(), ids=lambda page: page.name)
def test_a_pages_pictures_and_captions_are_true_of_its_events(page, visit):
    if page.name in NO_RUN:
        assert not issubclass(page, LivePage), "It plays a run now, so it needs a check."
        return
    assert page.name in CHECKS, "Write a check for this page, or say under NO_RUN why it has no run."
    assert [picture.title for picture in CHECKS[page.name](visit).left] == [], (
        "no check has taken these charts"
    )
