package sdk

import pluginv1 "github.com/mcpipe/mcpipe/proto/mcpipe/plugin/v1"

func ruleToProto(r PolicyRule) *pluginv1.PolicyRule {
	return &pluginv1.PolicyRule{Deny: r.Deny, Pattern: r.Pattern, Urls: r.URLs, File: r.File, Line: int32(r.Line)}
}

func ruleFromProto(r *pluginv1.PolicyRule) PolicyRule {
	return PolicyRule{Deny: r.Deny, Pattern: r.Pattern, URLs: r.Urls, File: r.File, Line: int(r.Line)}
}
