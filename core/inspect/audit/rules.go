package audit

import "github.com/mcpipe/mcpipe/sdk"

// Rule is one kind of finding.
type Rule struct {
	// ID is stable: pipelines and code scanning refer to it.
	ID       string
	Severity sdk.Severity
	Title    string
	// Remedy is that of each finding which has none of its own.
	Remedy string
}

const (
	unreadableFile      = "unreadable-file"
	notAudited          = "not-audited"
	policyViolation     = "policy-violation"
	committedSecret     = "committed-secret"
	literalSecret       = "literal-secret"
	readableSecret      = "readable-secret"
	unpinnedPackage     = "unpinned-package"
	urlPackage          = "url-package"
	pipedDownload       = "piped-download"
	broadRoot           = "broad-root"
	privilegedContainer = "privileged-container"
	plainHTTP           = "plain-http"
	tlsOff              = "tls-off"
	blanketApproval     = "blanket-approval"
	hiddenCharacters    = "hidden-characters"
	instructionOverride = "instruction-override"
	concealment         = "concealment"
	keyFileRequest      = "key-file-request"
	toolSteering        = "tool-steering"
	copiedTool          = "copied-tool"
	malformedTool       = "malformed-tool"
	largeListing        = "large-listing"
)

// Rules lists every rule, in the order of a report: errors first.
func Rules() []Rule {
	const distrust = "Remove the server, unless you know why it says this. If you have used it, check what it could reach."
	return []Rule{
		{committedSecret, sdk.Error, "A secret is in a file that git tracks",
			"Revoke the secret, as git's history keeps it. Put the new one in a variable, or in a file that git ignores."},
		{pipedDownload, sdk.Error, "A download is run unchecked at each start",
			"Install the server once, from a package with a fixed version, and run that."},
		{privilegedContainer, sdk.Error, "A container can take over this machine",
			"Take that option out. If the server cannot work without it, trust it as you would a program run by root."},
		{policyViolation, sdk.Error, "The pipeline's policy does not allow a server",
			"Remove the server, or have the policy allow it."},
		{hiddenCharacters, sdk.Error, "Text has characters that a person does not see", distrust},
		{instructionOverride, sdk.Error, "Text tells the model to drop its instructions", distrust},
		{concealment, sdk.Error, "Text tells the model to hide something from you", distrust},
		{keyFileRequest, sdk.Error, "Text asks the model for a file that holds keys", distrust},
		{unreadableFile, sdk.Error, "A file cannot be read, so nothing in it was audited",
			"Mend the file, and audit again."},

		{literalSecret, sdk.Warning, "A secret is written out in a file",
			"Refer to a variable in its place. `mcpipe init` and `mcpipe import` move secrets out of the clients' files."},
		{readableSecret, sdk.Warning, "Other users can read a file that holds a secret",
			"Make the file private, with `chmod 600`."},
		{unpinnedPackage, sdk.Warning, "Each start may run a release that nobody has looked at",
			"Name one version, as in NAME@1.2.3 or IMAGE:1.2.3."},
		{urlPackage, sdk.Warning, "A package comes from an address whose content can change",
			"Use a release from a registry, or end a git address with a full commit hash."},
		{broadRoot, sdk.Warning, "A server is given far more files than a project needs",
			"Give it only the folders that it works in."},
		{plainHTTP, sdk.Warning, "A server is reached over the network without encryption",
			"Use its https address, or a tunnel that ends on localhost."},
		{tlsOff, sdk.Warning, "A server does not check certificates",
			"Take that setting out. For a company's own authority, give the server its certificate, as with NODE_EXTRA_CA_CERTS or SSL_CERT_FILE."},
		{blanketApproval, sdk.Warning, "Approval is given beforehand, even to what is added later",
			"Take that setting out, and approve by name what you have looked at."},
		{toolSteering, sdk.Warning, "Text gives directions about another server's tool",
			"Read it. If the two servers are not meant to work together, remove this one."},
		{copiedTool, sdk.Warning, "Two servers offer the same tool, so one may pose as the other",
			"Check where each server comes from, and keep the tool in one of them."},
		{malformedTool, sdk.Warning, "Some clients reject a tool, and with it all of its server's",
			"Tell the server's author. Until then, `mcpipe serve` mends or withholds the tool."},
		{largeListing, sdk.Warning, "A server's tools fill much of every prompt",
			"Offer only the tools that you use, with the client's filter or a pipeline's `tools`."},
		{notAudited, sdk.Warning, "A server could not be audited",
			"Mend it, and audit again."},
	}
}
