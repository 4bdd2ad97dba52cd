"""Every secret here is made up, and built from pieces so that secret scanners pass this file."""

import json
import shutil
import subprocess
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engram.text.redact import REDACTED, redact

NOISE = "q7Zk2Vw9" + "Xb4Nc8Lm1Rt6" + "Yh3Jd5Fg0PsAe2Uo"
PASSWORD = "hunter" + "2!x"
GIT_HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
PREFIXES = "sk- sk-proj- sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb- AIza hf_ npm_ gsk_ xai- pnu_"
TOKENS = [
    *(prefix + NOISE for prefix in PREFIXES.split()),
    "AKIA" + NOISE[:16].upper(),
    "123456789:" + "AA" + NOISE,
    ".".join(["eyJ" + NOISE, "eyJ" + NOISE, NOISE]),
]

# A text with @@ where the secret stands, and the secret.
SECRETS = [
    *(("use @@, please", token) for token in TOKENS),
    ("密钥是@@。", TOKENS[0]),
    ('{"out": "first\\n@@"}', TOKENS[4]),
    (f"{BEGIN}\n@@{END}\nthanks", f"{NOISE}\n{NOISE}\nAb==\n"),
    (f"{BEGIN}\\n@@{END}", f"{NOISE}\\n{NOISE}\\n"),
    (f"{BEGIN}\n@@\nis all I have", f"{NOISE}\n{NOISE}"),
    ("curl -H 'Authorization: Bearer @@' https://example.com", NOISE),
    ('{"Authorization": "Basic @@"}', "dXNlcjpw" + "YXNz"),
    ("X-Api-Key: @@", NOISE),
    ("Cookie: @@\nHost: a", f"sid={NOISE}; theme=dark"),
    ("could not connect to postgres://app:@@@db.internal:5432/shop", PASSWORD),
    ("redis://:@@@cache:6379", "p@ss#" + "word"),
    ("amqp://guest:@@@broker", "12345"),
    ("git clone https://@@@example.com/a.git", NOISE),
    ("https://example.com/a?page=2&access_token=@@&x=1", NOISE),
    ("https://example.com/a?X-Amz-Signature=@@", GIT_HASH),
    ("https://hooks.slack.com/" + "services/@@", f"T01/B02/{NOISE}"),
    ("export ACME_TOKEN=@@ && make", "madeup" + "value"),
    ("export ACME_KEY=@@", NOISE),
    ("export DEPLOY_SECRET='@@'", "two " + "words"),
    ("export SERVICE_TOKEN=@@", GIT_HASH),
    ("PGPASSWORD=@@ psql", "swordfish"),
    ("DB_PASS=@@", "pa$$(" + "w0rd"),
    ("aws_secret_access_key = @@", NOISE + "/+a"),
    ('{"password": "@@", "user": "ana"}', 'two \\"words'),
    ('"{\\"apiKey\\": \\"@@\\"}"', NOISE),
    ('os.environ["ACME_API_KEY"] = "@@"', NOISE),
    ("db:\n  password: @@\n  port: 5432", "swordfish"),
    ("host=db password=@@ sslmode=require", "swordfish"),
    ("Server=db;Pwd=@@;Database=shop", "sword" + "fish"),
    ("<password>@@</password>", PASSWORD),
    ("CREATE ROLE app WITH PASSWORD '@@';", PASSWORD),
    ("tool --password @@ --verbose", "swordfish"),
    ('tool --db-password="@@"', "two words"),
    ("mysql -u root -p@@ shop", PASSWORD),
    ("sshpass -p '@@' ssh box", PASSWORD),
    ("curl -u ana:@@ https://example.com", PASSWORD),
    ("my password is @@, don't tell", PASSWORD),
    ("My password is @@.", "swordfish"),
    ("my password is @@ so use that one", "Swordfish"),
    ("my passphrase is @@.", "correct horse battery staple"),
    ('the password for the staging db is "@@"', "open sesame"),
    ("I changed my password to @@ today", PASSWORD),
    ("log in with user ana and password @@", PASSWORD),
    ("here is my api key: @@", NOISE),
    ("the token is @@.", NOISE),
    ("my PIN is @@", "4821"),
    ("passwordku @@ ya", PASSWORD),
    ("password wifi saya @@", "kucing" + "123"),
    ("password saya @@", "kucinghitam"),
    ("kata sandi saya adalah @@", "kucinghitam"),
    ("kata sandinya: @@", PASSWORD),
    ("passwordnya @@", "rahasia" + "123"),
]

