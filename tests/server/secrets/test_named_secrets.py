"""Secrets known by their name or place. The values are made at run time, so none is a leak."""

import json
import random
import string

import pytest

from server.secrets import secrets


def made_up(length, seed=1):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


X = made_up(20)
NAMED = [
    "DB_PASSWORD=§",
    "ENV DB_PASSWORD §",
    'setx PGPASSWORD "§"',
    "export PGPASSWORD='§' && psql",
    "PGPASSWORD=§ psql -h db",
    "host=db user=app password=§ sslmode=require",
    "jdbc:postgresql://db/app?user=app&password=§&ssl=true",
    "Server=db;User Id=sa;Password=§;Encrypt=True",
    "Server=db;Uid=sa;Pwd=§;",
    "DSN=db;UID=sa;PWD=§",
    "password=“§”",
    "curl.exe -u admin:§",
    "mysql.exe -u root -p§",
    '{"password": "§", "user": "app"}',
    r"{\"password\":\"§\"}",
    "{'db_password' => '§'}",
    'os.environ["SMTP_PASS"] = "§"',
    'password: str = "§"',
    'dbPassword := "§"',
    "<password>§</password>",
    '<add key="ClearTextPassword" value="§" />',
    "- name: DB_PASSWORD\n  value: '§'",
    "curl -u admin:§ https://x.example",
    "curl -sS https://x.example \\\n  --user 'admin:§'",
    "mysql -u root -p§ app",
    "`mysqldump -p'§'`",
    "sshpass -p § ssh host",
    "docker login -u me -p § registry.example",
    "redis-cli -h cache -a § ping",
    "sqlcmd -S db -U sa -P '§' -Q 'SELECT 1'",
    'sql.Open("mysql", "app:§@tcp(db:3306)/app")',
    "jdbc:oracle:thin:app/§@db:1521/app",
    "tool --password=§ --verbose",
    "CREATE USER app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
    "https://me@corp.example:§@host/repo.git",
    "POSTGRES_PASSWORD: §",
    "Set `POSTGRES_PASSWORD: §` in the compose file",
    "db:\n  password: §\n  user: app",
    "keytool -list -storepass § -keystore app.jks",
    "jarsigner -keypass § app.jar release",
    "tool --password §",
    "openssl pkcs12 -in a.p12 -passin pass:§",
    'requests.get(url, auth=("admin","§"))',
    "HTTPBasicAuth(user, '§')",
    "sqlplus -S scott/§@host",
    "scott/§@db.example:1521/app",
    "next=%2Flogin%3Fuser%3Dapp%26password%3D§%26lang%3Den",
    "%7B%22password%22%3A%22§%22%7D",
    "{&quot;password&quot;: &quot;§&quot;}",
    "&lt;password&gt;§&lt;/password&gt;",
    "log in as admin with password §",
    "Use password `§` for staging.",
    'The password is "§".',
    "The password for `admin` is “§”, as before.",
    "storePassword '§'",
    "the password is §",
    "The password for staging is §, as before.",
    "I changed the password to §.",
    "password = §",
    "[client]\ndb_password = §\nuser = app",
    "scott/§@host",
    "app/§@ordersdb",
]
ONLY_WHEN_RANDOM = [
    "client_secret: §",
    "aws_secret_access_key     = §",
    "aws configure set aws_secret_access_key §",
    "aws configure set aws_session_token § --profile a",
    "curl -H 'X-API-Key: §' x.example",
    "X-Auth-Token:§",
    "PRIVATE-TOKEN: §",
    "Authorization: ApiKey §",
    "Proxy-Authorization: Negotiate §",
    "Authorization: §",
    "Cookie: theme=dark; session=§; lang=en",
    "Set-Cookie: sid=§; Path=/; HttpOnly",
    "curl -b 'session=§' x.example",
    "curl -u §: x.example",
    "https://b.example/o?X-Amz-Expires=60&X-Amz-Signature=§&x=1",
    "https://a.example/c?sv=2024&sig=§",
    "https://maps.example/api?key=§#top",
    "SECRET_KEY_BASE=§",
    "STRIPE_KEY_PROD=§",
    "//registry.example/:_authToken=§",
    "define('AUTH_KEY', '§');",
    'client.setApiKey("§")',
    "connect(user, password=§)",
    "machine host login me password §",
    "ENV API_TOKEN §",
    "DB_PASSWORD_OLD=§",
    "API key: §",
    "password: |\n  §\nuser: app",
    "https://§@host.example/repo.git",
    "https://§:x-oauth-basic@host.example/repo.git",
    "**Password:** `§`",
    "The staging password is §.",
    "密码 password: §。",
]


