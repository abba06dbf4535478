package etcd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/heddle-sm/heddle/store"
)

// maxTokensEver keeps the record within one value of etcd.
const maxTokensEver = 10_000

// A tokenRecord is stored as JSON: the field names are part of the format. It holds no secret.
type tokenRecord struct {
	// Tokens can have a name twice, if two SMs each had one of that name before they shared them.
	Tokens []store.HashedToken
	// Revoked hashes are kept, in order, so that no old data folder or restored etcd brings one back.
	Revoked []string
}

func decodeTokens(value []byte) (r tokenRecord, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields() // one might restrict a token
	if err := decoder.Decode(&r); err != nil {
		return tokenRecord{}, err
	}
	for _, token := range r.Tokens {
		if token.Role != store.Viewer && token.Role != store.Operator {
			return tokenRecord{}, fmt.Errorf("%.20q is not a role", token.Role)
		}
	}
	return r, nil
}

func (r *tokenRecord) encode() string {
	value, _ := json.Marshal(r) // it holds only strings
	return string(value)
}

func (r *tokenRecord) equal(other tokenRecord) bool {
	return slices.Equal(r.Tokens, other.Tokens) && slices.Equal(r.Revoked, other.Revoked)
}

func (r *tokenRecord) indexOf(hash string) int {
	return slices.IndexFunc(r.Tokens, func(token store.HashedToken) bool { return token.Hash == hash })
}

func (r *tokenRecord) list() (tokens []store.Token) {
	for _, token := range r.Tokens {
		tokens = append(tokens, token.Token)
	}
	return tokens
}

// merged returns a copy with the tokens of a data folder, and the revocations that an SM has seen.
func (r *tokenRecord) merged(own []store.HashedToken, revoked []string) tokenRecord {
	next := tokenRecord{slices.Clone(r.Tokens), r.Revoked}
	for _, token := range own {
		if next.indexOf(token.Hash) < 0 {
			next.Tokens = append(next.Tokens, token)
		}
	}
	next.revoke(revoked)
	return next
}

func (r *tokenRecord) revoke(hashes []string) {
	r.Revoked = slices.Concat(r.Revoked, hashes)
	slices.Sort(r.Revoked)
	r.Revoked = slices.Compact(r.Revoked)
	r.Tokens = slices.DeleteFunc(r.Tokens, func(token store.HashedToken) bool {
		_, revoked := slices.BinarySearch(r.Revoked, token.Hash)
		return revoked
	})
}

func (r *tokenRecord) add(token store.Token) (secret string, _ error) {
	if len(r.Tokens)+len(r.Revoked) >= maxTokensEver {
		return "", fmt.Errorf("%d tokens have been made, the revoked ones included, which is the limit", maxTokensEver)
	}
	secret, err := store.NewSecret(token, r.list())
	if err == nil {
		r.Tokens = append(r.Tokens, store.HashedToken{Token: token, Hash: store.HashSecret(secret)})
	}
	return secret, err
}

func (r *tokenRecord) remove(name string) error {
	var hashes []string
	for _, token := range r.Tokens {
		if token.Name == name {
			hashes = append(hashes, token.Hash)
		}
	}
	if len(hashes) == 0 {
		return fmt.Errorf("there is no token called %.80q in etcd", name)
	}
	r.revoke(hashes)
	return nil
}
