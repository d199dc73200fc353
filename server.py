"""The live lab as a Solara app. Start it with `operantlab serve` or `solara run server.py`."""

import os
import warnings

from solara.server import settings

settings.telemetry.mixpanel_enable = False
settings.main.mode = "production"  # in development mode, Solara's page reports to its makers
settings.kernel.cull_timeout = "1h"  # how long a tab that vanished without a goodbye keeps its memory
os.environ.setdefault("REACTON_FAST", "1")  # a frame then skips the parts of the page that did not change
settings.theme.title = "operantlab"
settings.theme.show_banner = False

# Solara's advice on embedding and on Mesa 3.3's source is nothing that a user can act on.
warnings.filterwarnings("ignore", "Cookies with samesite|.*solara_viz.py")

from operantlab.views.app import lab_routes  # noqa: E402

routes = lab_routes()
