package redact

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

const (
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	letters  = capitals + "abcdefghijklmnopqrstuvwxyz0189"
)

// maker makes up secrets at run time, so that no scanner finds one in this file.
type maker struct{ *rand.Rand }

func newMaker() maker { return maker{rand.New(rand.NewPCG(1, 2))} }

func (m maker) text(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(b)
}

func marker(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }

func wantGone(t *testing.T, before, after string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(after, secret[len(secret)-min(len(secret), 8):]) || strings.Contains(after, secret[:max(len(secret)/2, min(len(secret), 16))]) {
			t.Errorf("%q is still in:\n%s", secret, after)
		}
	}
	if strings.Count(before, "\n") != strings.Count(after, "\n") {
		t.Errorf("the number of lines changed:\n%s", after)
	}
}

func TestTokensGoWhereverTheyStand(t *testing.T) {
	m := newMaker()
	for range 20 {
		for _, token := range []string{
			"AK" + "IA" + m.text(capitals, 16), "gh" + "p_" + m.text(letters, 36), "github" + "_pat_" + m.text(letters, 82),
			"gl" + "pat-" + m.text(letters, 20), "np" + "m_" + m.text(letters, 36), "AI" + "za" + m.text(letters, 35),
			"sk" + "_live_" + m.text(letters, 24), "sk-" + "ant-api03-" + m.text(letters, 60), "xo" + "xb-" + m.text("123456789", 12) + "-" + m.text(letters, 24),
			"ey" + "J" + m.text(letters, 30) + ".ey" + "J" + m.text(letters, 40) + "." + m.text(letters, 43),
			"S" + "G." + m.text(letters, 22) + "." + m.text(letters, 43),
		} {
			for _, place := range []string{"%s", "+\tconnect(\"%s\")\r\n", "I used %s, then left.", "https://x.test/?t=%s&a=b", "(%s)", "日本語%sです"} {
				text := fmt.Sprintf(place, token)
				if got, want := Text(text), fmt.Sprintf(place, Mark); got != want {
					t.Fatalf("Text(%q) = %q", text, got)
				}
			}
		}
	}
}

func TestValuesGoByTheirName(t *testing.T) {
	m := newMaker()
	for range 50 {
		for _, place := range []string{
			"postgres://app:%s@db/shop", "redis://:%s@db", "https://u:a@%s@host/x", "amqp://u:a/%s@host", "Authorization: Bearer %s",
			`{"Authorization": "Basic %s"}`, "send Bearer %s along", "A=1\nDB_PASSWORD=%s\nB=2", "export SIGNING_KEY='%s'", `password = "%s"`,
			`{\"client_secret\":\"%s\"}`, "aws_secret_access_key = %s", "mysql --password=%s", "  api_key: %s", "curl -u admin:%s https://x.test",
			`var apiKey string = "%s"`, `req.Header.Set("X-Api-Key", "%s")`, "git clone https://%s@host/a/b", "https://%s:x-oauth-basic@host", "https://%s@host:8443/a",
			"login --token %s now", "ENV SIGNING_KEY %s", "<apiKey>%s</apiKey>", `pwd = "%s"`, `{"name": "SIGNING_KEY", "value": "%s"}`,
		} {
			secret := m.text(letters, 40)
			text := fmt.Sprintf(place, secret)
			wantGone(t, text, Text(text), secret)
		}
	}
	for _, text := range []string{"DB_PASSWORD=hunter", `password: "hunter"`, "mysql://root:hunter@db", "password=hunter2", "the password is hunter2!",
		"ENV DB_PASSWORD hunter", "<password>hunter</password>", "login --password hunter2", "curl -u me:xhunter https://x.test", "- name: DB_PASSWORD\r\n  value: hunter"} {
		wantGone(t, text, Text(text), "hunter")
	}
	wantGone(t, "", File("compose.yml", "  password: hunter"), "hunter")
}

