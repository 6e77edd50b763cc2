"""`meshkit models`."""

import meshkit as mk
from meshkit_host.cli._launch_flags import Given, as_options, with_launch_flags
from meshkit_host.cli._options import ProviderArgument
from meshkit_host.cli._output import JsonOption, print_json, print_table


@with_launch_flags(["cwd", "command", "env", "roots", "read", "sandbox"])
def models(provider: ProviderArgument, *, flags: Given, as_json: JsonOption = False) -> None:
    """List the models that a provider can use. It starts the program, and spends nothing."""
    with mk.connect_sync(provider, **as_options(flags)) as agent:
        offered = agent.models()
    if as_json:
        for model in offered:
            print_json(model)
    else:
        rows = [(m.id, m.label, ", ".join(m.reasoning_efforts) or None) for m in offered]
        print_table(["model", "label", "efforts"], rows, whole=["model"])
