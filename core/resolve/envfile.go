package resolve

import (
	"bytes"
	"fmt"
	"os"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcpipe/mcpipe/sdk"
)

// ReadEnvFile reads a file of NAME=value lines.
func ReadEnvFile(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the env_file: %w", err)
	}
	return ParseEnvFile(path, data)
}

// ParseEnvFile is [ReadEnvFile] for content that is not on disk yet.
func ParseEnvFile(path string, data []byte) (map[string]string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("cannot read the env_file %s: %w", path, err)
	}
	// The library would expand $NAME, which cuts a password such as pa$WORD short.
	const dollar = "\uF8FF"
	values, err := godotenv.UnmarshalBytes(bytes.ReplaceAll(data, []byte("$"), []byte(dollar)))
	if err != nil {
		// Its error quotes the file, secrets and all.
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: path, Summary: "the env_file does not parse",
			Remedy: "Write one NAME=value a line, and close every quote.",
		}
	}
	for name, value := range values {
		values[name] = string(bytes.ReplaceAll([]byte(value), []byte(dollar), []byte("$")))
	}
	return values, nil
}