def shows(frame, value):
    masked, kinds = secrets.mask(frame.replace("§", value))
    assert len(kinds) == 1
    assert masked == frame.replace("§", f"[masked:{kinds[0]}]")
    assert secrets.mask(masked) == (masked, [])


@pytest.mark.parametrize("frame", NAMED + ONLY_WHEN_RANDOM)
def test_a_random_value_is_masked_whole_and_nothing_else_is(frame):
    for seed in range(10):
        shows(frame, made_up(20 + seed, seed))
    shows(frame, made_up(400))


@pytest.mark.parametrize("frame", NAMED)
def test_a_password_that_a_person_chose_is_masked_where_it_is_plainly_a_literal(frame):
    for chosen in ("hunter" + "2", "Tr0ub4" + "dor!3", "sword" + "fish"):
        shows(frame, chosen)


def test_a_long_value_in_one_case_is_masked_though_it_reads_like_words():
    shows("client_secret: §", "tobaka7" + "limosure4")


def test_a_secret_is_found_among_many_names():
    shows("token=" * 50 + " a_key=b_key=;DB_PASSWORD=§ key=token=pw=", X)


def test_a_password_may_hold_spaces_escapes_and_signs():
    shows("password='§' host=db", " ".join(["correct", "horse", "battery"]))
    shows('{"password": "§"}', f'{X[:8]}\\"{X[8:]}')
    shows("jdbc:mysql://db/app?password=§&ssl=true", f"{X[:2]}#{X[2:]}")
    shows("UID=sa;PWD=§;Encrypt=yes", f"{{{X}}}")
    shows("Authorization: Bearer §", f"{X}%2F{X[:9]}%3D{X[9:]}")
    shows("DB_PASSWORD=§ make run", f"{X[:5]}(;&#{X[5:]}==")
    shows("postgres://app:§@db.example/app", f"{X[:7]}/{X[7:]}+/=")
    shows("postgres://app:§@db.example/app", f"12/{X}")
    shows("smtp://me@corp.example:§@mail.example", f"{X[:7]}/{X[7:]}")


@pytest.mark.parametrize("frame", ["PWD=§", "UID=sa;Password=§", "password=§;Encrypt=yes"])
@pytest.mark.parametrize(
    "inner", ["sword" + "fish", "hunter" + "2", "Summer" + "2024!", "k;b=c}}d 4711xy", X]
)
def test_a_password_in_braces_is_masked_whole(frame, inner):
    shows(frame, f"{{{inner}}}")


@pytest.mark.parametrize(
    "frame",
    [
        "The Redis password for staging is §",
        "Password for the VPN account is §.",
        "Staging DB password is §",
        "The password (staging) is now §, so retry.",
        "The password for user42 on db1.example was changed to § today",
        "I reset the admin password to §",
        "Connect with password § and retry",
        "[sudo] password for bob: §",
        "The passphrase for the disk is **§**",
        "Use § as the password.",
        "§ is the root password for staging",
        "The pw I set is §",
        "The credentials are admin / §",
        "Connect as scott/§@host",
        "user%5Bpassword%5D=§&lang=en",
        "pw: §",
        "user=bob pwd=§",
        "das Passwort ist §",
        "Das Datenbankpasswort für den Test lautet §.",
        "Kennwort: §",
        "La contraseña de pruebas es §",
        "Le mot de passe est §",
        "Пароль: §",
        "密码是§。",
        "パスワードは§です",
    ],
)
@pytest.mark.parametrize(
    "value", ["Summer" + "2024!", "hunter" + "2", "Tr0ub4" + "dor&3", X[:11], X]
)
def test_a_value_that_looks_like_a_password_is_masked_in_a_sentence(frame, value):
    shows(frame, value)


