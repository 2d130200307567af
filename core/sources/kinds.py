"""Tells code in any language by its suffix, so that what is not read can be listed."""

# Programs, and templates that hold them. Markup, styles, settings and data are no code.
CODE_SUFFIXES = frozenset(
    {
        *("c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "m", "mm", "rs", "zig", "nim"),
        *("swift", "dart", "cs", "fs", "vb", "razor", "cshtml", "pas", "adb", "sol", "asm"),
        *("java", "kt", "scala", "groovy", "clj", "cljs", "jsp", "go", "py", "pyx", "pxd", "pyw"),
        *("rb", "erb", "php", "pl", "pm", "lua", "tcl", "r", "jl", "f", "f90", "gd", "sql"),
        *("ex", "exs", "erl", "hs", "ml", "elm", "el", "lisp", "rkt", "sh", "bash", "zsh", "ps1"),
        *("vue", "svelte", "astro", "coffee"),
    }
)


def is_code(path: str) -> bool:
    stem, _, suffix = path.rpartition(".")
    return suffix.lower() in CODE_SUFFIXES and stem[-1:] not in ("", "/")
