"""The HTTP service: an API, an OpenAI-compatible endpoint with repair, and one page."""

from semlens.core import needing

with needing("serve", "semlens serve"):
    import python_multipart  # noqa: F401 (Starlette would miss it only at the first upload)

    from semlens.service.app import create_app
    from semlens.service.running import serve

__all__ = ["create_app", "serve"]
