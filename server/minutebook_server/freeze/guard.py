"""Keeps a frozen server from starting as anything but what its sheet records."""

import json
from pathlib import Path

from minutebook_indexing.errors import ConfigurationError
from minutebook_indexing.method import Method
from minutebook_indexing.profile.facts import Facts
from minutebook_server.config.settings import Settings
from minutebook_server.freeze.identity import fingerprint, shaping

NAMED_CHANGES = 6
SHOWN_CHARS = 50


def require_frozen(settings: Settings, method: Method) -> None:
    if settings.frozen is None:
        return
    profile, then = _read(settings.frozen.expanduser())
    now = shaping(settings, method)
    changed = [name for name in then | now if name not in then or name not in now or then[name] != now[name]]
    if not changed:
        return
    named = [f"{name} was {_shown(then, name)} and is {_shown(now, name)}" for name in changed[:NAMED_CHANGES]]
    more = [f"and {len(changed) - NAMED_CHANGES} more"] if len(changed) > NAMED_CHANGES else []
    mend = "Undo that, or freeze a new version"
    if profile != Path(settings.profile).stem:
        mend = f"It was frozen with the profile {profile!r}: see --profile"
    raise ConfigurationError(f"This is not the version in {settings.frozen}: {'; '.join(named + more)}. {mend}")


def _read(path: Path) -> tuple[str, Facts]:
    try:
        sheet = json.loads(path.read_bytes())
        profile, facts, recorded = str(sheet["profile"]), dict(sheet["shaping"]), sheet["fingerprint"]
    except OSError as error:
        raise ConfigurationError(f"Cannot read {path} ({error.strerror}): `minutebook freeze` writes it") from None
    except (ValueError, LookupError, TypeError):
        raise ConfigurationError(f"{path} is not the JSON file that `minutebook freeze` writes") from None
    if fingerprint(facts) != recorded:
        raise ConfigurationError(f"{path} was edited, and no longer matches its own fingerprint: restore it")
    return profile, facts


def _shown(facts: Facts, name: str) -> str:
    text = json.dumps(facts[name]) if name in facts else "absent"
    return text if len(text) <= SHOWN_CHARS else f"{text[:SHOWN_CHARS]}..."
