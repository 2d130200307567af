"""Input tokens for each issue: `python -m benchmarks.prompt_size DATASET`.

A scripted model searches twice, finishes, and then keeps two neighbours in each of 10 iterations.
"""

import json
from pathlib import Path
from statistics import fmean

import typer

from benchmarks.dataset import indexed_rows, stepped
from core.cig.transcript import Exchange, Prompt, Usage
from core.progress import Progress
from core.reasoners.agents.asking import Form
from core.reasoners.agents.budget import tokens
from core.reasoners.agents.reasoner import Agents
from core.reasoners.llm.library import litellm
from core.retrieval.relevance import retrieve

ITERATIONS = 10
SEARCHING_TURNS = 2
SENTENCE = "passes the value on without the check that the report expects, so the result is wrong."


def _counted(text: str) -> int:
    """By cl100k_base, the tokenizer that litellm bundles."""
    return len(litellm.encode(model="gpt-4", text=text))


class ScriptedModel:
    name = "scripted"
    room = 100_000

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.estimate_ratios: list[float] = []

    def ask(self, prompt: Prompt, form: Form, progress: Progress) -> Exchange:
        size = _counted(prompt.text)
        self.sizes.append(size + _counted(json.dumps(form.tools or form.schema)))
        self.estimate_ratios.append(size / tokens(prompt.text))
        section = "# Candidates" if form.tools else "# Neighbours of its code"
        lines = prompt.question.partition(section)[2].split("\n")
        listed = [
            line[2:].partition(" (")[0] for line in lines if line.startswith("- ") and ".py" in line
        ]
        return Exchange(prompt, json.dumps(self._reply(listed, bool(form.tools))), Usage())

    def _reply(self, listed: list[str], is_search: bool) -> object:
        sub_issues = [
            {
                "text": f"This code {SENTENCE}",
                "code": [{"vertex": id_, "role": "change", "score": 0.5}],
                "psi": 0.6,
            }
            for id_ in listed[: 3 if is_search else 2]
        ]
        if not is_search:
            return {"sub_issues": sub_issues}
        if len(self.sizes) > SEARCHING_TURNS:
            return {"calls": [{"tool": "finish", "arguments": {"sub_issues": sub_issues}}]}
        vertex = listed[len(self.sizes)]
        return {
            "calls": [
                {"tool": "search_vertex", "arguments": {"name": vertex.rpartition(".")[2]}},
                {"tool": "search_edge", "arguments": {"target": vertex}},
            ]
        }


def main(dataset: Path, rows: int = 40) -> None:
    models, iterations = [], []
    for row, rdfs in indexed_rows(dataset, rows):
        models.append(model := ScriptedModel())
        relevance = retrieve(rdfs, row.problem_statement)
        iterations.append(len(stepped(row, relevance, Agents(model), ITERATIONS)) - 1)
    totals = [sum(model.sizes) for model in models]
    ratios = [ratio for model in models for ratio in model.estimate_ratios]
    print(f"{len(totals)} issues, {fmean(iterations):.1f} iterations each")
    print(f"Input tokens an issue: mean {fmean(totals):,.0f}, most {max(totals):,}")
    print(f"Largest prompt: {max(max(model.sizes) for model in models):,}")
    print(f"Counted tokens over estimated: mean {fmean(ratios):.2f}, most {max(ratios):.2f}")


if __name__ == "__main__":
    typer.run(main)
