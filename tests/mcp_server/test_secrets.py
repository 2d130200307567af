"""An agent's report is masked, and the agent is told so. The secret is made up."""

from tests.support import ISSUE


def test_an_agents_report_is_masked(served):
    agent = served.start(f"No entry to pg://ann:k3y9x7q2@db\n\n{ISSUE}")
    assert "The report is kept with 1 secret masked." in agent.opening
    assert agent.newest.exploration.title == "No entry to pg://ann:<masked>@db"
