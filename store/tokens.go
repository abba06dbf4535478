package store

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// OperatorTokenFile holds the first token in the clear, for the command line to find.
	OperatorTokenFile = "operator.token"
	// The other tokens are a file each, NAME.ROLE, that holds only a hash. Making
	// or removing one is then atomic, and needs no lock.
	tokensFolder = "tokens"

	// OperatorName is the name of the token in OperatorTokenFile.
	OperatorName = "operator"
	maxTokens    = 1024
)

// A Role says what a caller may do. Each may do all that the one before it may.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
)

// A Token is a name and a role. Its secret is shown once, and not kept.
type Token struct {
	Name string
	Role Role
}

// A HashedToken is a token as it is stored.
type HashedToken struct {
	Token
	Hash string // see HashSecret
}

// HashSecret returns the secret's SHA-256 in hexadecimal. Secrets are random, and so need no salt.
func HashSecret(secret string) string {
	hash := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(hash[:])
}

// Tokens are those of one data folder. They are read from the disk at each use, so
// one that is removed stops working at once.
type Tokens struct {
	dir string

	mu    sync.Mutex
	known map[[sha256.Size]byte]Token // a hint of which file to check
}

// OpenTokens returns the tokens of a data folder.
func OpenTokens(dir string) *Tokens { return &Tokens{dir: dir} }

// EnsureOperator writes operator.token, unless it is there.
func (t *Tokens) EnsureOperator() error {
	if err := writeNew(filepath.Join(t.dir, OperatorTokenFile), randomSecret()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func randomSecret() string { return "heddle_" + rand.Text() }

func writeNew(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// NewSecret returns a secret for the token, if that can join the existing ones.
func NewSecret(token Token, existing []Token) (string, error) {
	switch {
	case !regexp.MustCompile(`^\w[\w@-]{0,63}$`).MatchString(token.Name):
		return "", fmt.Errorf("%.80q is not a token's name: want up to 64 letters, digits, _, - and @", token.Name)
	case token.Role != Viewer && token.Role != Operator:
		return "", fmt.Errorf("%.20q is not a role: want viewer or operator", token.Role)
	case token.Name == OperatorName || slices.ContainsFunc(existing, func(other Token) bool { return other.Name == token.Name }):
		return "", fmt.Errorf("there is already a token called %s", token.Name)
	case len(existing) >= maxTokens:
		return "", fmt.Errorf("there are %d tokens, which is the limit", maxTokens)
	}
	return randomSecret(), nil
}

// Add makes a token, and returns its secret.
func (t *Tokens) Add(token Token) (secret string, _ error) {
	existing, err := t.List()
	if err != nil {
		return "", err
	}
	secret, err = NewSecret(token, existing)
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(t.dir, tokensFolder), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return secret, writeNew(t.path(token), HashSecret(secret))
}

func (t *Tokens) path(token Token) string {
	if token.Name == OperatorName {
		return filepath.Join(t.dir, OperatorTokenFile)
	}
	return filepath.Join(t.dir, tokensFolder, token.Name+"."+string(token.Role))
}

// Remove revokes a token.
func (t *Tokens) Remove(name string) error {
	tokens, err := t.List()
	if at := slices.IndexFunc(tokens, func(token Token) bool { return token.Name == name }); at >= 0 {
		return os.Remove(t.path(tokens[at]))
	}
	return errors.Join(err, fmt.Errorf("there is no token called %.80q in %s", name, t.dir))
}

// Discard removes a token's file, unless another process has.
func (t *Tokens) Discard(token Token) error {
	if err := os.Remove(t.path(token)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Hashed returns every token but operator.token, less any whose file cannot be read.
func (t *Tokens) Hashed() (hashed []HashedToken, _ error) {
	tokens, err := t.List()
	for _, token := range tokens {
		if hash, ok := t.hash(token); ok && token.Name != OperatorName {
			hashed = append(hashed, HashedToken{token, hex.EncodeToString(hash[:])})
		}
	}
	return hashed, err
}

// List returns the tokens, the operator's first.
func (t *Tokens) List() (tokens []Token, _ error) {
	if _, err := os.Stat(filepath.Join(t.dir, OperatorTokenFile)); err == nil {
		tokens = append(tokens, Token{OperatorName, Operator})
	}
	entries, err := os.ReadDir(filepath.Join(t.dir, tokensFolder))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(t.dir)
	}
	for _, entry := range entries {
		if name, role, _ := strings.Cut(entry.Name(), "."); name != OperatorName && (Role(role) == Viewer || Role(role) == Operator) {
			tokens = append(tokens, Token{name, Role(role)})
		}
	}
	return tokens, err
}

// hash returns the hash of a token's secret as the disk has it now.
func (t *Tokens) hash(token Token) (hash [sha256.Size]byte, ok bool) {
	const shortestSecret = 16
	text, err := os.ReadFile(t.path(token))
	text = bytes.TrimSpace(text)
	if token.Name == OperatorName {
		return sha256.Sum256(text), err == nil && len(text) >= shortestSecret
	}
	digits, err := hex.AppendDecode(nil, text)
	return hash, copy(hash[:], digits) == len(hash) && err == nil
}

// Find returns the token that has the secret. Only hashes are compared, so its timing tells nothing of any secret.
func (t *Tokens) Find(secret string) (_ Token, ok bool) {
	offered := sha256.Sum256([]byte(secret))
	t.mu.Lock()
	defer t.mu.Unlock()
	if token, ok := t.known[offered]; ok {
		if hash, ok := t.hash(token); ok && hash == offered {
			return token, true
		}
	}
	tokens, _ := t.List() // a token that cannot be read admits nobody
	t.known = make(map[[sha256.Size]byte]Token, len(tokens))
	for _, token := range tokens {
		if hash, ok := t.hash(token); ok {
			t.known[hash] = token
		}
	}
	token, ok := t.known[offered]
	return token, ok
}
