"""What a member's checkout adds to its launch."""

from pathlib import Path

from meshkit import LaunchError
from meshkit.hosting import MemberOptions
from meshkit_host._checkouts.repository import repository_at
from meshkit_host._rules.teams.checkouts import CheckoutPlan


def checkout_options(
    checkout: CheckoutPlan, working_path: Path, others: MemberOptions, home: Path
) -> MemberOptions:
    """Return the options to lay over the `others`, and make the clone if it is due. This blocks.

    It goes by `working_path`, since a conversation stays in the folder where it began.
    """
    (colleagues := checkout.clone.parent).mkdir(mode=0o700, parents=True, exist_ok=True)
    options = MemberOptions(visible=[colleagues])
    in_clone = working_path.is_relative_to(checkout.clone)
    if checkout.read_only:
        kept = [*checkout.read_only, *([] if in_clone else [working_path])]
        options["read_only"] = [path for path in kept if path.is_dir()]
    if not in_clone:
        return options
    checkout.make_clone(home)
    if source := repository_at(checkout.source, home):
        options["visible"] = [colleagues, source.common_dir]  # For `git pull`.
        if working_path == checkout.clone:
            working_path /= checkout.source.resolve().relative_to(source.top)
    # The member can make a link of it, and whatever that leads to would be writable.
    if not working_path.resolve().is_relative_to(checkout.clone):
        raise LaunchError(f"{working_path} is a link that leaves the checkout; remove the link")
    working_path.mkdir(parents=True, exist_ok=True)
    return options | {"cwd": working_path, "roots": [checkout.clone, *(others.get("roots") or ())]}
