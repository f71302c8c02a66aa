"""The HTTP service: an API, an OpenAI-compatible endpoint with repair, and one page. FastAPI loads on first use."""

from semlens.service.loading import create_app
from semlens.service.running import serve

__all__ = ["create_app", "serve"]
