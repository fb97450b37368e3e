import json
import re

from minutebook_indexing.method import METHOD_VERSION
from tests.indexing import pinning
from tests.servers import ROOT

MEND = "Results have changed. Raise METHOD_VERSION, say so in CHANGELOG.md, and run: python -m tests.indexing.pinning"


def test_the_method_version_rises_whenever_results_change():
    pinned = json.loads(pinning.FILE.read_text("utf-8"))
    assert pinned.pop("method") == METHOD_VERSION, MEND
    now = pinning.current()
    for profile, results in now["results"].items():
        for query, items in results.items():
            assert pinning.agree(pinned["results"][profile][query], items), f"{profile}, {query}: {items}. {MEND}"
    assert pinning.agree(pinned, now), MEND


def test_the_server_and_the_changelog_name_that_version(server):
    assert server.http.get("/info").json()["method"] == METHOD_VERSION
    assert re.search(r"[Mm]ethod (\d+)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == str(METHOD_VERSION)
    assert f'version: "{server.http.get("/info").json()["version"]}"' in (ROOT / "CITATION.cff").read_text("utf-8")
