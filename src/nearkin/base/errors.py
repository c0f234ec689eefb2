"""The one error that bad input raises, and how a program words what it reports."""

import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches


class InputError(ValueError):
    """The user's table, settings or model cannot be used. The message says why and what to do."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the known name closest to `name`, or else lists them."""
    by_folded = {item.casefold(): item for item in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]}?"
    return f"Choose from {listing(by_folded.values(), most=12)}."


def listing(items: Iterable[object], most: int = 5) -> str:
    """Join items for a sentence: 'a, b and c', or 'a, b and 7 more'."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def tally_by_name(counts: Iterable[int], names: Iterable[str]) -> str:
    """Return '3 in age and 1 in height', leaving out the names that have none."""
    return listing(f"{n:,} in {name}" for n, name in zip(counts, names, strict=True) if n)


def count(number: int, noun: str, plural: str = "") -> str:
    """Return '1 row' or '1,200 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def wrapped(text: str, first: str = "") -> str:
    return textwrap.fill(
        text, 96, initial_indent=first, subsequent_indent=" " * len(first), break_on_hyphens=False
    )


def check_lines(checks: Iterable[str]) -> list[str]:
    return [wrapped(check, "Check: ") for check in checks]


def printable(text: str) -> str:
    """Return `text` with the control characters that a terminal would obey spelled out."""
    return re.sub(r"[\0-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def tell(*notes: str) -> None:
    """Print notes for the user, away from the results on stdout."""
    for note in notes:
        print(printable(note), file=sys.stderr)


@contextmanager
def plain_exits() -> Iterator[None]:
    """End the program with one line and an exit code, where a traceback would help nobody."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes stdout again on the way out, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        tell("Stopped.")
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(130)  # A usual exit would wait for each thread to finish its step.
    except InputError as error:
        _exit(f"Error: {error}", 2)
    except MemoryError:
        _exit("Error: out of memory. Use fewer rows, splits or values of k.", 1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _exit(f"Error: {place}{error.strerror or error}.", 1)


def _exit(message: str, code: int) -> None:
    tell(message)
    sys.exit(code)
