"""A notebook's cells and unread code, in all that the command line and an agent are told."""

import re

from core.exploration import commands
from service.agents.outside_agent import OutsideAgent
from service.agents.repository import Repository
from service.exploring.explorer import start
from tests.rdfs.notebooks import RAINFALL, REPORT, WEEKLY
from tests.support import write

TRACEBACK = """It crashes on a dry day

ValueError                                Traceback (most recent call last)
Cell In[9], line 1
----> 1 weekly_total(range(DAYS))

Cell In[8], line 4, in weekly_total(days)
      3 def weekly_total(days):
----> 4     return sum(max(read_gauge(day)) for day in days)

ValueError: max() arg is an empty sequence
"""


def test_the_terminal_the_json_and_the_exports_count_by_cell(tmp_path, call, document):
    folder = write(tmp_path / "p", RAINFALL | {"src/dry.rs": ""})
    issue = write(tmp_path, {"issue.md": f"{TRACEBACK}Or is it dry.rs?"}) / "issue.md"
    _, out, err = call("locate", folder, "--issue", issue)
    assert f"{WEEKLY} (cell 3)" in out
    assert "is where the traceback ends" in out
    assert "1 .rs file was not read." in err
    assert "The report points at src/dry.rs, which was not read." in err
    id_ = re.search(r"Exploration (\w+)", out)[1]
    assert "(cell 3, line 4) " in call("show", id_)[1]
    first, second = document("confirm", id_, WEEKLY)["locations"]
    assert [first[it] for it in ("cell", "start_line", "end_line", "lines")] == [3, 3, 4, [4]]
    assert "cell" not in second
    note = call("export", id_, "--format", "note")[1]
    assert "`rainfall.ipynb`, cell 3, lines 3 to 4" in note
    assert "\n3:3  def weekly_total(days):\n" in note
    assert "rainfall.ipynb, cell 3, line 3" in call("export", id_, "--format", "html")[1]


def test_an_outside_agent_reads_by_cell(workspace, tmp_path):
    agent = OutsideAgent(Repository(workspace, write(tmp_path / "p", RAINFALL)), "agent: a", str)
    id_ = re.match(r"Exploration (\w+)", agent.start_exploration(REPORT))[1]
    assert (
        "gave cell 3, lines 3 to 4\n"
        f"{WEEKLY} (function, in cell 3, numbered as cell:line)\n```\n3:3 def weekly_total(days):"
    ) in agent.read_code(id_, vertex=WEEKLY)


def test_a_reporters_own_cell_is_no_frame_of_a_module(workspace, tmp_path):
    folder = write(tmp_path / "p", {"rain.py": "def weekly_total(days): ..."})
    here = start(workspace, str(folder), TRACEBACK).apply(commands.Search())
    assert here.case(here.cig).relevance.mentions.frames == {}
