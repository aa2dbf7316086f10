package dialect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agext/levenshtein"

	"github.com/mcpipe/mcpipe/sdk"
	"github.com/mcpipe/mcpipe/sdk/document"
)

// People copy entries between clients and from READMEs. These checks look at what is left of an entry once it is read.

// readStrayOffSwitch keeps a server off that its user has switched off in a way that the client ignores.
func (r *Reading) readStrayOffSwitch() {
	for _, member := range slices.Clone(r.entry.Members) {
		key := fold(member.Key)
		on, err := strconv.ParseBool(member.Value.String())
		isOff := (key == "disabled" || key == "disable") && on || (key == "enabled" || key == "enable") && !on
		if err != nil || !isOff {
			continue
		}
		putMember(r.entry, member.Key, nil)
		if r.Server.Disabled {
			continue
		}
		r.Server.Disabled = true
		remedy := "Switch it off in " + r.codec.Title + " too, or remove the field."
		switch keys := r.codec.Keys; {
		case keys.Enabled != "":
			remedy = fmt.Sprintf("Set %q to false, with no quotes around the value.", keys.Enabled)
		case keys.Disabled != "":
			remedy = fmt.Sprintf("Set %q to true, with no quotes around the value.", keys.Disabled)
		}
		r.Warn(fmt.Sprintf("mcpipe takes it as switched off, but %s may ignore its %q and start it", r.codec.Title, member.Key), remedy)
		r.diagnostics[len(r.diagnostics)-1].Code = sdk.DoubtfulSwitch
	}
}

// fold makes envFile, env_file and EnvFile the same.
func fold(key string) string {
	isSeparator := func(r rune) bool { return r == '_' || r == '-' || r == ' ' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(key), isSeparator), "")
}

// knownField is a key of the client's, with the folded names that other clients have for it.
type knownField struct {
	key      string
	synonyms string
}

func (r *Reading) knownFields() []knownField {
	k := r.Keys
	fields := []knownField{
		{k.Command, "command cmd"},
		{k.Args, "args arguments"},
		{k.Env, "env envs environment envvars environmentvariables"},
		{k.Cwd, "cwd workdir workingdir workingdirectory"},
		{k.EnvFile, "envfile"},
		{k.Type, "type transport transporttype"},
		{k.Headers, "headers httpheaders"},
		{k.Tools, "tools allowedtools availabletools enabledtools includetools"},
		{k.ExcludeTools, "disabledtools excludetools"},
		{k.Timeout, "timeout tooltimeoutsec"},
		{r.codec.urlKey(sdk.HTTP), "url baseurl endpoint httpurl serverurl uri"},
	}
	for _, key := range slices.Concat(r.codec.connectionFields(), []string{k.Description, k.Enabled, k.Disabled}) {
		fields = append(fields, knownField{key: key})
	}
	return slices.DeleteFunc(fields, func(field knownField) bool { return field.key == "" })
}

// checkFieldNames warns of fields that are near to one that the client reads. Any other may be the client's own.
func (r *Reading) checkFieldNames() {
	if isEmpty(r.entry) {
		return
	}
	fields := r.knownFields()
	approvals := slices.Concat(r.codec.Import.Approvals, r.codec.Import.ApprovalTables)
	for _, member := range r.entry.Members {
		key := member.Key
		isKnown := slices.Contains(approvals, key) || slices.ContainsFunc(fields, func(field knownField) bool { return field.key == key })
		meant := meantField(key, fields)
		if isKnown || meant == "" || isEmpty(member.Value) {
			continue
		}
		severity := sdk.Warning
		if meant == r.Keys.Type && r.Server.Transport != "" && member.Value.String() == string(r.Server.Transport) {
			severity = sdk.Note // it says what the entry means anyway
		}
		r.report(severity, fmt.Sprintf("%s has no field %q, so it has no effect", r.codec.Title, key), fmt.Sprintf("Did you mean %q?", meant))
	}
}

func meantField(key string, fields []knownField) string {
	key = fold(key)
	for _, field := range fields {
		if key == fold(field.key) || slices.Contains(strings.Fields(field.synonyms), key) {
			return field.key
		}
	}
	for _, field := range fields {
		if isTypo(key, fold(field.key)) {
			return field.key
		}
	}
	return ""
}

// isTypo allows one wrong letter, or two that have changed places.
func isTypo(given, known string) bool {
	distance := levenshtein.Distance(given, known, nil)
	sameLetters := slices.Equal(slices.Sorted(slices.Values([]byte(given))), slices.Sorted(slices.Values([]byte(known))))
	// "auth" and "oauth" are both real fields, with other contents.
	return distance == 1 && len(known) > 3 && !strings.HasSuffix(known, "auth") || distance == 2 && sameLetters
}

// checkTimeout warns of a timeout that was not taken because it is no number.
func (r *Reading) checkTimeout() {
	key := r.Keys.Timeout
	if key == "" {
		key = "timeout"
	}
	node := r.Get(key)
	if node == nil || node.Kind == document.Null || node.Kind == document.Number {
		return
	}
	if _, err := strconv.ParseFloat(node.String(), 64); err == nil {
		return
	}
	unit := r.codec.Timeouts.Unit
	remedy := "Write a number, in units of " + unit.String() + "."
	if duration, err := time.ParseDuration(strings.ReplaceAll(node.String(), " ", "")); err == nil {
		remedy = fmt.Sprintf("Did you mean %d? It counts in units of %s.", duration/unit, unit)
	}
	if r.Keys.Timeout == "" {
		remedy = r.codec.Title + " has no such field. Set the timeout in an override block."
	}
	r.Warn(fmt.Sprintf("its %q is not a number, so it has no effect", key), remedy)
}