def test_a_random_password_in_a_sentence_is_masked_whatever_letters_it_holds():
    for letter in string.ascii_letters:
        shows("The password for staging is §", f"{X[:3]}{letter}{X[3:12]}")


@pytest.mark.parametrize("value", ["postgres" + "prod", "super" + "secret", "postgres" + "Prod"])
def test_a_word_is_masked_under_a_variables_name_in_yaml(value):
    shows("    POSTGRES_PASSWORD: §\n    POSTGRES_DB: app", value)


def test_a_random_key_is_masked_though_words_part_it_from_its_name():
    shows("The API key for the staging account is §.", X)
    shows("The session token for staging is §", made_up(900))


def test_an_encoded_value_is_masked_whole():
    shows("user%5Bpassword%5D=§&lang=en", f"{X}%20{X}")


@pytest.mark.parametrize("frame", ["Server=db;Password=§;Encrypt=True", '"Server=db;Pwd=§"'])
@pytest.mark.parametrize("value", ["Blue Sky", "my secret phrase 9", "correct horse battery"])
def test_a_password_with_spaces_in_a_connection_string_is_masked_whole(frame, value):
    shows(frame, value)


def test_the_sentence_after_a_connection_string_stays():
    shows("Use Server=db;Password=§ for staging", "hunter" + "2")
    shows("Use Server=db;Password=§ for staging; it's faster", "hunter" + "2")


def test_a_caption_stays_but_a_password_under_its_name_does_not():
    assert secrets.mask_value("forgotPassword", "Forgot?") == ("Forgot?", [])
    shows('{"confirmPassword": "§"}', "sword" + "fish")
    shows('{"confirmPassword": "§"}', "Sword" + "fish")
    shows('{"resetPassword": "§"}', "Summer" + "2024")
    shows('{"adminPassword": "§"}', "Sword" + "fish")


ROWS = [made_up(64, seed) for seed in range(4)] + [made_up(10) + "=="]


@pytest.mark.parametrize(
    "row",
    [
        "{n:>6}\t{row}",
        "{n}→{row}",
        "{n}: {row}",
        "+{row}",
        "-{row}",
        "< {row}",
        '    "{row}\\n" +',
        "  b'{row}\\n',",
        "// {row}",
        "deploy/key.pem:{n}:{row}",
        "2026-01-02T03:04:05Z web | {row}",
    ],
)
@pytest.mark.parametrize("ended", [True, False])
def test_a_private_key_is_masked_whatever_marks_its_rows(row, ended):
    edge = "-----{} RSA PRIVATE" + " KEY-----"
    rows = [edge.format("BEGIN"), *([*ROWS, edge.format("END")] if ended else ROWS[:3])]
    text = "\n".join(row.format(n=n, row=each) for n, each in enumerate(rows, 8))
    masked, kinds = secrets.mask(f"Before.\n{text}\nAfter.")
    assert kinds == ["private_key"]
    assert masked.startswith("Before.\n")
    assert masked.endswith("\nAfter.")
    assert not any(each[-10:] in masked for each in ROWS)


@pytest.mark.parametrize(
    "joint", ["<br>", "<BR/>", "<br />\n", '</p><p class="row">', "&#xA;", "<br>&nbsp;"]
)
def test_a_private_key_is_masked_whatever_markup_joins_its_rows(joint):
    edge = "-----{} PRIVATE" + " KEY-----"
    shows("<td>§</td>", joint.join([edge.format("BEGIN"), *ROWS, edge.format("END")]))


