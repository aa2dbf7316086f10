package resolve

import (
	"fmt"
	"os"
	"strings"

	"github.com/joho/godotenv"

	"github.com/mcpipe/mcpipe/internal/syntax"
	"github.com/mcpipe/mcpipe/sdk"
)

func readEnvFile(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the env_file: %w", err)
	}
	return ParseEnvFile(path, data)
}

// ParseEnvFile reads NAME=value lines. path is the file to cite in errors.
func ParseEnvFile(path string, data []byte) (map[string]string, error) {
	source, err := syntax.Decode(path, data)
	if err != nil {
		return nil, err
	}
	// The library would expand $NAME, which cuts a password such as pa$WORD short, and ends a comment at LF alone.
	const dollar = "\uF8FF"
	values, err := godotenv.Unmarshal(strings.NewReplacer("$", dollar, "\r\n", "\n", "\r", "\n").Replace(string(source.Text)))
	if _, nameless := values[""]; err != nil || nameless {
		// Its error quotes the file, secrets and all.
		return nil, sdk.Diagnostic{
			Severity: sdk.Error, File: path, Summary: "the env_file does not parse",
			Remedy: "Write one NAME=value a line, and close every quote.",
		}
	}
	for name, value := range values {
		values[name] = strings.ReplaceAll(value, dollar, "$")
	}
	return values, nil
}
