from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somtum.settings import Privacy, Settings
from somtum.text.redaction import redact

PLAIN = Settings()
RANDOM = "Zx9Qm4Tb7Kd2Lw8Rv5Nc3Hy6Jf1Pg0Ua"
HEX = "9f3a1c2e4b5d6f708192a3b4c5d6e7f8"
TOKENS = [
    f"sk-ant-api03-{RANDOM}",
    f"sk-proj-{RANDOM}",
    f"sk-{RANDOM}",
    f"sk_live_{RANDOM}",
    f"ghp_{RANDOM}abcd",
    f"github_pat_{RANDOM}",
    f"glpat-{RANDOM}",
    f"xoxb-1234-{RANDOM}",
    f"hf_{RANDOM}",
    f"npm_{RANDOM}",
    f"AIza{RANDOM}abc",
    "AKIA" + "Q7MADEUP4TESTS9X",
    f"SK{HEX}",
    f"key-{HEX}",
    f"dapi{HEX}",
    f"PMAK-{HEX[:24]}-{HEX}ab",
    f"{HEX}-us14",
    f"acme_live_{RANDOM}",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}",
]


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("use {} here", token) for token in TOKENS),
        ("line one\\n{}", TOKENS[0]),
        *(
            ("https://{}@git.example.invalid/a.git", each)
            for each in ("Summer2027", "p%40ssW0rd", "P@ss!word", "t0psecret")
        ),
        ("https://{}@git.example.invalid", f"{RANDOM[:9]}.{RANDOM[9:18]}="),
        ("redis://{}@cache:6379/0", "opensesame"),
        ("https://{}:@api.example.invalid", HEX),
        ("密钥是{}。", TOKENS[0]),
        ("\x1b[32m{}\x1b[0m", TOKENS[4]),
        ("export DATABASE_PASSWORD={}", "hunter"),
        ("DB_PASS={}", "tr0ub4dor&3"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJa/rXUtnFEMI+K7MDENG/bPxRfiCYMADEUPKEY"),
        ("aws_secret_access_key = {}", "/JarXUtnFEMI+K7MDENG/bPxRfiCYMADEUPKEY1"),
        ('{{"api_key": "{}"}}', RANDOM),
        ('{{\\"password\\": \\"{}\\"}}', "open sesame"),
        ("password: {}", "s3cr3t-pw"),
        ("password: {}", "correcthorse"),
        ("the staging password is {}", "Tr0ub4dor"),
        ("clientSecret = '{}'", RANDOM),
        ("tool --token {}", RANDOM),
        ("https://example.invalid/a?access_token={}&x=1", RANDOM),
        ("postgresql://app:{}@db.invalid:5432/app", "p@ss/w0rd"),
        ("redis://:{}@cache.invalid", "letmein"),
        ("https://{}@git.invalid/a/b.git", RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "dXNlcjpwYXNzd29yZA=="),
        ("curl -u me:{} https://example.invalid", "letmein"),
        ("mysql -u root -p{} app", "letmein"),
        ("https://hooks.slack.com/services/T0/B0/{}", RANDOM),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----", RANDOM),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}", RANDOM),
        *(("DB_PASSWORD={}", value) for value in ("$3cr3tPw!9", "a(b9Xk2!mq", "Kx9;mQ2,zz)1", "john.doe", "MyDogRex")),
        ("DB_PASSWORD='{}'", "$3cr3tPw!9"),
        ("SECRET_KEY={}", "django-insecure-a(b$9x#k2!mq@z8&w^r5t"),
        ("POSTGRES_PASSWORD: {}", "super_secret"),
        ("jwt_secret: {}", "correcthorsebattery"),
        *(
            (template, "hunter22")
            for template in (
                *("PASS={}", "DB_PW={}", "DB_PASSWORD_PROD={}", "Server=x;Uid=sa;Pwd={};", "**Password:** {}"),
                *("- name: DB_PASSWORD\n  value: {}", "<password>{}</password>", "define('DB_PASSWORD', '{}');"),
                *("sshpass -p {} ssh host", "docker login -u me -p {}", "redis-cli -a {}", "IDENTIFIED BY '{}'"),
                *("CREATE USER a WITH PASSWORD '{}';", 'password                 = "{}"', "env['PASSWORD'] = '{}'"),
            )
        ),
        *(
            (template, RANDOM)
            for template in (
                *("STRIPE_SECRET_KEY_EU={}", "stripeKey: '{}'", "use this key {}", "api_key: str = '{}'"),
                *("client-key-data: {}", "password: |\n  {}", '<add key="ApiKey" value="{}"/>', "SALT={}"),
                *("Cookie: a=b; sessionid={}", "https://example.invalid/a?sv=1&sig={}", "bot123456789:AA{}b"),
            )
        ),
        ("here is the API key: {}", "9f3a1c2e4b5d6f708192a3b4c5d6e7f8"),
        ("a <private>{}</private> b", "my salary"),
        ("a <PRIVATE>x <private>y</private>\n{}</private> b", "my salary"),
        ("a <private>{}", "my salary"),
    ],
)
def test_a_secret_is_removed_whole(template, secret):
    result = redact(template.format(secret), PLAIN)
    assert secret[:5] not in result and secret[-4:] not in result
    assert "[redacted]" in result


