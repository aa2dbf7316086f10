package process

import "github.com/mcpipe/mcpipe/internal/depend"

// InWSL reports whether this is Linux inside Windows.
func InWSL() bool { return depend.Getenv("WSL_DISTRO_NAME") != "" }
