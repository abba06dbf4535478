package client

import "testing"

// This looks at the credentials, since a test may connect to nothing but loopback.
func TestATokenNeverCrossesANetworkInTheClear(t *testing.T) {
	for address, want := range map[string]string{"": "insecure", "[::1]:7421": "insecure", "192.0.2.1:7421": "tls", "sm.example:7421": "tls"} {
		security, err := Config{Address: address, Token: "s3cret"}.security()
		if err != nil {
			t.Fatal(err)
		}
		if got := security.Info().SecurityProtocol; got != want {
			t.Errorf("%q: got %s, want %s", address, got, want)
		}
	}
}
