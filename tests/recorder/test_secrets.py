"""Made-up secrets in everyday shapes stay out of a recording, and ordinary values stay in."""

import gzip
import hashlib
import json

import pytest

from core.recording.format import Call
from core.recording.values import MASK, PartChange, Value, ValueKind, find_table_problem
from core.redaction import Redactor
from graphlocator.trace.redact import redact_values

# In each, `S` is a secret of its own. `keep` gets it under a harmless name.
SHAPES = {
    "header pair": "keep([('Authorization', 'Basic ' + S)])",
    "pair of bytes": "keep([(b'cookie', b'sid=' + S.encode())])",
    "pair from JSON": "keep([['x-api-key', S]])",
    "name and value": "keep({'name': 'DB_PASSWORD', 'value': S})",
    "login pair": "fetch(auth=('ann', S))",
    "login in a dict": "keep({'auth': ('ann', S)})",
    "argument list": "keep(['dump', '--user', 'ops', '--password', S])",
    "argument with =": "keep(['dump', '--api-key=' + S])",
    "appended argument": "append(['dump', '--password'], S)",
    "joined argument": "keep(['mysql', '-p' + S])",
    "curl's login": "keep(['curl', '-u', 'ann:' + S])",
    "command line": "keep(f'dump --password {S} --quiet')",
    "quoted command": 'keep(f\'Command {["dump", "--password", S]} failed\')',
    "raw header": "keep(f'GET / HTTP/1.1\\r\\nAuthorization: Basic {S}\\r\\n')",
    "raw header in bytes": "keep(f'Proxy-Authorization: Token {S}\\r\\n'.encode())",
    "digest": 'keep(f\'Authorization: Digest username="ann", response="{S}"\')',
    "third cookie": "keep(f'Cookie: theme=dark; lang=cy; sid={S}\\r\\n')",
    "cookie set": "keep(f'Set-Cookie: sid={S}; Path=/')",
    "bearer": "keep('Bearer ' + S)",
    "tail of a key": "keep(pem(LINES * 50 + S))",
    "tail of a cut key": "keep(pem(LINES * 9000 + S))",
    "encrypted key": "keep(pem(f'Proc-Type: 4,ENCRYPTED\\nDEK-Info: DES-CBC,0A\\n\\n{S}'))",
    "key in JSON": "keep(json.dumps({'text': pem(LINES + S)}))",
    "key without its start": "keep(pem(LINES + S + '\\n' + LINES)[50:])",
    "key as lines": "keep(pem(LINES + S).splitlines())",
    "login with a slash": "keep(f'postgres://ann:a/b{S}@db/shop')",
    "login with an @": "keep(f'smtp://ann@shop.example:p@{S}@mail.example')",
    "login with no user": "keep(f'redis://:{S}@cache:6379/0')",
    "token as user": "keep(f'https://{S}@git.example/shop.git')",
    "query": "keep(f'https://shop.example/?next=/a?b=1&access_token={S}')",
    "connection string": "keep(f'Server=db;Uid=ann;Pwd={S};')",
    "JSON": "keep(json.dumps({'client_secret': S}))",
    "JSON in JSON": "keep(json.dumps([json.dumps({'password': S})]))",
    "XML": "keep(f'<password>{S}</password>')",
    "SQL": "keep(f\"CREATE USER ann IDENTIFIED BY '{S}'\")",
    "db_pw": "keep(SimpleNamespace(db_pw=S))",
    "named tuple": "keep(namedtuple('Login', 'user password')('ann', S))",
    "closure": "signer(S)()",
    "header in two spellings": "keep([(b'X-Api-Key', b'x-api-key', S.encode())])",
    "split URL": "keep(urlsplit(f'redis://:{S}@cache'))",
    "tuple as key": "keep({('db', 'password'): S})",
    "password with punctuation": "keep(f'password=a(b,{S} user=ann')",
    "passphrase in YAML": "keep(f'db:\\n  password: my own {S}\\n')",
    "shortened by pytest": "keep({'password': S}); keep(f'assert {S[:9]}...{S[-9:]} == 1')",
    "setting": "keep({'MAPS_KEY': S})",
    "key of a dict": "keep({'api_keys': {S: 'ann'}})",
    "named by an argument": "put('password', S)",
    "environment": "os.environ.clear(); os.environ['MAIL_PASS'] = S; keep(os.environ)",
    "met before it is named": "keep('got ' + S); keep({'password': S})",
    "entry of tokens": "keep({'tokens': {'access': S}})",
    "value of a token": "keep({'token': {'value': S}})",
    "field of a token": "keep({'token': SimpleNamespace(value=S)})",
    "entry of keys": "keep({'keys': {'stripe': {'live': S}}})",
    "short flag": "keep(['mysql', '-u', 'root', '-p', S])",
    "short flag in a text": "keep(f'mysql -u root -p {S}')",
    "flat headers": "keep(['Accept', '*/*', 'X-Api-Key', S, 'Host', 'h'])",
    "flat headers with a scheme": "keep(['Authorization', 'Token ' + S, 'Host', 'h'])",
    "list in JSON": "keep(json.dumps({'passwords': ['a', S]}))",
    "dict in JSON": "keep(json.dumps({'tokens': {'access': S}}))",
    "name and value in JSON": "keep(json.dumps({'name': 'DB_PASSWORD', 'value': S}))",
    "value and name in JSON": "keep(json.dumps({'value': S, 'name': 'DB_PASSWORD'}))",
    "name and value in YAML": "keep(f'- name: DB_PASSWORD\\n  value: {S}')",
    "block in YAML": "keep(f'password: |\\n  first\\n  {S}\\nuser: ann')",
    "netrc": "keep(f'machine db login ann password {S}')",
    "line of a netrc": "keep(f'  password {S}')",
    "login with an @ and a slash": "keep(f'postgres://ann:p@ss/{S}@db/x')",
    "Stripe": "keep('sk_' + 'live_' + S)",
    "Google": "keep('AI' + 'za' + S)",
    "Hugging Face": "keep('hf' + '_' + S)",
    "SendGrid": "keep('SG' + '.' + 'a1' * 11 + '.' + S)",
    "Slack's webhook": "keep('https://hooks.slack.com/services/T01/B02/' + S)",
    "Discord's webhook": "keep('https://discord.com/api/webhooks/123/' + S)",
    "exception": "fail(f'no entry to amqp://ann:{S}@queue')",
}
CARDS = ["4111 1111 1111 1111", "5555555555554444", "3782-822463-10005"]
PROGRAM = """
import json, os
from collections import namedtuple
from types import SimpleNamespace
from urllib.parse import urlsplit
LINES = "TWFkZVVw" * 8 + "\\n"
def keep(item): return item
def fetch(auth): pass
def signer(given):
    signing_key = given
    def sign(): return len(signing_key)
    return sign
def put(name, value): pass
def append(words, word): words.append(word)
def fail(text): raise ValueError(text)
pem = "-----BEGIN RSA PRIVATE KEY-----\\n{}\\n-----END RSA PRIVATE KEY-----\\n".format
for line, secret in json.load(open("cases.json")):
    try:
        exec(line, dict(globals(), S=secret))
    except ValueError:
        pass
"""


