package opa

import "github.com/heddle-sm/heddle/fabric/internal/mad"

// SetVersions makes a header Omni-Path's. The SA's lies as on InfiniBand.
func SetVersions(m *mad.MAD) { m[0], m[2] = Version, Version }
