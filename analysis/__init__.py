"""Tables in, fits and figures out, for simulated and real subjects alike."""

from .matching import fit_matching, matching_residuals

__all__ = ["fit_matching", "matching_residuals"]