func TestYAMLSecretsGoByTheirIndentation(t *testing.T) {
	const in = "data:\n  a: «one»\n  b: |\n    «two: 2»\n\n    «three»\n  c: {{ .Values.c }}\nkind: Secret\n---\n" +
		"kind: ConfigMap\ndata:\n  a: shown\n  password: >-\n    «four»\n  after: shown\n"
	for _, text := range []string{in, strings.ReplaceAll(in, "\n", "\r\n")} {
		want := regexp.MustCompile("«.*»").ReplaceAllString(text, Mark)
		if got := File("k8s/app.yaml", strings.NewReplacer("«", "", "»", "").Replace(text)); got != want {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestEveryLineOfAPrivateKeyGoes(t *testing.T) {
	fixture.Slow(t)
	m := newMaker()
	for range 200 {
		body := []string{m.text(letters+"+/", 64), m.text(letters+"+/", 64), m.text(letters+"+/", 64), m.text(letters, 8+m.IntN(50))}
		whole := append(append([]string{marker("BEGIN")}, body...), marker("END"))
		encrypted := append([]string{whole[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + m.text("0123456789ABCDEF", 32), ""}, whole[1:]...)
		for _, lines := range [][]string{whole, whole[:5], whole[1:], encrypted} {
			for _, between := range []string{"\n", "\r\n", "\n+", "\n    ", "\n// ", `\n`, `\\n`, " ", "\\n\" +\n\t\t\""} {
				text := "before()\n" + strings.Join(lines, between) + "\n\nafter()\n"
				got := Text(text)
				wantGone(t, text, got, body...)
				if t.Failed() || !strings.HasPrefix(got, "before()\n") || !strings.HasSuffix(got, "\nafter()\n") {
					t.Fatalf("%s\nbecame\n%s", text, got)
				}
			}
		}
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Join(whole, "\n")))
		if got := Text("data: " + encoded); got != "data: "+Mark {
			t.Fatalf("an encoded key became %q", got)
		}
	}
}

func TestSecretFilesShowNamesOnly(t *testing.T) {
	in := "\uFEFFPORT=80\r\nexport A = b # c\n# OLD=x\n# was y\n\nEMPTY=\nPEM=\"one\nTWO=2\n\"\nc2VjcmV0IQ==\n[default]\nLAST='z'"
	want := "\uFEFFPORT=_\r\nexport A = _\n# OLD=_\n_\n\nEMPTY=\nPEM=_\n_\n_\n_\n[default]\nLAST=_"
	for _, path := range []string{".env", "app/.env.local", `app\prod.env`, ".aws/credentials"} {
		if got := strings.ReplaceAll(File(path, in), Mark, "_"); got != want || !IsSecretFile(path) {
			t.Errorf("%s: got %q", path, got)
		}
	}
	if got := File("id_ed25519", "a\nb\n"); got != Mark+"\n"+Mark+"\n" {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{"env.go", "secrets.go", "id_rsa.pub", ".env.d.ts", "environment.yml"} {
		if IsSecretFile(path) {
			t.Errorf("%s is no secret file", path)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"password := os.Getenv(\"DB_PASSWORD\")", "token = lexer.nextToken2()", "key := sha256.Sum256(data)", "PASSWORD=${DB_PASSWORD}",
		"https://user:%s@host", "http://localhost:8080/@me", "git@github.com:a/b.git", "Authorization: Bearer $TOKEN", `"password": "Enter your password"`,
		"password: string;", "token: ${{ secrets.GITHUB_TOKEN }}", "PWD=/home/me", "commit " + strings.Repeat("3f9a1c07be", 4), "the password is required",
		"pass --token TOKEN or --password instead", "<password>${env.PASS}</password>", "List<Token> tokens2 = f();", "https://git@host/a", "pwd = os.getcwd()", `"hash-password": "^1.2.1"`,
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: db1",
		"const begin = \"" + marker("BEGIN") + "\"\nfunc parse() {}\nconst end = \"" + marker("END") + "\"\n",
	} {
		if got := Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

// Go's tests hold keys and passwords. The rest of these packages, which are all about them, holds none.
func TestGoSourceIsNotMangled(t *testing.T) {
	fixture.Slow(t)
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	root := strings.TrimSpace(string(out))
	read := 0
	for _, pkg := range []string{"go/*", "crypto/*", "encoding/*", "net/http", "net/smtp", "os/*", "database/sql", "text/*", "runtime"} {
		paths, _ := filepath.Glob(filepath.Join(root, "src", pkg, "*.go"))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil || strings.Contains(filepath.Base(path), "_test") {
				continue
			}
			read++
			for line := range strings.Lines(File(path, string(data))) {
				if strings.Contains(line, Mark) {
					t.Errorf("%s: %s", path, line)
				}
			}
		}
	}
	if read < 500 {
		t.Fatalf("only %d files of Go's source under %q", read, root)
	}
}

func TestHugeLines(t *testing.T) {
	rig.Slow(t)
	m := newMaker()
	token := "gh" + "p_" + m.text(letters, 36)
	for _, piece := range []string{"a", "e.key=t.token||s.api(1),", "://a:", "password:", "<token>", "--token ", marker("BEGIN"), m.text(letters+"+/", 1<<16)} {
		t.Run(piece[:min(len(piece), 10)], func(t *testing.T) {
			if got := Text(strings.Repeat(piece, 12<<20/len(piece)) + " " + token); !strings.HasSuffix(got, Mark) {
				t.Error("the token at the end is still there")
			}
		})
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	if len(rules().Rules) < 200 {
		t.Fatalf("only %d rules", len(rules().Rules))
	}
	for _, r := range rules().Rules {
		patterns := []string{r.Regex, r.Path}
		for _, list := range r.Allowlists {
			patterns = append(patterns, list.Regexes...)
		}
		for _, pattern := range patterns {
			if _, err := regexp.Compile(pattern); err != nil {
				t.Errorf("%s: %v", r.ID, err)
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, seed := range []string{"A=\"b\nc\"", "x://u:p@h", `password: \"`, marker("BEGIN") + "\nabcdefgh\n" + marker("END"), "Authorization: Basic",
		"kind: Secret\ndata:\n a: |\n  b", "name: A_TOKEN\nvalue: 'b", "--token <token>a</token>"} {
		f.Add("a.yml", seed)
		f.Add(".env", seed)
	}
	f.Fuzz(func(t *testing.T, path, content string) { wantGone(t, content, File(path, content)) })
}
