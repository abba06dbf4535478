package input

import "github.com/heddle-sm/heddle/fabric/engine"

// Setting describes the file that a setting names, if it names one.
func Setting[T any](name, path string, read func(string) (T, error), set func(*engine.Settings, T)) []engine.File {
	if path == "" {
		return nil
	}
	return []engine.File{{Setting: name, Path: path, Read: func(s *engine.Settings) error {
		content, err := read(path)
		if err == nil {
			set(s, content)
		}
		return err
	}}}
}
