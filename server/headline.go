package server

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	pb "github.com/heddle-sm/heddle/api/heddle/v1"
	"github.com/heddle-sm/heddle/fabric"
)

var kindWords = strings.NewReplacer("_lids", " LIDs", "_mlids", " MLIDs", "_guid", " GUID", "_", " ")

// healthOf puts a status in a few words, such as "Switch lost, 6 host adapters missing".
func healthOf(s *fabric.Status) *pb.Health {
	condition, standing := standingOf(s)
	var parts []string
	problem := worstProblem(s.Problems)
	if problem == "" || !s.Up {
		parts = append(parts, standing)
	}
	if problem != "" {
		parts = append(parts, problem)
	}
	if missing := missingAdapters(s.Snapshot); missing > 0 {
		parts = append(parts, english.Plural(missing, "host adapter", "")+" missing")
	}
	switch fabric.WorstSeverity(s.Problems) {
	case fabric.Critical:
		condition = pb.Condition_CONDITION_CRITICAL
	case fabric.Warning:
		condition = max(condition, pb.Condition_CONDITION_WARNING)
	}
	headline := strings.Join(parts, ", ")
	return &pb.Health{Condition: condition, Headline: strings.ToUpper(headline[:1]) + headline[1:]}
}

func standingOf(s *fabric.Status) (pb.Condition, string) {
	switch {
	case s.Up:
		return pb.Condition_CONDITION_GOOD, "fabric up"
	case s.Self.Role != fabric.Master:
		return pb.Condition_CONDITION_UNCONFIRMED, s.Self.Role.String()
	case s.Progress.Phase != "":
		return pb.Condition_CONDITION_UNCONFIRMED, "bringing the fabric up"
	}
	return pb.Condition_CONDITION_CRITICAL, "fabric not up"
}

// worstProblem names the first of the most severe, and counts the others that ask something of someone.
func worstProblem(problems []fabric.Problem) string {
	worst, count := fabric.ProblemKind(""), 0
	for _, p := range problems {
		if p.Kind.Severity() == fabric.Info {
			continue
		}
		if count == 0 || p.Kind.Severity() > worst.Severity() {
			worst = p.Kind
		}
		count++
	}
	name := kindWords.Replace(string(worst))
	if count > 1 {
		return fmt.Sprintf("%s and %s", name, english.Plural(count-1, "more problem", ""))
	}
	return name
}

func missingAdapters(s *fabric.Snapshot) (count int) {
	if s == nil {
		return 0
	}
	for _, n := range s.Losses {
		if !n.Lost.IsZero() && (&fabric.Node{Type: n.Type, Description: n.Description}).IsHost() {
			count++
		}
	}
	return count
}

func masterOf(s *fabric.Status) *pb.Manager {
	for _, m := range append([]fabric.Manager{s.Self}, s.Others...) {
		if m.Role == fabric.Master {
			return manager(m)
		}
	}
	return nil
}