def secret_for(shape):
    return "q7" + hashlib.sha256(shape.encode()).hexdigest()[:22]


def test_no_everyday_shape_reaches_the_file(project):
    cases = [(line, secret_for(shape)) for shape, line in SHAPES.items()]
    cases += [("keep('paid with ' + S)", it) for it in CARDS]
    files = {"main.py": PROGRAM, "cases.json": json.dumps(cases)}
    run = project.trace(files, "main.py", flags=["--calls", "200"])
    assert run.done.returncode == 0
    assert len(run.calls("keep")) >= sum(line.startswith("keep") for line, _ in cases)
    unpacked = gzip.decompress((project.folder.parent / "run.glrun").read_bytes()).decode()
    assert [it for it in SHAPES if secret_for(it)[-8:] in unpacked] == []
    assert [it for it in CARDS if it in unpacked] == []


def test_ordinary_values_stay(project):
    script = """
        TOKEN_BLOCK_BEGIN, MAX_TOKENS = "block_begin", 100000
        def parse(end_tokens, ignore_tokens, token, key, argv, settings, url):
            return TOKEN_BLOCK_BEGIN, MAX_TOKENS
        settings = {"PWD": "/srv/shop", "SESSION_COOKIE_AGE": 1209600, "SORT_KEY": "created_at"}
        parse(
            ("name:endfor", "name:else"), {"linecomment_begin"}, "variable_begin", "api_key",
            ["--password", "--quiet"], settings, "http://shop.example:8080/@ann?to=a@b.example",
        )
        """
    recording = project.trace(script).recording
    assert recording.values
    assert [it for it in recording.values if it.masked] == []


def test_what_only_stands_near_a_telling_name_stays(project):
    script = """
        def parse(token, tokens, keys, fields, commands, texts):
            pass
        parse(
            {"type": "name", "value": "getHTTPResponseCode"}, ["password", "=", "user_input", ";"],
            {"sort": "address_line1"}, ["id", "password", "address_line1", "X-Api-Key", "Host", ""],
            [["mkdir", "-p", "build/lib3"], ["pytest", "-p", "no:cacheprovider"]],
            ["the password expired", '{"password": {"type": "string"}}', "has_auth(user, 'read')"],
        )
        """
    assert [it for it in project.trace(script).recording.values if it.masked] == []


