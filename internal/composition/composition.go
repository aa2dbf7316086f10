// Package composition is what the storybook loader tells the storybook built-in
// server. It is not part of the Go API that mcpipe offers.
package composition

import (
	"errors"
	"fmt"
	"time"
)

const (
	// Builtin is the name of the built-in server.
	Builtin = "storybook"
	// LocalID is the id of the project's own Storybook.
	LocalID = "local"
	// CurrentNames is the ToolNames that selects the names of today's Storybook.
	CurrentNames = "current"
)

// Options are the built-in server's options.
type Options struct {
	// Server is the name that `mcpipe login` takes.
	Server string `json:"server"`
	// Sources holds the local Storybook, then the refs.
	Sources []Source `json:"sources"`
	Settings
}

// Source is one Storybook. It has a URL or a Dir.
type Source struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// URL is fit to print: it has no credentials, query or trailing slash.
	URL string `json:"url,omitempty"`
	// Dir is the absolute path of a static build.
	Dir string `json:"dir,omitempty"`
	// BasicAuth is the "user:password" that was written in the URL.
	BasicAuth string `json:"basic_auth,omitempty"`
}

// Settings are the attributes of the source block that reach the server unchanged.
type Settings struct {
	ToolNames    string `json:"tool_names,omitempty"`
	CacheTTL     string `json:"cache_ttl,omitempty"`
	FetchTimeout string `json:"fetch_timeout,omitempty"`

	ClientID          string   `json:"client_id,omitempty"`
	ClientMetadataURL string   `json:"client_metadata_url,omitempty"`
	CallbackPort      int      `json:"callback_port,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
}

// TTL is how long the files of a ref are kept.
func (s Settings) TTL() (time.Duration, error) {
	return duration("cache_ttl", s.CacheTTL, 5*time.Minute, 0)
}

// Timeout limits the fetch of one file.
func (s Settings) Timeout() (time.Duration, error) {
	return duration("fetch_timeout", s.FetchTimeout, 20*time.Second, time.Millisecond)
}

// Check reports the settings that make no sense.
func (s Settings) Check() error {
	if s.ToolNames != "" && s.ToolNames != "classic" && s.ToolNames != CurrentNames {
		return fmt.Errorf(`tool_names is %q, and must be "classic" or "current"`, s.ToolNames)
	}
	if s.CallbackPort < 0 || s.CallbackPort > 65535 {
		return fmt.Errorf("callback_port is %d, and must be from 1 to 65535", s.CallbackPort)
	}
	_, ttlErr := s.TTL()
	_, timeoutErr := s.Timeout()
	return errors.Join(ttlErr, timeoutErr)
}

func duration(name, text string, fallback, least time.Duration) (time.Duration, error) {
	if text == "" {
		return fallback, nil
	}
	value, err := time.ParseDuration(text)
	if err != nil || value < least {
		return 0, fmt.Errorf(`%s is %q, and must be a duration of %s or more, such as "30s"`, name, text, least)
	}
	return value, nil
}
