"""The usual soft limit of 1,024 open files is far from what a full host needs."""

import resource

from meshkit_host._base.settings import Settings

_FOR_A_RUNTIME = 24


def files_needed(settings: Settings) -> int:
    return _FOR_A_RUNTIME * settings.max_runtimes + settings.max_subscribers


def files_allowed(settings: Settings) -> int:
    """Return as many of the open files needed as the hard limit allows."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = files_needed(settings)
    return needed if hard == resource.RLIM_INFINITY else min(needed, hard)


def raise_file_limit(settings: Settings) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < (allowed := files_allowed(settings)):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
