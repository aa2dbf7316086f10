package sdk

// ScopeManaged is the scope of the files with which an administrator controls a client. Its [Settings.Path] is a folder,
// whose files go to other people's machines. The emitter gets only the team's enabled servers, with no secret and no path of this machine.
const ScopeManaged = "managed"

// These values of [Key.NameField] are for what is no server's entry.
const (
	// ItemIsValue marks an item of a list, whose [Key.Name] is the item itself as compact JSON. Its [Entry.Value] is {}.
	ItemIsValue = "*"
	// KeyIsSetting marks a key of a map that holds any one value. Its [Entry.Value] is {"value": THAT}.
	KeyIsSetting = "="
)

// PolicyRule is a pattern of the team's policy, for a target in [ScopeManaged].
// An emitter reports each one that its client cannot express, and never writes a wider one.
type PolicyRule struct {
	Deny bool
	// Pattern is as the pipeline has it, such as "npm:@acme/*".
	Pattern string
	// URLs are set for a rule about remote servers, and together say what it does. Each has a scheme,
	// a host and a path. A * stands for any text within the host, the port, or the path and query.
	URLs []string
	// File and Line are the rule's place.
	File string
	Line int
}
