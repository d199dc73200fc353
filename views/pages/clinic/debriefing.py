"""What the student is told at the end of a case. Each number and each verdict is read from the client's sessions."""

import pandas as pd

from ...names import counted
from .model import Client

FUNCTIONS = {"attention": "Attention", "escape": "Escape", "automatic": "Automatic", "none": "No function"}
PROBLEM, REQUEST = "B_problem_per_min", "B_request_per_min"
REDUCTION = 80  # the percent below baseline at which training ends
MAINTAINED_BY = {
    "attention": "got attention",
    "escape": "got a break",
    "automatic": "made its own reinforcer",
}


def goal(sessions: pd.DataFrame) -> float:
    """The highest rate of problem behavior that counts as treated."""
    return sessions[PROBLEM][sessions["phase_name"] == "baseline"].mean() * (100 - REDUCTION) / 100


def debriefing(client: Client, sessions: pd.DataFrame) -> list[str]:
    """Paragraphs with the truth, and with how the student's answer and treatment did."""
    truth, named = FUNCTIONS[client.function].lower(), FUNCTIONS[client.answer].lower()
    found = FUNCTIONS[client.diagnoses()["diagnosis"].iloc[0]].lower()
    verdict = "You named it." if named == truth else f"You said {named}."
    lines = [f"The truth: {truth}. {verdict} A fixed rule for reading this analysis says {found}."]
    if client.plan == "nothing":
        return [*lines, "You gave no treatment."]
    phases = {str(name): rows for name, rows in sessions.groupby("phase_name")}
    baseline, training = phases["baseline"][PROBLEM].mean(), phases["training"]
    last = training.iloc[-1]
    worked = last["met"] and client.plan == client.function
    course = (
        f"In {len(training)} sessions of training, problem behavior {'fell' if worked else 'went'} from "
        f"{baseline:.1f} a minute in baseline to {last[PROBLEM]:.1f}, and requests ended at {last[REQUEST]:.1f}."
    )
    if client.function == "none":
        return [
            *lines,
            "There was no function to treat: no consequence was a reinforcer for this client.",
            course,
        ]
    if client.plan != client.function:
        cause = f"Problem behavior still {MAINTAINED_BY[client.function]}, and requests did not get that."
        return [*lines, f"You treated a wrong function. {cause}", course]
    lines.append(f"You treated the true function. {course}")
    if worked:
        return [*lines, *_relapse(client, phases, goal(sessions))]
    missed = f"Training missed its goal, which is two sessions in a row at {REDUCTION}% below baseline."
    return [*lines, " ".join([missed, _earned(training), *_still_reinforced(client)])]


def _relapse(client: Client, phases: dict[str, pd.DataFrame], limit: float) -> list[str]:
    """What became of a behavior that training had brought under the limit, and why."""
    thinned, retrained = (phases[name][PROBLEM].iloc[-1] for name in ("thinning", "retraining"))
    extinction, home = (phases[name][PROBLEM].max() for name in ("resurgence", "renewal"))
    course = [
        f"It came back in thinning, and ended at {thinned:.1f} when a reinforcer took 8 requests."
        if thinned > limit
        else f"At the end of thinning it was still low, at {thinned:.1f}.",
        f"When requests stopped working, it {_outcome(thinned, extinction, limit, 'resurged')}.",
        f"Retraining {'left it at' if retrained > limit else 'ended with it low, at'} {retrained:.1f}.",
        f"At home it {_outcome(retrained, home, limit, 'was renewed')}.",
    ]
    causes = []
    if max(thinned, extinction, retrained, home) > limit:
        causes += _still_reinforced(client)
    if thinned > limit or extinction > limit:
        causes.append("A request competes with problem behavior only as long as it pays well enough.")
    if retrained > limit:
        causes.append(_earned(phases["retraining"]))
    elif home > limit:
        causes.append("Training took place in the clinic, and at home problem behavior had paid before.")
    return [" ".join(sentences) for sentences in (course, causes) if sentences]


def _outcome(before: float, highest: float, limit: float, relapsed: str) -> str:
    if highest <= limit:
        return f"was low, at {highest:.1f} or less"
    return f"{'reached' if before > limit else f'{relapsed}, and reached'} {highest:.1f}"


def _earned(phase: pd.DataFrame) -> str:
    requests, problems, paid = (phase[name].sum() for name in ("B_request", "B_problem", "R2"))
    name = phase["phase_name"].iloc[0]
    if not requests:
        return f"The client never made a request in {name}, so none could be reinforced."
    seldom = "seldom tried asking, and " if 10 * requests < problems else ""
    return f"In {name} the client {seldom}was reinforced for {paid:,} of {counted(requests, 'request')}."


def _still_reinforced(client: Client) -> list[str]:
    causes = []
    if client.function == "automatic":
        causes.append("This problem behavior makes its own reinforcer, which no treatment can withhold.")
    if client.integrity < 1:
        causes.append(
            f"In treatment, the therapist had a {100 * (1 - client.integrity):.3g}% chance of reinforcing "
            "each problem behavior, and of missing each reinforcer for a request."
        )
    return causes
