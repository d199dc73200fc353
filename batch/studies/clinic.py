"""The clinic: functional analysis, communication training and relapse.

ETBD clients whose problem behavior is maintained by attention, escape or its own consequences go through a
multielement functional analysis, communication training with extinction, thinning, and tests for resurgence and
renewal. Clients with no function are the control. This is our own construction, after Morris & McDowell (2021) and
Hagopian & Falligant (2023). It is no evidence about people.
"""

import pandas as pd
import seaborn as sns

from operantlab.analysis import plot_single_case
from operantlab.batch import sweep
from operantlab.batch.studies import Report
from operantlab.models import Clinic

FUNCTIONS = ["attention", "escape", "automatic", "none"]
RATE = "B_problem_per_min"


def course(model: Clinic) -> pd.DataFrame:
    """Each client's problem behavior per minute at the turning points of its course."""
    sessions = model.sessions()
    rates = sessions.groupby(["phase_name", "AgentID"])[RATE]
    training = sessions[sessions.phase_name == "training"].groupby("AgentID")
    first, last = rates.first(), rates.last()
    return pd.DataFrame(
        {
            "baseline": rates.mean()["baseline"],
            "training": last["training"],
            "thinning": last["thinning"],
            "resurgence": rates.mean()["resurgence"],
            "retraining": last["retraining"],
            "renewal": first["renewal"],
            "met": training.met.any(),
        }
    )


def error_of(percents: pd.Series) -> float:
    """The standard error of a percentage. Two successes and two failures are added, so that 100% has one too."""
    share = (percents.sum() / 100 + 2) / (len(percents) + 4)
    return 100 * (share * (1 - share) / (len(percents) + 4)) ** 0.5


def run(repetitions: int = 100, seed: int = 1) -> Report:
    report = Report(__doc__, seed, repetitions)
    design = {"function": FUNCTIONS, "n": repetitions}

    report.section(
        "Does the analysis find the true function?",
        """For a client with no function, the truth is 'none'. A few sessions of play give a poor estimate of the
        criterion lines, so even pure noise is called 'none' in only 47%, 66% and 87% of cases, with 2, 4 and 8
        sessions of each condition.""",
    )
    factors = {"mutation_rate": [0.05, 0.1, 0.3, 0.5], "analysis_sessions": [2, 4, 8], "treated": "nothing"}
    found = sweep(Clinic, design | factors, seed=seed, measure=Clinic.diagnoses)
    found["right"] = 100.0 * (found.diagnosis == found.function)
    usual = found.query("mutation_rate == 0.1 and analysis_sessions == 4")
    for function, clients in usual.groupby("function", sort=False):
        report.expect(
            f"Percent found right: {function}", clients.right, above=25, error=error_of(clients.right)
        )
    accuracy = found.pivot_table("right", ["function", "analysis_sessions"], "mutation_rate", sort=False)
    accuracy = accuracy.round().astype(int).add_prefix("mutation ")
    accuracy = accuracy.rename_axis(["function", "sessions of each condition"]).reset_index()
    report.table("accuracy", accuracy, "Percent of clients whose function was found. Guessing would give 25.")

    report.section(
        "Treatment as its integrity falls", "In a lapse, problem behavior is reinforced or a request is not."
    )
    clients = sweep(Clinic, design | {"integrity": [1, 0.9, 0.8, 0.6, 0.4]}, seed=seed, measure=course)
    clients["reached"] = 100.0 * clients.met
    caption = "Clients who reached an 80% reduction within ten sessions of training."
    ax = report.figure("integrity", caption, panel=(6, 3.5))
    sns.lineplot(
        clients, x="integrity", y="reached", hue="function", style="function", markers=True, seed=seed, ax=ax
    )
    ax.set(xlabel="Treatment integrity", ylabel="Percent of clients", xlim=(1.02, 0.38), ylim=(-3, 103))
    sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1), frameon=False)
    treated = clients[clients.integrity == 1].set_index(["function", "AgentID"])
    for function in FUNCTIONS[:2]:
        # Each client is paired with the control of its number, so that the error covers both.
        own, control = treated.loc[function], treated.loc["none"]
        report.expect(
            f"{function}: change in rate by training", own.training - own.baseline, below=0, basis="ours"
        )
        report.expect(
            f"{function}: rise when requests stop working",
            own.resurgence - own.thinning,
            above=0,
            basis="ours",
        )
        excess = own.resurgence - control.resurgence
        report.expect(f"{function}: resurgence above the control's rate", excess, above=0, basis="ours")
        excess = own.renewal - control.renewal
        report.expect(f"{function}: renewal above the control's rate", excess, above=0, basis="ours")
    stages = ["baseline", "training", "thinning", "resurgence", "retraining", "renewal"]
    means = treated.groupby("function", sort=False)[stages].mean().round(1).reset_index()
    caption = (
        "Problem behavior per minute, with full integrity. Baseline and resurgence are means of three sessions. "
        "Renewal is the first session back at home, and the others are the last session of their phase."
    )
    report.table("course", means, caption)
    report.table("clients", clients, "Each client.")

    model = Clinic(rng=seed)
    model.run_model()
    ax = report.figure(
        "client", "One client whose problem behavior is maintained by attention.", panel=(11, 3.5)
    )
    plot_single_case(model.sessions(), y=RATE, axes=[ax])
    return report


if __name__ == "__main__":
    print(run().write("clinic"))
