//go:build full

package conformance

import "testing"

// These need base images, which take a while to make.

func TestPythonConformsInContainers(t *testing.T) { conformInContainers(t, "python") }

func TestJavaScriptConformsInContainers(t *testing.T) { conformInContainers(t, "js") }
