"""The live lab as a Solara app. Start it with `operantlab serve` or `solara run server.py`."""

import warnings

from solara.server import settings

from operantlab.views.app import lab_routes

settings.telemetry.mixpanel_enable = False
settings.main.mode = "production"  # in development mode, Solara's page reports to its makers
settings.kernel.cull_timeout = "1h"  # how long a tab that vanished without a goodbye keeps its memory
settings.theme.title = "operantlab"
settings.theme.show_banner = False

warnings.filterwarnings(
    "ignore", "Cookies with samesite"
)  # advice on embedding, which the lab has no use for

routes = lab_routes()