DIGEST = random.Random(1).randbytes(32).hex()
STAYS = f"""\
docker://alpine:3.18@sha256:{DIGEST}
docker://registry.example:5000/team/alpine:3.18@sha256:{DIGEST}
postgres://$user:$pass@host and postgres://user:password@host
git+ssh://git@host.example:team/tool@v1.2 and http://localhost:4873/@scope/package
Authorization: Bearer your-token-here
Bearer your-token-here
the Bearer token_refresh_handler_v2 fails
Authorization: Basic Authentication is off
Authorization: Bearer accessToken
password = os.environ["DB_PASSWORD"]
password=getpass.getpass()
PASSWORD=os.getenv("PASSWORD")
connect(user=user, password=password, token=self.token)
connect(password=db_password, api_key=API_KEY, secret=args.s3_secret)
const apiKey = process.env.OPENAI_API_KEY;
password: str, token: Optional[str] = None, secret: Uint8Array
password: hashedPassword, confirm_password: password2
DB_PASSWORD=$DB_PASSWORD, DB_PASSWORD=${{DB_PASSWORD}}, DB_PASSWORD=$(cat /run/secrets/db)
password: ${{{{ secrets.DB_PASSWORD }}}}
API_KEY=<your key>, API_KEY=your-api-key-here, PASSWORD=changeme, PASSWORD=***, PASSWORD=...
DB_PASSWORD= and DB_PASSWORD="" and DB_PASSWORD_FILE=/run/secrets/db
{{"password": "string", "secret": true, "token": "identifier", "api_key": "API_KEY"}}
{{"password": "must be at least 8 characters"}}
The password is wrong. Password: required. The token is refreshed hourly.
max_tokens=4096, token_count: 1234567890123, tokens: 120000
PWD=/home/me/app2 OLDPWD=/tmp
--- PASS: TestParseX509 (0.01s), first pass: 120ms, bypass=cache12
cache_key: {DIGEST}, idempotency_key={DIGEST[:32]}, public_key = "{X}", key = "{X}"
next_page_token={X}
Fixed the token {DIGEST[:12]} broke.
mysql -u root -p app, mysql -p$MYSQL_PWD, find /var/lib/mysql -print
docker run --name mysql -p3306:3306 mysql
curl -u "$USER:$TOKEN" x.example, curl -u admin x.example, curl -u user:password x.example
curl x.example | docker run -u 1000:1000 -i image
aws configure set region eu-west-1, tool --password-stdin, tool --token "$TOKEN"
Cookie: theme=dark; session=<id>
ENV DB_PASSWORD $PW, ENV PASSWORD_FILE /run/secrets/db
file://C:/Users/me@corp/x and SECRET_VERSION_ID={X}
password:\tstring, password: see the vault
{{"forgotPassword": "Forgot?", "auth.show_password": "Show", "confirmNewPassword": "Repeat:"}}
UID={{user}};PWD={{password}}; PWD={{creds!r}}; PWD={{cfg.db2}}; PWD={{quote(value)}}; PWD={{0}};
UID=sa;PWD={{{{{{pwd}}}}}}; PWD={{env["DB2"]}}; PWD={{db2_pass}}; PWD={{your password}};
<Form password={{values2024}} onChangePassword={{() => open(12)}} />
user:password@tcp(db)/app, %s:%s@tcp(%s)/app, root:$PW@tcp(db), jdbc:oracle:thin:@db:1521/app
{{"password": "Passwort"}}, {{"password": "Wachtwoord"}}, {{"confirmPassword": "Confirm"}}
The password is stored in 1Password. The password is base64-encoded. Passwords are SHA-256 hashed.
The password for user42 is wrong. The password for staging is in the vault.
Wrong password for user: alice42. The password reset2 flow. [Password Security](#v62-security)
The password is 12+ characters, the password is 128-bit, and the password is UTF-16LE.
Send the password to user123. Fixed password JIRA-1234 and password a1b2c3d. See password rfc2898.
The password is `None`. The password is "too short". The password `input` is `required`.
The password "strength" meter is off. The password is `min_length`. The password is `user.pw2`.
Log in as root with password authentication. The password is hashed with argon2id.
Argon2id is the password hasher. The password for CI is `DB_PASSWORD_2`. Password is in login2.py.
The password was changed to something longer. The password was reset to 2024-01-05's value.
The -storepass option is required, and --password prompts for one. DB_PASSWORD: required
DB_PASSWORD: str
docker build . --secret id=npmrc,src=.npmrc
  password: hashed
uses: actions/checkout@v4, owner/log4j2@main, img/logo22@2x.png, scott/password@host
auth=("user", "pass"), auth=(user, password), password%3D%24PW, UID={{name}};PWD={{given}};
The login page/step2 fails. The token for page 2 is missing. Login tests/test_v2.py passes.
The password is mandatory. The password is optional, and the password is case-sensitive.
The password is visible in logs. The password is written to disk. The password is unique.
Das Passwort ist falsch. Das Passwort ist SHA-256-gehasht. La contraseña es obligatoria.
password = response
user, password = splitter
self.password = supplied
pw: str, pwd: /home/me/app2, pw = getpwnam(user), pw=pw2
torvalds/linux@mybranch, admin/panel@main, me/tool@feature-x
secretName: tls-cert-2024, token_url: https://auth.example/oauth2/token
""".splitlines()


