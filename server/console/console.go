// Package console serves the web console: a page of plain ES modules that uses
// only the public REST API.
package console

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
)

//go:embed web
var files embed.FS

// policy allows nothing inline, nothing from outside and no framing. Trusted
// Types with no policy make the browser refuse every string given to it as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Handler serves the page at / and its files under /console/. They hold nothing
// of the fabric, and so need no token.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, "index.html") })
	mux.HandleFunc("GET /console/{file...}", func(w http.ResponseWriter, r *http.Request) { serve(w, r, r.PathValue("file")) })
	return mux
}

func serve(w http.ResponseWriter, r *http.Request, name string) {
	if !fs.ValidPath(name) || path.Ext(name) == "" { // or a folder would be listed
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache") // or an upgrade would leave a mix of old and new modules
	http.ServeFileFS(w, r, files, path.Join("web", name))
}