HARMLESS = [
    f"fixed in {GIT_HASH}, see https://example.com/a/commit/{GIT_HASH}?tab=files&page=2#L10",
    "request 123e4567-e89b-12d3-a456-426614174000 failed",
    "http://localhost:8080/@ana and ssh://git@example.com:22/a.git and https://a.example:443?to=a@b.example",
    "token = get_token()",
    "token = base64.b64encode(raw)",
    "password = args.password",
    "connect(password=password, token=self.token)",
    "password = os.environ['DB_PASSWORD']",
    "def login(password: str, token: Optional[str] = None):",
    "if password == other2:",
    'input("Password: ") or print("no")',
    "export API_TOKEN=$OTHER_TOKEN PASSWORD=${PASSWORD} SECRET=$(cat file)",
    "api_key: <your key>",
    "max_tokens=4096 MAX_TOKEN=4096 PWD=/home/ana SORT_KEY=name",
    "the password is wrong",
    "My password is expired.",
    "my password is not working",
    "my password is stored in the vault",
    "my password is in 1Password",
    "my password is too short for them",
    "the password is case-sensitive.",
    "The password must be 12 characters, and the password is 12 characters long",
    "I forgot my password yesterday",
    "I need a password to login.",
    "send the password to Marta.",
    "I moved my password to Bitwarden",
    "Error: invalid password: authentication failed",
    "password saya salah",
    "passwordnya sudah diganti",
    "aku lupa password wifi",
    "Sandi adalah temanku",
    "pwd is /home/ana2",
    "the secret is patience, and the token is valid for 3600 seconds",
    "Bearer authentication needs the --password flag or --token to be set",
    "docker login --password-stdin; mkdir -p build; mysql -u root -p shop",
    "pip install scikit-learn; see task-management-system-overview and sk-learn-is-a-nickname-for-it",
    "tests pass: 120, first_pass=True",
    f"The file starts with {BEGIN} and ends with {END}",
]

FRAGMENTS = "password token _KEY API_KEY= my is = : \" ' \\ ` @ / :// ? & ; - -- . , ( [ $ é ſ K 😀 mysql -p"
PIECES = [
    *FRAGMENTS.split(),
    *(" ", " ", "\n", "\r", "\u00a0", " is ", "Bearer ", "plain", NOISE, PASSWORD, REDACTED, BEGIN, END),
    *TOKENS[-4:],
    *(text.replace("@@", secret) for text, secret in SECRETS[17:]),
]
mixtures = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)

IN_JAVASCRIPT = """
const { parts, rules } = require(process.argv[1]);
const redact = (text) => rules.reduce((result, rule) => {
  if (!rule.needs.some((need) => text.toLowerCase().includes(need))) return result;
  const pattern = rule.pattern.replace(/<([A-Z_]+)>/g, (_, name) => parts[name]);
  return result.replace(new RegExp(pattern, rule.ignore_case ? "gi" : "g"), "$1[redacted]");
}, text);
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map(redact)));
"""


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_the_secret_goes_and_the_rest_stays(text, secret):
    assert redact(text.replace("@@", secret, 1)) == text.replace("@@", REDACTED, 1)


@pytest.mark.parametrize("text", HARMLESS)
def test_what_only_looks_like_a_secret_stays(text):
    assert redact(text) == text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(mixtures)
def test_redacting_again_changes_nothing(text):
    assert redact(redact(text)) == redact(text)


@settings(derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(TOKENS), st.text())
def test_a_token_goes_whatever_surrounds_it(before, token, after):
    assert token not in redact(f"{before} {token} {after}")


@pytest.mark.parametrize(
    "unit", ["password=", 'token="', "://a:", "eyJ", "sk-", "mysql ", f"{BEGIN}\n{NOISE}"]
)
def test_a_secret_is_found_after_a_flood_of_near_misses(unit):
    # At this size, a pattern that takes quadratic time would run for many minutes.
    assert redact(unit * (200_000 // len(unit)) + f"\n. {TOKENS[0]}").endswith(REDACTED)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_gives_the_same_results():
    texts = [*HARMLESS, *(first + second for first in PIECES for second in PIECES)]
    command = ["node", "-e", IN_JAVASCRIPT, str(files("engram.text") / "secret_patterns.json")]
    output = subprocess.run(command, input=json.dumps(texts).encode(), capture_output=True, check=True).stdout
    assert json.loads(output) == [redact(text) for text in texts]
