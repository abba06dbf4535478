package etcd

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/test/peers"
)

func followTokens(t *testing.T, c Config, dir string) *Tokens {
	tokens := must(OpenTokens(c, store.OpenTokens(dir)))
	var following sync.WaitGroup
	following.Go(func() { tokens.Follow(t.Context()) })
	t.Cleanup(func() {
		following.Wait()
		tokens.Close()
	})
	return tokens
}

func viewer(name string) store.Token { return store.Token{Name: name, Role: store.Viewer} }

// awaitVerdict waits until each SM knows that the secret is a token's, or knows that it is not.
func awaitVerdict(t *testing.T, secret string, want bool, on ...*Tokens) {
	t.Helper()
	for _, tokens := range on {
		peers.Await(t, fmt.Sprint("a token to be known: ", want), func() bool {
			_, known, err := tokens.Find(secret)
			return err == nil && known == want
		})
	}
}

func (t *Tokens) stored(ctx context.Context) string {
	return string(must(t.client.Get(ctx, t.key)).Kvs[0].Value)
}

func TestRacingManagersLoseNoTokenAndStoreNoSecret(t *testing.T) {
	t.Parallel()
	c := configFor(t, peers.StartEtcdWithTLS(t))
	managers := []*Tokens{followTokens(t, c, t.TempDir()), followTokens(t, c, t.TempDir())}
	secrets := make([]string, 8)
	var racing sync.WaitGroup
	for i := range secrets {
		racing.Go(func() { secrets[i] = must(managers[i%2].Add(t.Context(), viewer(fmt.Sprint("t", i)))) })
	}
	racing.Wait()
	for _, secret := range secrets {
		awaitVerdict(t, secret, true, managers...)
		if strings.Contains(managers[0].stored(t.Context()), strings.TrimPrefix(secret, "heddle_")) {
			t.Error("etcd holds a secret")
		}
	}
	if _, err := managers[1].Add(t.Context(), viewer("t0")); err == nil || !strings.Contains(err.Error(), "already") {
		t.Errorf("a name that the other has used: %v", err)
	}
}

func TestARevokedTokenStaysRevoked(t *testing.T) {
	t.Parallel()
	c := configFor(t, peers.StartEtcd(t))
	first, second, oldCopy := t.TempDir(), t.TempDir(), t.TempDir()
	secret, namesake := must(store.OpenTokens(first).Add(viewer("grafana"))), must(store.OpenTokens(second).Add(viewer("grafana")))
	if err := os.CopyFS(oldCopy, os.DirFS(first)); err != nil {
		t.Fatal(err)
	}
	a, b := followTokens(t, c, first), followTokens(t, c, second)
	awaitVerdict(t, secret, true, a, b)
	awaitVerdict(t, namesake, true, a, b)
	backup := a.stored(t.Context())
	if err := b.Remove(t.Context(), "grafana"); err != nil {
		t.Fatal(err)
	}
	awaitVerdict(t, namesake, false, a, b)

	must(a.client.Put(t.Context(), a.key, backup))
	peers.Await(t, "the revocation to be written back", func() bool { return a.stored(t.Context()) != backup })
	late := followTokens(t, c, oldCopy)
	awaitVerdict(t, secret, false, a, b, late)
	peers.Await(t, "the token's file to go", func() bool { return len(must(store.OpenTokens(oldCopy).List())) == 0 })
}

func TestAKeyThatHoldsNoTokensAdmitsNobodyAndIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	secret := must(store.OpenTokens(dir).Add(viewer("grafana")))
	tokens := must(OpenTokens(configFor(t, peers.StartEtcd(t)), store.OpenTokens(dir)))
	defer tokens.Close()
	for _, value := range []string{"", "text", `{"other":1}`, `{"Tokens":[{"Role":"root"}]}`} {
		must(tokens.client.Put(t.Context(), tokens.key, value))
		err := tokens.Refresh(t.Context())
		_, known, _ := tokens.Find(secret)
		if err == nil || known || tokens.stored(t.Context()) != value {
			t.Errorf("%q: %v; known: %v", value, err, known)
		}
	}
}
