"""Made-up MED-PC files."""

CODES = {120: "B1", 130: "B2", 540: "R1", 640: "R2"}
EVENTS = ["0.010", "51.130", "100.120", "200.540", "200.120", "300.120", "400.130", "400.640", "900.020"]


def session(values, width=5):
    """One session with the values in array A."""
    rows = "".join(
        f"{i:6}:" + "".join(f"{value:>13}" for value in values[i : i + width]) + "\n"
        for i in range(0, len(values), width)
    )
    header = "Start Date: 01/02/24\nEnd Date: 01/02/24\nSubject: 007\nMSN: conc\nB:       0.000\n"
    return f"{header}A:\n{rows}C:\n     0:        7.120\n"
