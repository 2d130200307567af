"""What each command prints, for people or as JSON."""

from graphlocator.cli.printing.calls import print_calls, print_question
from graphlocator.cli.printing.exploration import print_exploration, warn_of_edits, warn_of_unread
from graphlocator.cli.printing.others import (
    print_cache,
    print_changes,
    print_index,
    print_list,
    print_results,
)

__all__ = [
    "print_cache",
    "print_calls",
    "print_changes",
    "print_exploration",
    "print_index",
    "print_list",
    "print_question",
    "print_results",
    "warn_of_edits",
    "warn_of_unread",
]
