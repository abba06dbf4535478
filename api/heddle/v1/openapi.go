// Package heddlev1 is Heddle's API, generated from proto/heddle/v1.
package heddlev1

import _ "embed"

//go:embed heddle.swagger.json
var openAPI string

// OpenAPI returns the description of the REST routes, as OpenAPI 2 JSON.
func OpenAPI() string { return openAPI }
