"""Gathers the registration sheet from the settings and the method that a server would really run."""

import json
import platform
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import requires
from pathlib import Path
from typing import Any

from minutebook_indexing.add.enrichers.captions import Captions
from minutebook_indexing.add.enrichers.ocr import Ocr
from minutebook_indexing.code import is_installed, versions_of
from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.method import METHOD_VERSION, Method
from minutebook_indexing.profile.facts import Facts, flatten
from minutebook_indexing.profile.files import built_in_profiles
from minutebook_server.config.overrides import Setting, as_flags
from minutebook_server.config.settings import MIB, Settings
from minutebook_server.freeze import findings
from minutebook_server.freeze.changes import find_changes, public_part
from minutebook_server.freeze.identity import VERSION, fingerprint, sha256, shaping
from minutebook_server.freeze.repository import Repository, find_repository
from minutebook_server.freeze.sources import OUR_PACKAGES, Sources, files_of
from minutebook_server.wire.content import IMAGE_BYTES
from minutebook_server.wire.results import RESPONSE_BYTES
from minutebook_server.wire.search import MAX_TOP_K

Sheet = dict[str, Any]
CREDIT = f"Built on Minutebook {VERSION}, by the Minutebook contributors, under the MIT licence."
_SECRET = ("api_keys", "keys", "database_url")


def gather(
    settings: Settings,
    method: Method,
    commit: str,
    outputs: Collection[Path],
    lines: Sequence[Setting] = (),
    baseline: bool = False,
) -> Sheet:
    """`outputs` are the sheet's own files, JSON first, which do not make a tree dirty. It holds no time or secret."""
    sources = Sources(method.units.values())
    facts = shaping(settings, method, sources)
    repository = find_repository(sources.homes[OUR_PACKAGES[0]] / "__init__.py")
    commit = commit or (repository.line("rev-parse", "--verify", "HEAD") if repository else "")
    is_release = baseline and not repository  # installed as a package: its version and fingerprint name it
    uncommitted = _uncommitted(repository, commit, settings, sources, outputs) if repository and commit else []
    changes = find_changes(settings, facts, repository)
    found = [
        *findings.of_models(method),
        *findings.of_changes(changes, settings.entry.changes),
        *([] if is_release else findings.of_source(commit, uncommitted)),
        *findings.of_settings(settings),
    ]
    found = [finding for finding in found if not baseline or finding.code in findings.OF_A_BASELINE]
    generative = sorted({card.name for card in method.cards.values() if card.generative})
    return {
        "entry": settings.entry.model_dump(mode="json", exclude={"changes", "data", "original_commit"}),
        "baseline": baseline,
        "version": VERSION,
        "method": METHOD_VERSION,
        "commit": commit,
        "dirty": bool(uncommitted),
        "profile": Path(settings.profile).stem,
        "fingerprint": fingerprint(facts),
        "run": serve_command(settings, _public_flags(lines, facts), next(iter(outputs))),
        "needs_key": settings.has_keys or settings.require_key,
        "findings": [finding._asdict() for finding in sorted(found, key=lambda one: one.level != findings.PROBLEM)],
        "generative_model": ", ".join(generative) or "N/A",
        "models": _models(method),
        "images": {
            "originals_stored": True,
            "originals_returned": settings.evidence.images,
            "ocr": any(isinstance(unit, Ocr) for unit in method.enrichers.values()),
            "captions": any(isinstance(unit, Captions) for unit in method.enrichers.values()),
        },
        "limits": _limits(settings),
        "data": settings.entry.data,
        "credit": CREDIT,
        "changes": {"described": list(settings.entry.changes), **asdict(changes)},
        "dependencies": {"Python": platform.python_version()} | versions_of({*_requirements(), *sources.versions()}),
        "shaping": facts,
    }


def serve_command(settings: Settings, flags: Iterable[str], sheet: Path) -> str:
    return shlex.join(["minutebook", "serve", "--profile", settings.profile, *flags, "--frozen", str(sheet)])


def _public_flags(lines: Sequence[Setting], facts: Facts) -> Iterator[str]:
    """The `--set` flags, less whatever the rest of the sheet leaves out."""
    for line in lines:
        public = public_part(flatten({name: it for name, it in line.table.items() if name not in _SECRET}), facts)
        if public == flatten(line.table, whole=True):
            yield from as_flags([line])
        else:
            yield from (f"--set={name}={json.dumps(value, ensure_ascii=False)}" for name, value in public.items())


def _uncommitted(
    repository: Repository, commit: str, settings: Settings, sources: Sources, outputs: Collection[Path]
) -> list[str]:
    """What differs from the commit; also the entrant's own files that git ignores, or that lie outside the tree."""
    if not repository.line("rev-parse", "--verify", f"{commit}^{{commit}}"):
        raise ConfigurationError(f"--commit: the repository here has no commit {commit}")
    needed = {
        path
        for name, home in sources.homes.items()
        if name not in OUR_PACKAGES and not is_installed(home)
        for path in files_of(home)
    }
    if settings.profile not in built_in_profiles():
        needed.add(Path(settings.profile).expanduser().resolve())
    differing = repository.changed_since(commit) | (needed - repository.tracked())
    return repository.names(differing - {path.resolve() for path in outputs})


def _models(method: Method) -> list[dict[str, Any]]:
    return [
        {
            "unit": place,
            **asdict(card),
            "prompt_sha256": sha256(card.prompt) if card.prompt else "",
            "service": findings.host_of(method.units[place], card)
            or ("outside service" if card.revision == "hosted" else "local"),
        }
        for place, card in method.cards.items()
    ]


def _limits(settings: Settings) -> dict[str, int]:
    return {
        "workers": settings.workers,
        "adds_at_once": settings.workers * settings.queue_requests,
        "searches_at_once": settings.workers * settings.queue_requests,
        "body_mib": settings.max_body_mib,
        "image_mib": IMAGE_BYTES // MIB,
        "image_pixels": settings.max_image_pixels,
        "response_mib": RESPONSE_BYTES // MIB,
        "top_k": MAX_TOP_K,
        "result_tokens": settings.evidence.max_tokens,
    }


def _requirements() -> list[str]:
    lines = [line for line in requires("minutebook") or () if "extra ==" not in line]
    return [re.split(r"[^\w.-]", line)[0].lower() for line in lines]
