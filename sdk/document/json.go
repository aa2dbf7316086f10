package document

import "github.com/mcpipe/mcpipe/internal/syntax"

func parseJSON(source *syntax.Source, keys []string) (*Node, error) {
	top, err := source.CheckJSON()
	if err != nil {
		return nil, err
	}
	if top < 0 {
		return (&Node{Kind: Object, Line: 1}).Get(keys...), nil
	}
	at := source.FindJSON(top, keys...)
	if at < 0 {
		return nil, nil
	}
	if _, values := source.MeasureJSON(at); values > syntax.MaxValues {
		return nil, source.TooMany()
	}
	node, _ := buildJSON(source, at)
	return node, nil
}

func buildJSON(source *syntax.Source, at int) (*Node, int) {
	kind, text, end := source.JSONScalar(at)
	node := &Node{Kind: Kind(kind), Line: source.Line(at), Text: text}
	if kind < syntax.Array {
		return node, end
	}
	return node, source.WalkJSON(at, func(key, value int) int {
		line := source.Line(key)
		child, end := buildJSON(source, value)
		if kind == syntax.Array {
			node.Items = append(node.Items, child)
		} else {
			name, _ := source.JSONString(key)
			node.Members = append(node.Members, Member{Key: name, Line: line, Value: child})
		}
		return end
	})
}
