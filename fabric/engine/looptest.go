package engine

// LoopTestState stores a running loop test.
type LoopTestState interface{}

// loopTests outlives sessions, so that the last verdict can still be read.
type loopTests struct{}

func newLoopTests(Config) (*loopTests, error) { return &loopTests{}, nil }

// runLoopTests serves loop tests until the session ends.
func (s *session) runLoopTests() {}
