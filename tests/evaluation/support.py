import json

from tests.support import write

CODE = {
    "shop/cart.py": "class Cart:\n    def total(self):\n        return 1\n",
    "shop/tax.py": "def tax_rate():\n    return 2\n",
}
TOTAL, RATE = "shop/cart.py::Cart.total", "shop/tax.py::tax_rate"


def patch_of(path, old, new):
    number = CODE[path].split("\n").index(old) + 1
    return f"--- a/{path}\n+++ b/{path}\n@@ -{number} +{number} @@\n-{old}\n+{new}\n"


TOTAL_FIX = patch_of("shop/cart.py", "        return 1", "        return only_in_the_fix")
RATE_FIX = patch_of("shop/tax.py", "    return 2", "    return 3")


def row(id_, source, issue="Cart.total is wrong", patch=TOTAL_FIX):
    return {"instance_id": id_, "source": str(source), "problem_statement": issue, "patch": patch}


def project(folder, remark=""):
    """The remark makes it a snapshot of its own."""
    return write(folder, CODE | {"shop/__init__.py": f"# {remark}\n"})


def jsonl(rows):
    return "".join(json.dumps(it, ensure_ascii=False) + "\n" for it in rows)