@pytest.mark.parametrize(
    "text",
    [
        "commit 9f3a1c2e4b5d6f708192a3b4c5d6e7f801234567",
        "id 123e4567-e89b-42d3-a456-426614174000",
        "token = lexer.next_token()",
        "def login(user: str, password: str) -> Token:",
        "password = request.form['password']",
        "self.password = password",
        "connect(password=password, token=token)",
        "api_key = os.environ['API_KEY']",
        "const token = await getToken();",
        "API_KEY=$OTHER_KEY",
        "max_tokens=4096, token: 100000",
        "sort_key = 'created_at'",
        "the password is stored in the keychain",
        "the auth is OAuth2 with refresh",
        "see the auth src/v2/handlers.py",
        "git@github.com:owner/repo.git and https://example.invalid:8080/a@b",
        "the task-management-for-everyone-v2 and risk-assessment-2026-report-final",
        "pip install sk-learn-contrib-something-long",
        "Bearer authentication is used",
        "the token fix is in 9f3a1c2e4b5d6f708192a3b4c5d6e7f801234567",
        "the key is in src/components/Auth2FA/TokenInput3D.tsx",
        "http://localhost:3000?email=a@example.invalid",
        "needs_password: bool = False",
        "private_key: Ed25519PrivateKey",
        "PRIMARY_KEY = 'customer_id'",
        "ENV_API_KEY = 'ANTHROPIC_API_KEY'",
        "configure(SECRET_KEY=os.environ['KEY'], DB_PASSWORD=read_password())",
        "fields = ['password', 'address2']",
        "--- PASS: TestParse2 (0.00s)",
        "PWD=/home/me/project2",
        "ข้าวผัด 部署方案 café",
        "C:\\Users\\me\\project\\main.py",
    ],
)
def test_hashes_ids_and_ordinary_code_stay_readable(text):
    assert redact(text, PLAIN) == text


def forms(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n").replace("\\t", "\t") for line in lines]


@pytest.mark.parametrize("secret", ["Plum7madeup", HEX, f"a{HEX[1:]}", "Wint3r2026!", "Summer2026"])
def test_a_secret_is_found_in_prose_other_languages_tables_and_commands(secret):
    results = [redact(form.replace("§", secret), PLAIN) for form in forms("secret_forms.txt")]
    assert [result for result in results if secret[:5] in result or secret[-5:] in result] == []
    assert [redact(result, PLAIN) for result in results] == results


def test_talk_about_secrets_is_kept():
    assert [text for text in forms("harmless_forms.txt") if redact(text, PLAIN) != text] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the password for staging is swordfish.", "the password for staging is [redacted]."),
        ("passphrase: correct horse battery staple", "passphrase: [redacted]"),
        ("密码：Plum7madeup，不要外传", "密码：[redacted]，不要外传"),
        ("The <private> tag hides <private>this</private> only", "The <private> tag hides [redacted] only"),
        ("log in with <private> hunter\nand more", "log in with [redacted]"),
        (f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\nThat key was cut.", "[redacted]\nThat key was cut."),
        (f"1\t-----BEGIN PRIVATE KEY-----\n2\t{RANDOM}\n3\tab==\n4\t-----END PRIVATE KEY----- ok", "1\t[redacted] ok"),
    ],
)
def test_what_surrounds_a_secret_stays(text, expected):
    assert redact(text, PLAIN) == expected


def test_the_users_own_patterns_apply():
    settings = Settings(privacy=Privacy(redact_patterns=(r"ACME-\d+",)))
    assert redact("ticket ACME-4412 is due", settings) == "ticket [redacted] is due"


def test_text_that_a_slow_pattern_cannot_check_is_withheld():
    settings = Settings(privacy=Privacy(redact_patterns=(r"(a|aa)+(?<!a)c|secret",)))
    assert "secret" not in redact("a" * 200 + " secret", settings)


FRAGMENTS = st.sampled_from(
    [*TOKENS, "password", "token", "=", ": ", '"', "'", " ", "\n", "://", "@", "<private>", "</private>", "x1y2z3a4b5"]
)


@given(st.lists(FRAGMENTS | st.text(max_size=5), max_size=12).map("".join), st.sampled_from(TOKENS))
def test_a_key_survives_no_surroundings(around, token):
    assert f" {token} " not in redact(f"{around} {token} {around}", PLAIN)


@given(st.text())
def test_any_text_comes_out_encodable_and_without_escapes(text):
    assert b"\x1b" not in redact(text + "\ud83d", PLAIN).encode()
