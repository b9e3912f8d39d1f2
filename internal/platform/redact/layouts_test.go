package redact

import (
	"fmt"
	"strings"
	"testing"
)

// generated makes up a secret that has a digit, a capital and a small letter, as nearly all do.
func (m maker) generated(n int) string {
	for {
		if s := m.text(letters, n); has(s, isDigit) && has(s, isUpper) && has(s, isLower) && isRandom(s) {
			return s
		}
	}
}

// wantCleared checks a line, which is a file's name, a blank and its text, with many secrets in place of its %s.
func wantCleared(t *testing.T, length int, lines ...string) {
	t.Helper()
	m := newMaker()
	for _, line := range lines {
		path, layout, _ := strings.Cut(line, " ")
		for range 20 {
			secret := m.generated(length)
			text := fmt.Sprintf(layout, secret) + "\n"
			if got := File(path, text); strings.Contains(got, secret[:8]) || strings.Contains(got, secret[length-8:]) {
				t.Errorf("%s: %q became %q", path, text, got)
				break
			}
		}
	}
}

func TestAValueGoesHoweverItFollowsItsName(t *testing.T) {
	wantCleared(t, 18,
		`a.py SMTP_PASSWORD: Final[str] = "%s"`, `a.ts private readonly clientSecret?: string | null = '%s'`, `a.rs static API_TOKEN: &'static str = r#"%s"#;`,
		`a.swift let authToken: String? = "%s"`, `a.go var dbPassword string = "%s"`, `a.go var jwtSecret = []byte("%s")`, `a.py SIGNING_KEY = b'%s'`,
		`a.cs public string Password { get; set; } = @"%s";`, `a.h #define MQTT_PASS "%s"`, `a.c static char secret[32] = "%s";`,
		`A.java builder.password("%s").build();`, `A.java props.put("ssl.keystore.password", "%s");`, `a.php define('DB_PASSWORD', '%s');`,
		`a.py token = os.getenv("API_TOKEN", "%s")`, `a.js const p = process.env.DB_PASSWORD || "%s";`, `a.py if password == "%s":`,
		"a.js const apiKey =\n  \"%s\";", `a.py password = """%s"""`, `a.py password = SecretStr("%s")`, `a.js login({ user: "me", pass: '%s' })`,
		`app.config <add key="SmtpPassword" value="%s"/>`, `a.xml <string name="api_key">%s</string>`, "a.plist <key>Password</key>\n\t<string>%s</string>",
		`a.sql ALTER ROLE shop PASSWORD '%s';`, `a.sql CREATE USER shop IDENTIFIED BY '%s';`, `a.gradle keyPassword '%s'`, `redis.conf requirepass %s`,
		`a.md - **Token**: %s`, `a.md **Password:** %s`, "a.md | API key | x |\n| password | `%s` |", `a.json "Server=db;Uid=me;Pwd=%s;"`,
		`a.sh npm config set _authToken %s`, `a.yml password: two %s words`, `a.txt Password: two %s words`, `a.sh X=${DB_PASSWORD:-%s}`,
		`a.sh PASSWORD_PROD=%s`, `a.sh API_KEY_2=%s`, `a.json {"auth": "%s"}`, `de.json {"password": "%s"}`, `a.sh STORAGE_KEY=%s`, `a.sh DB_PASSWORD=/%s`,
		"a.log \x1b[36mAPI_TOKEN\x1b[0m=\x1b[1;33m%s\x1b[0m", `a.json "\u001b[1mPASSWORD\u001b[0m=%s"`,
		`a.sh mysql -u root -p%s shop`, `a.sh sshpass -p '%s' ssh host`, `a.sh docker login -u me -p %s`, `a.go dsn := "shop:%s@tcp(127.0.0.1)/shop"`,
		`a.http Cookie: theme=dark; sid=%s`, `a.js headers: {"Set-Cookie": "session=%s; Path=/"}`)
}

func TestNewerShapesGo(t *testing.T) {
	var lines []string
	for _, prefix := range []string{"gs" + "k_", "xa" + "i-", "whs" + "ec_", "GOC" + "SPX-", "ya" + "29.", "dckr" + "_pat_", "h" + "f_", "r" + "8_", "s" + "k-", "tsk" + "ey-auth-",
		"https://discord.com/api/" + "webhooks/1234567890/", "https://api.telegram.org/bot" + "987654321:AA", "https://x.test/a?sp=r&sig=", "https://x.test/a?X-Amz-Signature="} {
		lines = append(lines, "a.txt see "+prefix+"%s now")
	}
	wantCleared(t, 36, lines...)
}

func TestMoreFilesHoldSecrets(t *testing.T) {
	wantCleared(t, 18, "live.env.old A=%s", "env.production A=%s", ".env~ A=%s", "secrets.dev.toml a = '%s'", "app-credentials.yml a: %s",
		`a.auto.tfvars.json {"a": "%s"}`, "smtp_password.txt %s", "secrets/db %s", ".token %s", "api-key %s", "id_rsa.bak %s", "passwords.txt mine\n%s")
}

func TestPlainValuesStay(t *testing.T) {
	for _, line := range []string{
		"strings.yml reset_password: Choose a new password", "strings.yml password: Must have 8 characters", "locales/app.yml password: is too short",
		`labels.json {"password": "Contraseña"}`, `labels.json {"password": "Wachtwoord"}`, `fr.json {"password": "Secret"}`,
		`a.js { changePassword: "/account/password/v2" }`, `a.js const CACHE_KEY = "user-profile-v2";`, "a.sh SORT_KEY=created_at", "a.sh TLS_KEY=./certs/tls2.key",
		"a.sh DB_PASSWORD=/run/secrets/db", "a.ts secret: Uint8ArrayLike;", "a.ts accessToken: OAuth2AccessToken;", "a.py password = pbkdf2_digest", "a.yml password: required",
		"a.yml password: !secret mail", "a.yml secret: tls-cert-2024", `a.py password = getpass("Password: ")`, `a.py password = os.getenv("DB_PASSWORD_2")`,
		`a.py fields = ["password", "password2"]`, `a.js render_pass = "shadow"`, `a.js fetch(url, { credentials: "same-origin" })`, `a.py token = config.get("oauth2.token")`,
		"a.md The token expires after 3600s.", "a.py re_compile_utf8_pattern = 1", "a.css .sk-fading-circle2-before {}", "a.sh mysql -u root -p shop", `a.sh mysql -p"$PASSWORD"`,
		"a.http Cookie: theme=dark", "a.py user_pass = '%s:%s' % pair", "reset_password.txt Hello,\n\nfollow this link.", "external-secrets.yaml name: shop", "env.yml name: shop", "a.log \x1b[1mtoken\x1b[0m: none",
	} {
		path, text, _ := strings.Cut(line, " ")
		if got := File(path, text); got != text {
			t.Errorf("%s: %q became %q", path, text, got)
		}
	}
}

func TestPasswordsThatPeopleChooseGo(t *testing.T) {
	for _, line := range []string{
		"a.yml password: hunter horse battery", "a.yml password: hunterpass", `a.py PASSWORD: str = "hunter"`, `A.java setPassword("hunter2")`,
		`a.sql CREATE USER a WITH PASSWORD 'hunter';`, `a.json {"password": "Shunter"}`, "a.sh SECRET_KEY=my-hunter-key", "db_password.txt hunter",
	} {
		path, text, _ := strings.Cut(line, " ")
		wantGone(t, text, File(path, text), "hunter")
	}
}
