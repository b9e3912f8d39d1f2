package tasklane

import (
	"testing"

	"handoff/internal/platform/git"
)

func TestProtectedPaths(t *testing.T) {
	cases := []struct {
		pattern, path string
		want          bool
	}{
		{".github/workflows/", ".github/workflows/a/ci.yml", true},
		{".github/workflows", ".GitHub/Workflows/ci.yml", true},
		{".github/workflows/**", ".github/workflows/ci.yml", true},
		{".github/workflows/", ".github/CODEOWNERS", false},
		{".github/workflows/", "docs/.github/workflows/ci.yml", false},
		{".handoff/config.json", ".handoff", true},
		{".handoff/config.json", "apps/shop/.handoff/config.json", true},
		{"/Makefile", "sub/Makefile", false},
		{"Makefile", "sub/Makefile", true},
		{"*.pem", "keys/a.pem", true},
		{"*.pem", "keys/a.pem.txt", false},
		{"**/ci/*.yml", "ci", false},
		{"db/**/*.sql", "db/a/b/1.sql", true},
		{"v[!0-9]", "va", true},
		{"app/[id", "app/[id", true},
		{"!Makefile", "Makefile", false},
		{"", "Makefile", false},
	}
	for _, c := range cases {
		want(t, c.pattern+" on "+c.path, len(protectedAmong([]string{c.path}, []string{c.pattern}, "apps/shop")) == 1, c.want)
	}
}

func TestTestsAreFoundInEachLanguage(t *testing.T) {
	for path, text := range map[string]string{
		"a_test.go":      "func helper() {}\r\nfunc (s *Suite) TestTotal(t *testing.T) {\r\n",
		"test_a.py":      "class A:\n    async def test_total(self):\n    def helper(self):\n",
		"a.spec.ts":      "describe('cart', () => {\n  it('adds a total', async () => {\n  it.skip('is off', () => {\n",
		"spec/a_spec.rb": "  it \"adds a total\" do\n",
		"src/lib.rs":     "fn helper() {}\n    #[tokio::test]\n    #[should_panic]\n    async fn total() {\n",
		"CartTest.java":  "  @Test\n  @DisplayName(\"x\")\n  public void total() {\n  void helper() {\n",
		"CartTests.cs":   "  [Fact]\n  public async Task Total()\n",
		"tests/cart.cc":  "TEST_F(Cart, Total) {\n",
		"tests/Cart.php": "    public function testTotal(): void\n",
		"test/cart.bats": "@test \"total\" {\n",
		"tests/cart.sh":  "test_total() {\n",
	} {
		if names := testsIn(git.Entry{Mode: git.ModeFile, Path: path}, text); len(names) != 1 {
			t.Errorf("%s: found %q, want one test", path, names)
		}
	}
	want(t, "in other code", testsIn(git.Entry{Mode: git.ModeFile, Path: "latest.go"}, "func TestMode() {"), "[]")
}

func TestDeletedTests(t *testing.T) {
	const a, b = "func TestA(t *T) {}\n", "func TestB(t *T) {}\n"
	type edit struct{ from, before, to, after string }
	for wanted, edits := range map[string][]edit{
		"[]":                 {{"x_test.go", a + b, "x_test.go", a}, {"", "", "y_test.go", b}, {"z_test.go", a, "w_test.go", a}},
		"[x_test.go]":        {{"x_test.go", a + b, "", ""}},
		"[off_test.go]":      {{"off_test.go", a, "off_test.go.txt", a}},
		"[e2e/login.txtar]":  {{"e2e/login.txtar", "run", "", ""}, {"main.go", "package main", "", ""}},
		"[x_test.go: TestB]": {{"x_test.go", a + b, "x_test.go", a + "// " + b}},
		"[x_test.go: TestA]": {{"x_test.go", a + b, "", ""}, {"y_test.go", "", "y_test.go", b}},
	} {
		entry := func(path string) git.Entry {
			if path == "" {
				return git.Entry{}
			}
			return git.Entry{Mode: git.ModeFile, Path: path}
		}
		var census testCensus
		for _, e := range edits {
			census.add(git.Pair{Old: entry(e.from), New: entry(e.to)}, e.before, e.after)
		}
		want(t, "deleted", census.deleted(), wanted)
	}
}
