"""Input tokens for each issue: `python -m benchmarks.speed.prompt_size DATASET`.

Scripted models take the agents through a short, a longer and an endless exploration.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import typer

from core.evidence.report.relevance import retrieve
from core.reasoners.agents.reasoner import Agents
from core.reasoners.agents.token_budget import count_tokens
from core.reasoners.channel import ReplySchema
from core.reasoners.llm.litellm_import import litellm
from core.reasoners.spending import Usage
from core.reasoners.transcript import Exchange, Prompt, Transcript
from tools.datasets.rows import explore_row, index_rows

ITERATIONS = 10
SENTENCE = "passes the value on without the check that the report expects, so the result is wrong."
# The SearchAgent's turns of calls, the CausalAgent's in each iteration, and whether it says done.
SCRIPTS = {
    "Finishes at once, and is done": (0, 0, True),
    "Finishes at once, reads once, and is done": (0, 1, True),
    "Searches once, reads once, and is done": (1, 1, True),
    f"Searches twice, and goes on for {ITERATIONS} iterations": (2, 0, False),
}


def _exact_tokens(text: str) -> int:
    """Counts with cl100k_base, the tokenizer that litellm bundles."""
    return len(litellm.encode(model="gpt-4", text=text))


@dataclass
class ScriptedModel:
    searches: int
    readings: int
    stops: bool
    room: int
    name: str = "scripted"
    sizes: list[int] = field(default_factory=list)
    estimate_ratios: list[float] = field(default_factory=list)

    def ask(self, prompt: Prompt, form: ReplySchema, transcript: Transcript) -> Exchange:
        size = _exact_tokens(prompt.text)
        self.sizes.append(size + _exact_tokens(json.dumps(form.tools or form.schema)))
        self.estimate_ratios.append(size / count_tokens(prompt.text))
        section = "# Candidates" if form.tools else "# Neighbours of its code"
        lines = prompt.question.partition(section)[2].split("\n")
        listed = [
            line[2:].partition(" (")[0] for line in lines if line.startswith("- ") and ".py" in line
        ]
        turn = int(prompt.title.partition("turn ")[2] or 1)
        return Exchange(prompt, json.dumps(self._reply(listed, bool(form.tools), turn)), Usage())

    def _reply(self, listed: list[str], is_search: bool, turn: int) -> object:
        if is_search and turn <= self.searches:
            name = listed[turn].rpartition(".")[2]
            return _calls(search_vertex={"name": name}, search_edge={"target": listed[turn]})
        if not is_search and turn <= self.readings and listed:
            return _calls(read_code={"vertex": listed[0]})
        sub_issues = [
            {
                "text": f"This code {SENTENCE}",
                "code": [{"vertex": id_, "role": "change", "score": 0.5}],
                "psi": 0.6,
            }
            for id_ in listed[: 3 if is_search else 2]
        ]
        if is_search:
            return _calls(finish={"sub_issues": sub_issues})
        return {"sub_issues": sub_issues, "done": self.stops}


def _calls(**tools: object) -> object:
    return {"calls": [{"tool": name, "arguments": it} for name, it in tools.items()]}


def main(dataset: Path, rows: int = 40, room: int = 100_000) -> None:
    models: dict[str, list[ScriptedModel]] = {script: [] for script in SCRIPTS}
    for row, rdfs in index_rows(dataset, rows):
        relevance = retrieve(rdfs, row.problem_statement)
        for script, plan in SCRIPTS.items():
            models[script].append(model := ScriptedModel(*plan, room))
            explore_row(row, relevance, Agents(model), ITERATIONS)
    print("| The model | Prompts | Input tokens an issue | At most | Largest prompt |")
    print("|---|--:|--:|--:|--:|")
    for script, own in models.items():
        totals, prompts = [sum(it.sizes) for it in own], fmean(len(it.sizes) for it in own)
        largest = max(size for it in own for size in it.sizes)
        print(
            f"| {script} | {prompts:.0f} | {fmean(totals):,.0f} | {max(totals):,} | {largest:,} |"
        )
    ratios = [ratio for own in models.values() for it in own for ratio in it.estimate_ratios]
    print(f"Counted tokens over estimated: mean {fmean(ratios):.2f}, most {max(ratios):.2f}")


if __name__ == "__main__":
    typer.run(main)
