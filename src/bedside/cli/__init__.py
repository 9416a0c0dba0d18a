"""The `bedside` command."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, UnusedCliTokensError

import bedside
from bedside.cli import monitor, predict, recalibrate, samplesize, validate
from bedside.cli.flags import OPTIONS
from bedside.errors import listed

app = App(
    name="bedside",
    help="Would a clinical prediction model do more good than harm? Start with `bedside demo`.",
    version=bedside.__version__,
    help_format="plaintext",
    group_arguments=Group("Arguments", sort_key=0),
    group_parameters=OPTIONS,
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app.command(validate.validate)
app.command(validate.demo)
app.command(validate.report)
app.command(predict.predict)
app.command(recalibrate.recalibrate)
app.command(monitor.monitor)
app.command(samplesize.samplesize)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"bedside: {record.getMessage()}", file=sys.stderr)  # A progress bar stands in for that stream.


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if arguments is None:
        # A short run would spend a fifth of its time searching the libraries' own objects for garbage.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        log = logging.getLogger("bedside")
        log.setLevel(logging.INFO)
        log.addHandler(_Notices())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a label that the terminal cannot spell is no failure
    try:
        return int(app(arguments, exit_on_error=False, print_error=False) or 0)
    except UnusedCliTokensError as error:
        print(
            f"bedside: {listed(error.unused_tokens or [])} belongs to no flag. Repeat a flag for each value "
            "(--risk old --risk new), and put quotes round a value with spaces.",
            file=sys.stderr,
        )
        return 2
    except (bedside.InputError, CycloptsError) as error:
        hint = " See `bedside --help`." if isinstance(error, CycloptsError) else ""
        print(f"bedside: {error}{hint}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("bedside: Interrupted. Earlier results are unchanged.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as under `| head`; Python must not try to flush there again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
