"""The `pygress` command. Each subcommand is the `command` of a module here, imported only when chosen."""

import gc
import importlib

import click

COMMANDS = {
    "run": "Serve traffic: the control plane and a supervised Envoy.",
    "serve": "Run the control plane alone, for Envoys elsewhere or for istiod.",
    "bootstrap": "Print the bootstrap of an Envoy that follows `serve`.",
    "companion": "Run the process that checks passwords and calls Dubbo for one Envoy.",
    "drain": "Let an Envoy's clients finish before it is stopped.",
    "envoy-admin": "Print a page of an Envoy's admin interface, from its socket.",
    "check": "Report errors in manifests, and what will differ.",
    "render": "Print the generated Envoy or Istio configuration.",
    "explain": "Show which route takes a request, and why.",
    "compare": "Send the same requests to two gateways and list the differences.",
    "inject": "Add the sidecar to the workloads in a file.",
    "webhook": "Serve the sidecar injector as an admission webhook.",
    "agent": "Run the sidecar inside a pod.",
}
_ALLOCATIONS_PER_COLLECTION = 50_000  # at Python's 700, collecting is a tenth of the time of importing


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        module = cmd_name.replace("-", "_")
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="pygress")
def main() -> None:
    """Run ingress-nginx and Higress manifests on stock Envoy."""
