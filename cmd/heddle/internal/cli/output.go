package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/view"
	"github.com/heddle-sm/heddle/server"
)

const (
	tableFormat = "table"
	jsonFormat  = "json"
)

// An output is a command's -o flag.
type output struct {
	cmd    *cobra.Command
	format string
}

// outputFlag offers a table and JSON, unless other formats are given.
func outputFlag(cmd *cobra.Command, formats ...string) *output {
	if formats == nil {
		formats = []string{tableFormat, jsonFormat}
	}
	o := &output{cmd: cmd}
	choiceFlag(cmd, &o.format, "output", "o", "format", formats...)
	return o
}

// show prints a reply as indented JSON, or draws it.
func show[M proto.Message](o *output, reply M, draw func(*view.Page, M)) error {
	if o.format == jsonFormat {
		return o.json(reply, "  ")
	}
	return o.draw(func(p *view.Page) { draw(p, reply) })
}

func (o *output) draw(draw func(*view.Page)) error {
	page := view.NewPage(o.cmd.OutOrStdout())
	draw(page)
	return page.Flush()
}

// json prints on one line if there is no indent, as the items of a stream are.
func (o *output) json(reply proto.Message, indent string) error {
	text, err := server.JSON().Marshal(reply)
	if err != nil {
		return err
	}
	out := json.NewEncoder(view.JSONWriter{To: o.cmd.OutOrStdout()}) // protojson's own spacing varies on purpose
	out.SetEscapeHTML(false)
	out.SetIndent("", indent)
	return out.Encode(json.RawMessage(text))
}

func progress(cmd *cobra.Command) *view.Progress { return view.NewProgress(cmd.ErrOrStderr()) }
