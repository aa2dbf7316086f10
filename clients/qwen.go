package clients

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/mcpipe/mcpipe/internal/jsonobject"
	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/dialect"
	"github.com/mcpipe/mcpipe/sdk/document"
)

func qwen() dialect.Dialect {
	return dialect.Dialect{
		Name: "qwen", Title: "Qwen Code",
		Files:       []dialect.File{{Path: ".qwen/settings.json"}, {Scope: user, Path: "${QWEN_HOME:-~/.qwen}/settings.json"}},
		Root:        []string{"mcpServers"},
		Skills:      skillsIn(".qwen/skills", "${QWEN_HOME:-~/.qwen}/skills"),
		Transports:  map[sdk.Transport]dialect.Form{sdk.Stdio: {}, sdk.HTTP: {URL: "httpUrl"}, sdk.SSE: {URL: "url"}},
		Launch:      sdk.Launch{Folder: sdk.InProjectFolder},
		Keys:        geminiKeys(),
		Syntax:      dialect.Syntax{Variable: "${NAME}", Bare: true},
		PassesEnv:   true,
		CwdFromRoot: true, // like Gemini CLI, of which it is a fork
		Hooks:       dialect.Hooks{Read: readGeminiFamily, Write: writeGeminiFamily, Check: checkQwen},

		BlanketApprovals: approvesAllTools("trust", "true"),
	}
}

// checkQwen knows that an approval holds for one entry as it was. So a new or changed entry needs one.
func checkQwen(config dialect.Config, entries []sdk.Entry) sdk.Diagnostics {
	if !inProject(config) {
		return nil
	}
	decided := peek(filepath.Join(userFolder(config, "QWEN_HOME", ".qwen"), "mcpApprovals.json"), config.Workspace)
	isPending := func(entry sdk.Entry) bool {
		present := config.Top.Get("mcpServers", entry.Key.Name)
		isChanged := present == nil || entry.SameAs == nil && !jsonobject.Equal(present.JSON(), entry.Value)
		record := decided.Get(entry.Key.Name)
		return isChanged || record.Get("status").String() != "approved" || !isQwenHashOf(present, record.Get("hash").String())
	}
	if !slices.ContainsFunc(entries, isPending) {
		return nil
	}
	return sdk.Diagnostics{{
		Severity: sdk.Note, File: config.Path, Obstacle: sdk.ObstacleTrust,
		Summary: "Qwen Code starts a project's server only once you approve it, and asks again when its entry changes",
		Remedy:  "Run `qwen mcp approve --all` here.",
	}}
}

// isQwenHashOf is true for an entry with a variable too, as Qwen hashes its value.
func isQwenHashOf(entry *document.Node, hash string) bool {
	var fields map[string]any
	if text := entry.JSON(); bytes.ContainsRune(text, '$') || json.Unmarshal(text, &fields) != nil {
		return true
	}
	delete(fields, "description")
	return hash == fmt.Sprintf("%x", sha256.Sum256(jsonobject.Marshal(fields)))
}