@pytest.mark.parametrize("line", STAYS, ids=range(len(STAYS)))
def test_what_only_names_or_fetches_a_secret_stays(line):
    assert secrets.mask(line) == (line, [])
    assert not secrets.looks_secret(line)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_document_is_screened_by_its_keys(agent, as_text):
    data = {
        "db": {"user": "app", "password": "sword" + "fish", "port": 5432},
        "pin": {"password": 48151623},
        "api_keys": [X, "$SECOND_KEY"],
        "env": [{"name": "JWT_SECRET", "value": X}, {"name": "COMMIT", "value": DIGEST}],
        "Cookie": f"session={X}",
        "schema": {"password": "string"},
        "args": ["--password", X, "--commit", DIGEST, "password", "username"],
        "headers": [["X-API-Key", X]],
        "parameters": [{"Name": "DB_PASSWORD", "Value": X}, {"PWD": X}, {"PWD": "/srv/app2"}],
        "client_secret": {"value": X},
    }
    agent.document("n", json.dumps(data) if as_text else data)
    assert agent.ok("get_system_json", name="n")["data"]["data"] == data | {
        "db": {"user": "app", "password": "[masked:password]", "port": 5432},
        "pin": {"password": "[masked:password]"},
        "api_keys": ["[masked:secret]", "$SECOND_KEY"],
        "env": [{"name": "JWT_SECRET", "value": "[masked:secret]"}, data["env"][1]],
        "Cookie": "session=[masked:cookie]",
        "args": ["--password", "[masked:password]", *data["args"][2:]],
        "headers": [["X-API-Key", "[masked:secret]"]],
        "parameters": [
            {"Name": "DB_PASSWORD", "Value": "[masked:password]"},
            {"PWD": "[masked:password]"},
            {"PWD": "/srv/app2"},
        ],
        "client_secret": {"value": "[masked:secret]"},
    }


@pytest.mark.parametrize(
    "name",
    [
        "password-reset-2024",
        "auth:token:refresh-v2",
        "secret:plan-12",
        "fix password 2fa",
        f"auth-{DIGEST[:8]}",
        f"token:{DIGEST[:16]}",
        f"api_key_{DIGEST[:16]}",
    ],
)
def test_a_name_that_only_speaks_of_secrets_is_taken(name):
    assert not secrets.looks_secret(name)
