"""Organisms as a rule sees them: arrays with one value for each."""

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

from ...agents.organism import Organism
from ...engine.compile.kernels import Array, entry
from ...engine.contract import OTHER
from ...engine.parameters import parameters_of, suggestion
from ...schedules.base import Schedule
from ...schedules.motivation import Motivation, check_spelling
from .contingency import asked_twice
from .decisions import ACTED, LARGEST, UNDER
from .members import Members
from .neighborhood import NOWHERE, Links, Neighborhood, pick_neighbors, sum_neighbors, take_in_order
from .observation import Observation
from .roles import IN_MODEL, Names, NumberedRole, RuleError, for_each, one_each
from .rounds import Rounds
from .spaces import own_node, set_edge, weighted_graph


class Nobody:
    """An index that selects nothing, so `reward[NOBODY] = 1` pays no one. NumPy would read None as everyone."""

    __array_ufunc__ = None

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        return np.zeros(0, np.int64)

    def __index__(self) -> NoReturn:
        raise RuleError("nobody was chosen. Test for that with `is NOBODY`, from operantlab.models.")

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "NOBODY"

    __reduce__ = __repr__  # a copy is the same object


NOBODY = Nobody()


class Truth(int):
    """True or False in `rule_for`. As in an array and in compiled code, `~` gives the opposite, and not -1 or -2."""

    def __invert__(self) -> "Truth":
        return _TRUTHS[not self]

    def __and__(self, other: Any) -> Any:
        return _TRUTHS[int(self) & other] if isinstance(other, Truth | bool) else int(self) & other

    def __or__(self, other: Any) -> Any:
        return _TRUTHS[int(self) | other] if isinstance(other, Truth | bool) else int(self) | other

    def __repr__(self) -> str:
        return repr(bool(self))


_TRUTHS = Truth(0), Truth(1)
_ONE_AGENT = int, Organism, np.integer


class _Marks(dict[str, Array]):
    """For each behavior, which code of DID stands for it. Looking codes up is three times as quick as comparing."""

    def __init__(self, names: Names) -> None:
        self.names = names

    def __missing__(self, behavior: str) -> Array:
        return self.setdefault(behavior, np.arange(len(self.names) + 1) == self.names[behavior] + ACTED)


