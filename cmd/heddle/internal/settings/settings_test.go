package settings

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestFiles(t *testing.T) {
	const clean = "lmc=2 once=true key=0x0010"
	for text, want := range map[string]string{
		"lmc: 2\nonce: true\nm-key: 0x0010\n":                             clean,
		"\uFEFF# ours\r\n\r\nLMC: 2\r\nOnce: Yes\r\nm_key: '0x0010'":      clean,
		"---\nlmc: \"2\"\nonce: on\nm-key: 0x0010 # from the safe\n---\n": clean,

		"# nothing yet\n":      "lmc=0 once=false key=",
		"lmc: 1\n\nLmc: 2\n":   "f:3: lmc is already set on line 1",
		"once: true\nlcm: 2\n": `f:2: unknown key "lcm": did you mean "lmc"?`,
		"lmc: 300\n":           `f:1: lmc: "300" is not a small whole number`,
		"lmc: [1, 2]\n":        "f:1: lmc wants one value",
		"m-key:\n":             "f:1: m-key wants one value",
		"m-key 0x10\n":         "f:1: want lines of the form `key: value`",
		"{m-key:0x10}\n":       `f:1: "m-key" is not followed by a colon and a space`,
		"config: other\n":      "f:1: a settings file cannot name another",
		"lmc: 1\n---\nlmc: 2":  "f:3: a second YAML document: put all settings in one",

		strings.Repeat("#", maxFileSize+1): "f: a settings file can have at most 1.0 MiB",
	} {
		t.Chdir(t.TempDir())
		if err := os.WriteFile("f", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.String(FileFlag, "f", "")
		lmc, once, key := flags.Uint8("lmc", 0, ""), flags.Bool("once", false, ""), flags.String("m-key", "", "")
		err := Load(flags)
		got := fmt.Sprintf("lmc=%d once=%t key=%s", *lmc, *once, *key)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%.60q: got %s, want %s", text, got, want)
		}
	}
}
