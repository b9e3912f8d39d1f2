package redact

import (
	"slices"
	"testing"
)

func TestSecretsOfAnEnvironmentAreKnownByTheirNames(t *testing.T) {
	token, password := newMaker().generated(20), "two words "+newMaker().generated(6)
	got := SecretsOfEnv([]string{
		"SHOP_TOKEN=" + token, "DB_PASSWORD=" + password,
		"PWD=/home/dev/shop", "OLDPWD=/home/dev", "SSH_AUTH_SOCK=/tmp/ssh-Xk29fj3/agent.1", "POSTGRES_PASSWORD=postgres",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/dev/key.json", "EMPTY_TOKEN=", "HANDOFF_LANE=coupon-form-2", "BARE",
	})
	if want := []string{token, password}; !slices.Equal(got, want) {
		t.Errorf("the secrets are %q, want %q", got, want)
	}
}
