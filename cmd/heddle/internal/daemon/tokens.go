package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/heddle-sm/heddle/server"
	"github.com/heddle-sm/heddle/store"
	"github.com/heddle-sm/heddle/store/etcd"
)

// etcdFile tells `heddle tokens` that the folder's server keeps its tokens in etcd, and where.
const etcdFile = "etcd.json"

type etcdAddress struct {
	Endpoints                         []string
	Prefix, CAFile, CertFile, KeyFile string
}

// A TokenStore is where `heddle tokens` works.
type TokenStore interface {
	List(context.Context) ([]store.Token, error)
	Add(context.Context, store.Token) (secret string, _ error)
	Remove(_ context.Context, name string) error
	Close() error
}

type folderTokens struct{ in *store.Tokens }

func (f folderTokens) List(context.Context) ([]store.Token, error)          { return f.in.List() }
func (f folderTokens) Add(_ context.Context, t store.Token) (string, error) { return f.in.Add(t) }
func (f folderTokens) Remove(_ context.Context, name string) error          { return f.in.Remove(name) }
func (folderTokens) Close() error                                           { return nil }

// OpenTokens returns the tokens of the server that last used a data folder.
func OpenTokens(dir string) (TokenStore, error) {
	path := filepath.Join(dir, etcdFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return folderTokens{store.OpenTokens(dir)}, nil
	} else if err != nil {
		return nil, err
	}
	var a etcdAddress
	if err := json.Unmarshal(text, &a); err != nil {
		return nil, fmt.Errorf("%s: %w: restart the server, which writes it again", path, err)
	}
	return etcd.OpenTokens(etcd.Config{Endpoints: a.Endpoints, Prefix: a.Prefix, CAFile: a.CAFile, CertFile: a.CertFile, KeyFile: a.KeyFile}, store.OpenTokens(dir))
}

// noteTokenStore must succeed, or a token could be revoked in a place where the server does not look.
func noteTokenStore(dir string, c etcd.Config) (err error) {
	path := filepath.Join(dir, etcdFile)
	old, readErr := os.ReadFile(path)
	if len(c.Endpoints) == 0 {
		if readErr != nil {
			return nil
		}
		return os.Remove(path)
	}
	a := etcdAddress{c.Endpoints, c.Prefix, c.CAFile, c.CertFile, c.KeyFile}
	for _, file := range []*string{&a.CAFile, &a.CertFile, &a.KeyFile} {
		if *file != "" && err == nil {
			*file, err = filepath.Abs(*file)
		}
	}
	text, _ := json.Marshal(a)                // it holds only strings
	if err != nil || bytes.Equal(old, text) { // so that a full disk does not stop a restart
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// openSharedTokens leaves d.tokens nil without etcd.
func (d *data) openSharedTokens(ctx context.Context, o *Options) (err error) {
	if err := noteTokenStore(d.dir, o.Etcd); err != nil {
		return fmt.Errorf("noting where the tokens are: %w", err)
	}
	if len(o.Etcd.Endpoints) == 0 {
		return nil
	}
	config := o.Etcd
	config.Log = o.Log
	d.tokens, err = etcd.OpenTokens(config, store.OpenTokens(d.dir))
	if err == nil {
		_ = d.tokens.Refresh(ctx) // for the first caller; Follow reports a failure
	}
	return err
}

func (d data) access(localOperators bool) server.Access {
	access := server.Access{Tokens: store.OpenTokens(d.dir), LocalOperators: localOperators}
	if d.tokens != nil {
		access.Shared = d.tokens
	}
	return access
}
