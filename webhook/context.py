"""The runtime that serves the present request."""

from flask import current_app

from outerlayer.runtime import Runtime


def runtime() -> Runtime:
    found: Runtime = current_app.extensions["outerlayer"]
    return found
