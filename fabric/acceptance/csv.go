package acceptance

import (
	"encoding/csv"
	"io"

	"github.com/heddle-sm/heddle/fabric/cabling"
)

// WriteCSV prints a row for each item of each finding, and then one for each thing that was not checked.
func (r *Report) WriteCSV(w io.Writer) error {
	rows := [][]string{{"Severity", "Subject", "Kind", "Finding", "Port", "Peer", "Detail", "What to do"}}
	for _, f := range r.Findings {
		for _, item := range f.Items {
			rows = append(rows, []string{f.Severity.String(), f.Subject, f.Kind, f.Message, item.PortName, item.PeerName, item.Message, f.Advice})
		}
	}
	for _, s := range r.Subjects {
		reasons := s.Gaps
		if s.Outcome == Skipped {
			reasons = []string{s.Scope}
		}
		for _, reason := range reasons {
			rows = append(rows, []string{"unknown", s.Name, "not_checked", s.Title, "", "", reason, ""})
		}
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cabling.Inert(row[i])
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