def test_a_change_shows_nothing_that_its_input_masks(project):
    script = """
        class Header:
            def __init__(self, name, value):
                self.name, self.value = name, value
        class Password:
            pass
        def rotate(entry, header, held, plain):
            entry["value"] = "correct horse battery".upper()
            header.value = ["staple gun".upper()]
            held.text = "tin whistle".upper()
            plain["value"] = "dark"
        entry = {"name": "DB_PASSWORD", "value": "purple monkey dish".upper()}
        header = Header("X-Api-Key", None)
        rotate(entry, header, Password(), {"name": "theme", "value": None})
        """
    run = project.trace(script)
    texts = " ".join(it.text for it in run.recording.values)
    assert [it for it in ("HORSE", "STAPLE", "WHISTLE", "MONKEY") if it in texts] == []
    after = {it.path: run.table[it.after].text for it in run.call("rotate").changes}
    assert (after["entry['value']"], after["plain['value']"]) == (MASK, "dark")


@pytest.mark.parametrize(
    "copy",
    [
        "dict(os.environ)",
        "{**os.environb, 'MODE': 'x'}",
        "{k: v for k, v in os.environ.items() if k in ('OPENAI', 'REGION')}",
        "sorted(os.environ.items())",
        "[f'{k}={v}' for k, v in os.environ.items()]",
    ],
)
def test_a_copy_of_the_environment_shows_no_value(project, copy):
    script = f"""
        import os
        os.environ["AZURE_SAS"] = "loaded later".upper()
        ENV = {copy}
        def start(env, region):
            if isinstance(env, dict):
                env["EXTRA"] = "added last".upper()
            return len(ENV)
        start(ENV, os.environ["REGION"])
        """
    run = project.trace(script, OPENAI="marzipan lantern", REGION="eu-north-1")
    texts = " ".join(it.text for it in run.recording.values)
    assert [it for it in ("marzipan", "LOADED", "ADDED") if it in texts] == []
    assert run.call("start").arguments["region"] == "'eu-north-1'"


def test_a_keyword_named_password_does_not_hide_its_kind_everywhere(project):
    script = """
        class Kind(tuple):
            pass
        def classify(keywords, kind):
            pass
        keyword = Kind(["Keyword"])
        keyword.parent = Kind(["Generic"])
        classify({"PASSWORD": keyword, "SELECT": keyword}, keyword)
        """
    assert "'Keyword'" in project.trace(script).call("classify").arguments["kind"]


def text(it, **fields):
    return Value(ValueKind.TEXT, it, **fields)


def mask(values, call):
    masked, (call,) = redact_values(values, [call], ["f"], Redactor())
    assert find_table_problem(masked) is None
    return masked, call


def test_masked_labels_stay_distinct_and_paths_follow_them():
    labels = tuple(f"['{secret_for(it)}']" for it in "ab")
    values = [text("ann"), text("bob"), Value(ValueKind.MAP, "", (0, 1), labels)]
    change = PartChange(f"owners{labels[1]}", 1, 0)
    masked, call = mask(values, Call(0, inputs={"api_keys": 2, "owners": 2}, changes=[change]))
    owners = masked[call.inputs["owners"]]
    assert (owners.labels, owners.masked) == (("['<masked 1>']", "['<masked 2>']"), True)
    assert call.changes[0].path == "owners['<masked 2>']"


@pytest.mark.parametrize(
    ("head", "tail", "shown"),
    [
        ("it is open ses", "same and more", f"it is {MASK}|{MASK} and more"),
        ("it is 9f3k2m8x1q", "7h2k9d4s1z and more", f"it is {MASK}|{MASK} and more"),
        ("a plain begin", "ning and more", "a plain begin|ning and more"),
    ],
)
def test_a_cut_through_a_secret_leaves_neither_half(head, tail, shown):
    values = [text("open sesame"), text(head + tail, missing=500, gap=len(head))]
    masked, call = mask(values, Call(0, inputs={"password": 0, "page": 1}))
    page = masked[call.inputs["page"]]
    assert f"{page.text[: page.gap]}|{page.text[page.gap :]}" == shown


def test_any_number_of_secrets_is_masked_where_they_recur():
    secrets = [secret_for(str(it)) for it in range(1000)]
    values = [*map(text, secrets), Value(ValueKind.LIST, "", tuple(range(1000)))]
    values.append(text(" ".join(secrets)))
    masked, call = mask(values, Call(0, inputs={"log": 1001, "passwords": 1000}))
    assert masked[call.inputs["log"]].text.split() == [MASK] * 1000