class Group:
    """All of a model's organisms, or those of one role. Every array is in the order of `agents`.

    A declared trait is an attribute, such as `group.energy`, and so is each role's own group, such as `group.sender`.
    Who joins or leaves in a round is in the arrays, or out of them, from the next one.
    Wherever a method takes an `agent`, its index will do.

    Neighbors are the others in the same cell and in the cells next to it. Without a space, everyone is everyone's
    neighbor. In the group of one role, only that role's members count.
    """

    model: Any
    _rounds: Rounds
    _members: Members
    _role: NumberedRole | None  # None for everyone
    _acts_as: NumberedRole  # whose behaviors and stimuli the numbers are
    _name: str
    _marks: _Marks
    _place: int  # of its part among those of the rounds
    _by_role: dict[str, "Group"]

    def __init__(self, rounds: Rounds, role: NumberedRole | None = None) -> None:
        vars(self).update(model=rounds.model, _rounds=rounds, _members=rounds.members, _role=role)
        vars(self).update(_acts_as=role or rounds.roles[0], _name=role.name if role else "")
        vars(self).update(
            _place=role.number if role else len(rounds.roles), _marks=_Marks(self._acts_as.behaviors)
        )
        if role is None:
            by_role, traits = (
                {r.name: Group(rounds, r) for r in rounds.roles if r.name},
                rounds.members.declared,
            )
            for name in (*by_role, *traits):
                if name in dir(self) or name == "role" or (name in by_role and name in traits):
                    raise ValueError(
                        f"group.{name} already has a meaning. Give the role or trait another name."
                    )
            vars(self).update(by_role, _by_role=by_role)

    def __len__(self) -> int:
        return self._rounds.parts[self._place].size

    def __iter__(self) -> Iterator[Organism]:
        return iter(self.agents)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._members.traits:
            return self._members.traits[name][self._span]
        if name.startswith("_") or hasattr(type(self), name):  # a property that failed gives its own error
            return object.__getattribute__(self, name)
        fix = suggestion(name, [*dir(self), *self._members.traits]) or " Declare a Trait or a Role to add it."
        raise AttributeError(f"the group has no {name!r}.{fix}")

    def __setattr__(self, name: str, value: Any) -> None:
        if trait := self._members.declared.get(name):
            self._members.traits[name][self._span] = trait.checked(one_each(value, len(self), name))
        elif fix := suggestion(name, self._members.declared):
            raise RuleError(f"there is no trait {name!r}.{fix}")
        else:
            vars(self)[name] = value

    # Members

    @property
    def agents(self) -> list[Organism]:
        """The organisms: role by role, and within a role in order of arrival."""
        memo = self._members.memo
        return memo.get(self._name) or memo.setdefault(self._name, self._members.agents[self._span])

    def random_order(self) -> list[int]:
        """Everyone's index in a fresh random order, for organisms that act one at a time."""
        return self.model.rng.permutation(len(self)).tolist()

    def is_a(self, kind: type[Organism] | str) -> Array:
        """Who is an instance of a class, or has the role of this name."""
        members = self._members
        if isinstance(kind, str):
            if kind not in members.named_roles:
                raise RuleError(f"no organism has the role {kind!r}.{suggestion(kind, members.named_roles)}")
            return members.roles[self._span] == members.named_roles[kind]
        marks = members.column(
            repr(kind), lambda new: [isinstance(members.agents[k], kind) for k in new], bool
        )
        return marks[self._span].copy()

    def index(self, agent: Organism | int | np.integer) -> int:
        """The agent's place in the arrays."""
        if isinstance(agent, Organism):
            span, k = self._span, self._members.index(agent.subject_index)
            if span.start <= k < span.stop and self._members.agents[k] is agent:
                return k - span.start
            raise RuleError(f"agent {agent.unique_id} is not in the group on this tick.")
        if isinstance(agent, (int, np.integer)) and 0 <= agent < len(self):
            return int(agent)
        raise RuleError(f"agent must be one of group.agents, or its index, not {agent!r:.80}.")

    def trait(self, name: str, start: Any = 0.0, dtype: Any = float) -> Array:
        """An array of your own that needs no declaration, and follows arrivals and departures.

        Change it in place. `start` is a newcomer's value, or a function from a number of newcomers to theirs.
        """
        if name in self._members.traits:
            return self._members.traits[name][self._span]
        values = self._members.column(
            ("trait", name), (lambda new: start(len(new))) if callable(start) else start, dtype
        )
        return values if self._role is None else values[self._span]

    def ranks(self, name: str) -> Array:
        """Evenly spaced numbers between 0 and 1, dealt once at random: `ranks(name) < 0.25` marks a quarter."""
        members, span = self._members, self._span

        def deal(new: Array) -> Array:
            dealer, own = (
                members.subjects.seeds.generator(f"{name} ranks{self._name}", members.admitted),
                (new >= span.start) & (new < span.stop),
            )
            ranks, n = np.full(len(new), 0.5), own.sum()
            ranks[own] = (dealer.permutation(n) + (0.5 if n > 1 else dealer.random())) / max(n, 1)
            return ranks

        return members.column(("ranks", name, self._name), deal)[span]

    def fixed_pairs(self) -> Array:
        """The index of each organism's lasting partner, so that `values[partner]` are the partners' values.

        The first half of the group is paired with the second, so two kinds face each other. Newcomers and those
        left alone are paired in the same way. An odd one out has its own index, and sits the round out.
        """
        memo, key = self._members.memo, ("partners", self._name)
        partners = (
            memo[key] if key in memo else memo.setdefault(key, _keep_pairs(self._members, key, self._span))
        )
        if len(partners) % 2 and key not in self._rounds.alone:
            self._leave_out(key, partners)
        return partners

    def random_pairs(self) -> Array:
        """The index of each organism's partner in a fresh random pairing. An odd one out sits the round out."""
        partners = _pair_off(self.model.rng.permutation(len(self)), np.empty(len(self), np.int64))
        if len(partners) % 2:
            self._leave_out(object(), partners)
        return partners

    def sit_out(self, who: Any) -> None:
        """Leave those marked True out of this round: their decision is not counted, paid or learned from."""
        self._leave_out(object(), np.where(self._marked(who), np.arange(len(self)), -1))

    def choose(self, weights: Any) -> Any:
        """The index of one organism, drawn from those marked True or in proportion to weights, or else NOBODY."""
        weights = one_each(weights, len(self), "weights")
        return _choose_one(
            weights if weights.ndim else np.full(len(self), weights), self.model.random.random()
        )

    # Behavior and its consequences

    @property
    def behavior(self) -> Array:
        """What each just did: the behavior's place in `behaviors`, or -1 for other behavior or no turn."""
        return np.maximum(self._did() - ACTED, OTHER)

    @property
    def stimulus(self) -> Array:
        """The stimulus that each is under."""
        role, now = self._acts_as, self._members.subjects.arrays.now
        shown = (
            self._rounds.decisions[role.decision].acts[UNDER, self._span]
            if role.decision
            else now["next_stimulus"][self._numbers]
        )
        return np.maximum(shown - role.first_stimulus, 0) if role.first_stimulus else shown

    def emit(self, stimulus: Any = None, who: Any = None, offered: Any = None) -> Any:
        """In a round, give these organisms their turn, and return the number of the behavior that each emits.

        Parameters
        ----------
        stimulus
            What each sees, by name or number. By default it is what the last `Outcome` gave.
        who
            True for those who act; the others get -1. With one agent or index, the result is one number.
        offered
            The behaviors that they can choose from in this turn: a list of names or numbers, or True or False for
            each behavior, in one row for all or a row for each organism.
        """
        if who is NOBODY:
            return OTHER
        part = self._rounds.parts[self._place]
        if offered is not None:
            offered = part.behaviors.marked(offered, part.size)
        if who is None:
            return self._rounds.take_turn(part, stimulus, None, offered).copy()
        if isinstance(who, _ONE_AGENT) and not isinstance(who, bool):
            k = self.index(who)
            offered = None if offered is None else offered[k : k + 1]
            return self._rounds.take_turn(part.only(k), stimulus, None, offered).item()
        return self._rounds.take_turn(part, stimulus, self._marked(who), offered).copy()

    def did(self, behavior: str, agent: Organism | int | None = None) -> Any:
        """Who just emitted the behavior, or whether one agent did."""
        if agent is None:
            return self._marks[behavior][self._rounds.parts[self._place].did]
        return self._truth(self._did().item(self.index(agent)) == self._acts_as.behaviors[behavior] + ACTED)

    def counts(self) -> dict[str, int]:
        """How many just emitted each behavior."""
        counts = np.bincount(self._did(), minlength=len(self._acts_as.behaviors) + 1).tolist()
        return {name: counts[k + ACTED] for name, k in self._acts_as.behaviors.items()}

    def show(self, stimulus: Any) -> None:
        """Set the stimuli, by name or number, before the first tick or between steps. A rule returns them."""
        role = self._acts_as
        if role.decision:
            raise RuleError(f"{role.name} sees a stimulus only when you pass one to its emit.")
        stimuli = role.stimuli.checked(stimulus, len(self)) + role.first_stimulus
        self._members.subjects.arrays.now["next_stimulus"][self._numbers] = stimuli

    def observe(self, whom: Any, weight: Any = 1, payoff: Any = None) -> None:
        """At the end of this round, let each organism learn from what another did and got, as if it were its own.

        Parameters
        ----------
        whom
            The index of the one whom each watches. Its own index, or -1, means nobody. Across roles, a behavior or
            stimulus counts as the observer's own of the same name. If it has no such stimulus, the lesson holds for
            the one that it is under. If it has no such behavior, the lesson waits until it takes the other's role.
        weight
            From 0 to 1: the chance that each takes the lesson. On average it then counts that much beside its own.
        payoff
            What each takes the other to have got. With `payoff=1`, they copy whatever they see.
        """
        size, start, rounds = len(self), self._span.start, self._rounds
        rounds.alone.pop(id(whom), None)  # one who has nobody to watch still plays
        if np.asarray(whom).dtype == bool:
            raise RuleError("whom must be indices, as from group.random_neighbors(), and not True or False.")
        whom = for_each(-1 if whom is NOBODY else whom, size, "whom", np.int64)
        weight = one_each(weight, size, "weight")
        payoffs = None if payoff is None else for_each(payoff, size, "payoff")
        if not rounds.playing:
            raise RuleError("organisms can observe only in a rule or a round.")
        if np.count_nonzero((whom < -1) | (whom >= size)):
            raise RuleError(f"whom must be indices from 0 to {size - 1}, or -1 for nobody.")
        if np.count_nonzero((weight >= 0) & (weight <= 1)) < weight.size:
            raise RuleError("the weight of an observation must be from 0 to 1.")
        if payoffs is not None and np.count_nonzero(abs(payoffs) <= LARGEST) < size:
            raise RuleError(f"payoff must be from {-LARGEST:g} to {LARGEST:g}.")
        (taken,) = (rounds.attention.random(size) < weight).nonzero()
        if len(taken):
            taken = taken[(whom[taken] >= 0) & (whom[taken] != taken)]
        if len(taken):
            got = None if payoffs is None else payoffs[taken]
            rounds.observations.append(
                Observation(self._acts_as.decision, taken + start, whom[taken] + start, got)
            )

    def on_schedule(
        self,
        schedule: Schedule | str,
        responses: Any,
        name: str = "",
        shared: bool = False,
        agent: Organism | int | None = None,
    ) -> Any:
        """The magnitude that a schedule gives each organism on this tick.

        Parameters
        ----------
        schedule
            Any schedule of reinforcement, or its notation. It runs on every tick, also when this is not called.
            Responses count from the first call, and those given as an array only when they are given.
        responses
            A behavior's name, an array that is True for those who responded, or an array of alternatives for a
            concurrent schedule. A single True or False runs one copy, as for a teacher, and gives one number.
        name
            Tells two uses of the same schedule apart. Given another schedule, a name starts afresh.
        shared
            Whether all compete for the same reinforcers. Otherwise each has its own copy.
        agent
            In `rule_for`, with a behavior's name: return only this agent's magnitude.
        """
        if agent is None:
            return self._rounds.contingencies.ask(self, self._role, schedule, responses, name, shared)
        contingencies, behavior, k = self._rounds.contingencies, self._named(responses), self.index(agent)
        if not name and contingencies.caller is not None:
            use, asking = (self._name, str(schedule), behavior), (contingencies.caller, k, shared)
            if contingencies.this_tick.get(use) == asking:
                raise asked_twice(schedule)
            contingencies.this_tick[use] = asking
        return contingencies.ask_once(self, self._role, schedule, behavior, name, shared).item(k)

    def consume(self, reinforcer: str, magnitudes: Any) -> Array:
        """Give reinforcers of a named kind, and return what they are worth under the model's `Motivation`."""
        model, motives, subjects = self.model, self._rounds.contingencies.motives, self._members.subjects
        declared = (name for name, p in parameters_of(type(model)).items() if isinstance(p, Motivation))
        motivation = getattr(model, next(declared, ""), None)
        if reinforcer not in motives.names:
            check_spelling(reinforcer, motivation)
            motives.kind(reinforcer)
        motives.update(motivation, len(subjects.arrays.now), self._rounds.clock.tick)
        given = one_each(magnitudes, len(self), "magnitudes")
        return motives.consume(reinforcer, self._numbers, given, self._rounds.clock.tick + 1)

    # Space

    def neighbors(self, values: Any = 1, agent: Organism | int | None = None, weighted: bool = False) -> Any:
        """For each organism, the sum of the values of its neighbors; by default, their number.

        `values` may be the name of a behavior, to count the neighbors who emitted it. With an `agent`, and a name or no
        values, the result is that agent's count alone. If `weighted`, each counts by the weight of its edge.
        """
        places = self._places()  # first, so that a move or a new edge is noticed
        if agent is not None:
            counted = values if isinstance(values, int) else self._named(values)
            memo, key = self._rounds.this_turn, (self._name, counted, weighted)
            if key not in memo:
                memo[key] = self.neighbors(counted, None, weighted)
            return memo[key].item(self.index(agent))
        sums = (
            self.did(values).astype(float)
            if isinstance(values, str)
            else for_each(values, len(places), "neighbors' value")
        )
        entry(sum_neighbors)(self._links(weighted), places, sums)
        return sums

    def random_neighbors(self, weighted: bool = False) -> Array:
        """The index of one neighbor of each organism, drawn at random.

        One with no neighbor has its own index. It sits the round out, unless the neighbors are given to `observe`.
        So to watch one neighbor and play with one, draw twice.
        """
        places, links = self._places(), self._links(weighted)
        if weighted and not (links.weights >= 0).all():
            raise RuleError("to draw a neighbor by weight, no edge may weigh less than 0.")
        points = self.model.rng.random(len(places)) * self.neighbors(weighted=weighted)
        order, picked = places.argsort(kind="stable"), np.arange(len(places))
        firsts = places[order].searchsorted(np.arange(len(links.starts)))
        entry(pick_neighbors)(links, places, order, firsts, points, picked)
        self._leave_out(id(picked), picked)
        return picked

    def link(self, one: Organism | int, other: Organism | int, weight: float = 1) -> None:
        """On a network, join two organisms by an edge of this weight. A weight of 0 parts them.

        Either can be a newborn. One that shares its node, as a child does at first, gets a node of its own that has
        the same neighbors. Nobody is linked to itself.
        """
        space = self.model.space
        graph = weighted_graph(space)
        ends = [end if isinstance(end, Organism) else self.agents[self.index(end)] for end in (one, other)]
        for end in ends:
            if end.model is not self.model or end.cell is None:
                raise RuleError(f"agent {end.unique_id} has no place in the network.")
        if ends[0] is not ends[1]:
            set_edge(graph, own_node(space, ends[0]), own_node(space, ends[1]), float(weight))
            self._rounds.neighborhood.forget_counts()

    def rewire(self) -> None:
        """Read the links between cells again, after you have connected cells yourself. A graph's are seen at once."""
        self._rounds.neighborhood.read_space()

    @property
    def coordinates(self) -> Array:
        """Each organism's column and row on a grid, with shape (organisms, 2). One with no cell has -1."""
        places = self._places()
        return np.where((places == NOWHERE)[:, None], NOWHERE, self._grid().coordinates[places])

    def move(self, right: Any = 0, up: Any = 0) -> None:
        """Move each organism by so many cells of a grid. One that would leave it, or enter a full cell, stays."""
        cells = self._cells_at(right, up)
        (moving,) = (cells != NOWHERE).nonzero()
        self._rounds.neighborhood.move(moving + self._span.start, cells[moving])

    def layer(self, name: str) -> Array:
        """The amounts of a resource in all cells, by column and row. Change them in place."""
        layer = getattr(self._grid().space, str(name), None)
        if not isinstance(getattr(layer, "data", None), Array):
            raise RuleError(
                f"the grid has no layer {name!r}. Make one with grid(self, layers={{{name!r}: 1}})."
            )
        return layer.data  # type: ignore[union-attr]

    def sense(self, layer: str, right: Any = 0, up: Any = 0) -> Array:
        """The amount of a resource in each organism's cell, or so many cells away. Beyond the edge it is 0."""
        cells = self._cells_at(right, up)
        return np.where(cells == NOWHERE, 0, self.layer(layer).take(self._grid().flat[cells]))

    def take(self, layer: str, amount: Any = 1) -> Array:
        """Let each organism take up to this much from its cell, one at a time in random order. Return what each got."""
        data, flat, amounts = self.layer(layer), self._grid().flat, for_each(amount, len(self), "the amount")
        if data.dtype.kind != "f" and (amounts % 1).any():
            raise RuleError(f"the layer {layer!r} holds whole numbers, so no fraction can be taken from it.")
        if not (amounts >= 0).all():
            raise RuleError("the amount to take must be from 0 up.")
        stock = data.take(flat).astype(float)
        entry(take_in_order)(stock, self._places(), self.model.rng.permutation(len(self)), amounts)
        data.put(flat, stock)
        return amounts

    @property
    def _span(self) -> slice:
        return self._members.span_of(self._role)

    @property
    def _numbers(self) -> Array:
        return self._members.numbers_of(self._role)

    def _leave_out(self, key: object, partners: Array) -> None:
        """Have those who are their own partners sit the round out."""
        (alone,) = (partners == np.arange(len(partners))).nonzero()
        if len(alone) and self._rounds.playing:
            self._rounds.alone[key] = self._acts_as.decision, alone + self._span.start, partners

    def _truth(self, value: bool) -> int:
        return value if self._rounds.contingencies.caller is None else _TRUTHS[value]

    def _did(self) -> Array:
        return self._rounds.parts[self._place].did

    def _marked(self, who: Any) -> Array:
        marks = np.asarray(who)
        if marks.dtype != bool or marks.shape not in ((), (len(self),)):
            raise RuleError(
                f"who must be one agent, or True or False for each of the {len(self)}, not {who!r:.80}."
            )
        return marks if marks.ndim else np.full(len(self), marks)

    def _named(self, behavior: Any) -> str:
        if not isinstance(behavior, str):
            raise RuleError(f"with agent=, give the name of a behavior, not {behavior!r:.80}.")
        return behavior

    def _places(self) -> Array:
        places = self._rounds.neighborhood.places()
        return places if self._role is None else places[self._span]

    def _links(self, weighted: bool) -> Links:
        neighborhood = self._rounds.neighborhood
        return neighborhood.weighted_links() if weighted else neighborhood.links

    def _grid(self) -> Neighborhood:
        neighborhood = self._rounds.neighborhood
        neighborhood.places()
        if len(getattr(neighborhood.space, "dimensions", ())) != 2:
            raise RuleError("this needs a grid with two dimensions. Return grid(self) from make_space.")
        return neighborhood

    def _cells_at(self, right: Any, up: Any) -> Array:
        """The cell that lies so far from each organism's, or NOWHERE."""
        grid, places = self._grid(), self._places()
        (width, height), (x, y) = grid.cell_at.shape, grid.coordinates.take(places, axis=0).T
        x, y = x + for_each(right, len(x), "steps", np.int64), y + for_each(up, len(y), "steps", np.int64)
        inside = places != NOWHERE
        if not grid.space.torus:
            inside &= (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.where(inside, grid.cell_at.take(x % width * height + y % height), NOWHERE)


class Society(Group):
    """Everyone in a model that has several roles. Its behaviors and stimuli are numbered as in the records."""

    @property
    def behavior(self) -> Array:
        members = self._members
        own = np.maximum(self._did() - ACTED, OTHER)
        return members.repertoire.codes[members.roles, IN_MODEL + 1 + own]

    def emit(self, stimulus: Any = None, who: Any = None, offered: Any = None) -> Any:
        if stimulus is not None or offered is not None:
            self.show(stimulus)
        emitted = super().emit(None, who)
        if np.ndim(emitted):
            return np.where(emitted == OTHER, OTHER, self.behavior)
        return OTHER if who is NOBODY else self.behavior.item(self.index(who))

    def show(self, stimulus: Any) -> None:
        role = next(iter(self._by_role))
        raise RuleError(
            f"each role has its own stimuli and behaviors. Give them to a role's group, such as group.{role}."
        )

    def did(self, behavior: str, agent: Organism | int | None = None) -> Any:
        self._members.repertoire.behaviors[behavior]  # raises for a name that no role has
        marks = np.zeros(len(self), bool)
        for group in self._by_role.values():
            if behavior in group._acts_as.behaviors:
                marks[group._span] |= group.did(behavior)
        return marks if agent is None else self._truth(marks.item(self.index(agent)))

    def counts(self) -> dict[str, int]:
        counts = [group.counts() for group in self._by_role.values()]
        return {name: sum(own.get(name, 0) for own in counts) for name in self._members.repertoire.behaviors}


def _choose_one(weights: Array, point: float) -> Any:
    """The index that lies at this share of the weights, or NOBODY if they add up to 0."""
    if weights.dtype == bool:
        (marked,) = weights.nonzero()
        return marked.item(int(point * len(marked))) if len(marked) else NOBODY
    passed = weights.cumsum()
    if len(weights) and not (weights.min() >= 0 and passed[-1] < np.inf):
        raise RuleError("weights must be finite numbers from 0.")
    return int(passed.searchsorted(point * passed[-1], "right")) if len(weights) and passed[-1] else NOBODY


def _pair_off(single: Array, partners: Array) -> Array:
    """Make the first half of these members and the second half each other's partners."""
    half = len(single) // 2
    first, second, odd = single[:half], single[half : 2 * half], single[2 * half :]
    partners[first], partners[second], partners[odd] = second, first, odd
    return partners


def _keep_pairs(members: Members, key: Any, span: slice) -> Array:
    """Each one's partner within a span of the members. Pairs last, and those who have none are paired off."""
    mates, numbers = (
        members.column(key, lambda new: members.numbers[new], np.int64)[span],
        members.numbers[span],
    )
    partners, own = members.indices(mates) - span.start, np.arange(len(numbers))
    present = (partners >= 0) & (partners < len(numbers))
    mutual = present & (mates[np.where(present, partners, 0)] == numbers) & (partners != own)
    mates[:] = numbers[_pair_off(own[~mutual], partners)]
    return partners
