"""The page's own files. They hold no data, so they need no key: it is the page that asks for one."""

from pathlib import Path

MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
FILES = {
    "/ui" if path.name == "index.html" else f"/ui/{path.name}": path
    for path in Path(__file__).with_name("page").iterdir()
    if path.suffix in MEDIA_TYPES
}
"""By the path at which each is served."""
