"""A report is masked before it is stored or sent. All secrets here are made up."""

import json
import re
import sys

import pytest

from core.exploration.commands import AddRun
from core.redaction import redact_report
from service.evaluation.datasets import read_dataset
from service.exploring.explorer import start
from service.workspace import Workspace
from tests.support import command, write

SECRET = "marzipan-lantern"
SCRIPT = """
import os
def connect(login):
    raise ValueError(f"the warehouse does not know the login {login}")
connect(os.environ["SHOP_API_KEY"])
"""


def record(folder, monkeypatch, *flags):
    """Gives the traceback. The recording is run.glrun."""
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    write(folder, {"main.py": SCRIPT})
    arguments = ["--output", folder / "run.glrun", *flags, "--", sys.executable, folder / "main.py"]
    report = command("trace", *arguments).stderr.partition("Recorded ")[0]
    assert SECRET in report
    return report


def test_a_quoted_secret_reaches_no_file_and_no_export(call, home, shop, monkeypatch, tmp_path):
    (tmp_path / "issue.txt").write_text(record(shop, monkeypatch, "--no-values"))
    code, out, err = call(
        "locate", shop, "--issue", tmp_path / "issue.txt", "--run", shop / "run.glrun", "--json"
    )
    assert code == 0, err
    assert "The report is kept with 1 secret masked." in err
    id_ = json.loads(out)["exploration"]
    exports = [call("export", id_, "--format", it)[1] for it in ("note", "markdown", "html")]
    assert all("does not know the login" in it and SECRET not in it for it in [out, *exports])
    assert not [it for it in home.rglob("*") if it.is_file() and SECRET.encode() in it.read_bytes()]


def test_a_recording_tells_a_secret_that_only_its_program_knew(workspace, shop, monkeypatch):
    report = record(shop, monkeypatch)
    monkeypatch.delenv("SHOP_API_KEY")
    run = AddRun("run.glrun", (shop / "run.glrun").read_bytes())
    exploration = start(workspace, str(shop), report, evidence=[run]).exploration
    assert exploration.issue == report.replace(SECRET, "<masked>").strip()


def test_a_visitor_cannot_test_guesses_at_the_hosts_secrets(home, shop, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    report = f"Is it {SECRET}? Mine is at pg://ann:k3y9x7q2@db."
    issue = start(Workspace(home, "ann"), str(shop), report).exploration.issue
    assert issue == f"Is it {SECRET}? Mine is at pg://ann:<masked>@db."


def test_a_datasets_reports_are_masked(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    row = {"problem_statement": f"No entry for {SECRET}", "patch": "x", "repo": "a/b", "rev": "1"}
    (read,) = read_dataset(json.dumps(row).encode(), "rows.jsonl").rows
    assert read.issue == "No entry for <masked>"


@pytest.mark.parametrize(
    "report",
    [
        "curl -H 'Authorization: Token «9f3k2m8x1q7h»' https://shop.example",
        "Cookie: theme=dark; sid=«9f3k2m8x1q7h»",
        "connect(password='«k3y9x7q2»') says that «k3y9x7q2» is wrong",
        "GET /stock?token=«9f3k2m8x1q7h2k9d4s1z»&page=2",
        "get(url, auth=('ann', '«Uzpa2cY7Jk18RFxv»')), HTTPBasicAuth(user, '«k3y9x7q2»')",
        "[('Authorization', 'Token «9f3k2m8x1q7h»'), ('Cookie', 'a=b; sid=«7h2k9d4s1z»')]",
        "[('X-Api-Key', '«Uzpa2cY7Jk18RFxv»')] and ['password', 'address_line1']",
        "SECRET_KEY=«django-insecure-a8#k(2@x)z&q9w!e7r5t_y3u1i» DEBUG=1",
        "SECRET_KEY=«k(2@x)z&q=9w!e7r5t_y3u1i»",
        "os.getenv('DB_PASSWORD', '«k3y9x7q2»'), env('API_KEY', default='«7h2k9d4s1z»')",
        "DB_PASSWORD=«Tr0ub4dor&3xyz» and /in?password=«k3y9x7q2»&page=2",
        "postgres://ann:«p@ss/w0rd9x»@db/x and https://ann:«k3y9x7q2»@git.example/a.git@v1",
        '{"passwords": ["«Uzpa2cY7Jk18RFxv»"]}, {"name": "DB_PASSWORD", "value": "«k3y9x7q2»"}',
        "password: |\n  «Uzpa2cY7Jk18RFxv»\nuser: ann",
        "{'tokens': {'access': '«Uzpa-2cY7J_k18RF-xvQe»'}} and tokens=['getHTTPResponseCode']",
        "secrets: |\n  user: ann\n  password: «hunter22»",
        "SECRET_KEY=«django-insecure-qp7-mje4sz=-q+y9g(p*y6»",
        "machine db login ann password «k3y9x7q2»",
        "auth=('user', 'pass'), os.getenv('DB_PASSWORD', 'changeme'), PASSWORD=read(args[1])",
        "The card «4111 1111 1111 1111» is refused",
        "-----BEGIN PRIVATE KEY-----«\nTWFkZVVwTWFkZVVwTWFkZVVw\nTWFk\n»-----END PRIVATE KEY-----",
        "It connects with «fern-4471-quill», as «marzipan» and not marzipan_cake",
        "authenticate(password=form.password1, token=self.token) and password: required",
        "User(password='secret'), postgres://user:pass@host and Authorization: Bearer <token>",
        "sk-learn-compatible-estimators, hf_hub_download_to_cache, key='a1b2c3d4e5'",
        "MAX_TOKENS is 100000 with postgres, at 4111111111111111 ns, in /srv/shop",
        "text.startswith('-----BEGIN PRIVATE KEY-----') and '-----END PRIVATE KEY-----' in text",
    ],
)
def test_only_what_is_surely_a_secret_is_masked(report):
    environment = {
        "DATABASE_URL": "pg://ann:fern-4471-quill@db",
        "MAIL_PASSWORD": "marzipan",
        "POSTGRES_PASSWORD": "postgres",
        "MAX_TOKENS": "100000",
        "PWD": "/srv/shop",
    }
    masked = redact_report(re.sub("[«»]", "", report), environment)
    assert masked == re.sub("«[^»]*»", "<masked>", report)
