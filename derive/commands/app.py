"""`derive app`: serve the page."""

from argparse import Namespace

from derive.app.server import serve
from derive.commands.output import Exit


def run(options: Namespace) -> Exit:
    serve(options.port, options.serve, open_browser=not options.no_browser)
    return Exit.DONE
