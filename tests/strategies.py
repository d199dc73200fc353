"""Hypothesis strategies for the whole schedule grammar and every parameter's whole range."""

from hypothesis import strategies as st

from operantlab import schedules as s
from operantlab.engine import Choice, Flag, Integer, Number, parameters_of

whole = st.integers(1, 12) | st.integers(1, 10**12)
mean = whole | st.floats(1, 12)
maybe = st.none() | whole
shaped = {
    "magnitude": st.just(1) | st.floats(0, 1e6, exclude_min=True),
    "delay": st.just(0) | st.integers(0, 40),
}


def simple(**shape):
    return st.one_of(
        *(st.builds(kind, **shape) for kind in (s.CRF, s.EXT)),
        *(st.builds(kind, whole, **shape) for kind in (s.FR, s.FT, s.DRO)),
        *(st.builds(kind, mean, **shape) for kind in (s.VR, s.RR, s.VT, s.RT)),
        *(st.builds(kind, mean, hold=maybe, **shape) for kind in (s.VI, s.RI)),
        *(st.builds(kind, whole, hold=maybe, **shape) for kind in (s.FI, s.DRL)),
        st.builds(s.PR, whole, step=st.none() | st.floats(0, 1e12), break_after=maybe, **shape),
        st.builds(s.PR, whole, factor=st.floats(1, 1000), **shape),
    )


def combined(kind, parts, last=None, **options):
    def build(first, final, **chosen):
        return kind(*first, final, **chosen)

    return st.builds(
        build, st.lists(parts, min_size=1, max_size=3), parts if last is None else last, **options
    )


def outlet(**shape):
    earning = simple(**shape) | combined(s.Tandem, simple(), simple(**shape))
    return earning | st.builds(s.Punished, earning, simple(**shaped))


def concurrent(parts):
    return combined(s.Concurrent, parts, cod=st.integers(0, 5)) | combined(
        s.Concurrent, parts, cod=whole, signal_cod=st.booleans()
    )


chain = combined(s.Chain, outlet(), outlet(**shaped), conditioned=st.floats(0, 4))
component = st.one_of(
    outlet(**shaped),
    chain,
    concurrent(outlet(**shaped) | chain),
    combined(s.Concurrent, st.builds(s.RI, mean) | st.builds(s.FI, whole), dependent=st.just(True)),
    combined(s.Chain, concurrent(outlet()), outlet(**shaped)),
)


def phase(parts):
    return st.builds(s.Phase, parts, whole, maybe) | st.builds(s.Phase, parts, reinforcers=whole)


procedure = component | st.one_of(
    combined(kind, component | phase(component), ticks=maybe, reinforcers=maybe, shuffled=st.booleans())
    for kind in (s.Multiple, s.Mixed)
)
schedules = procedure | phase(procedure) | combined(s.Phases, phase(procedure), procedure | phase(procedure))


def parameters(kind, **own):
    """Any values of an agent's declared parameters."""
    ranges = {}
    for name, p in parameters_of(kind).items():
        if isinstance(p, Integer):
            ranges[name] = st.integers(p.low, p.high)
        elif isinstance(p, Number):
            ranges[name] = st.floats(
                p.low, p.high, exclude_min=p.exclude == p.low, exclude_max=p.exclude == p.high
            )
        elif isinstance(p, Choice | Flag):
            ranges[name] = st.sampled_from(getattr(p, "choices", (False, True)))
    return st.fixed_dictionaries(ranges | own)
