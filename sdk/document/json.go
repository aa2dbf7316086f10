package document

import "github.com/mcpipe/mcpipe/internal/syntax"

func parseJSON(source *syntax.Source, keys []string) (*Node, error) {
	top, err := source.CheckJSON()
	if err != nil {
		return nil, err
	}
	if top < 0 {
		return emptyObject().Get(keys...), nil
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

func buildJSON(source *syntax.Source, at int) (node *Node, end int) {
	node = &Node{Line: source.Line(at)}
	switch source.Text[at] {
	case '{':
		node.Kind = Object
		return node, source.WalkJSON(at, func(key, value int) (end int) {
			member := Member{Line: source.Line(key)}
			member.Key, _ = source.JSONString(key)
			member.Value, end = buildJSON(source, value)
			node.Members = append(node.Members, member)
			return end
		})
	case '[':
		node.Kind = Array
		return node, source.WalkJSON(at, func(_, value int) int {
			item, end := buildJSON(source, value)
			node.Items = append(node.Items, item)
			return end
		})
	case '"':
		node.Kind = String
		node.Text, end = source.JSONString(at)
		return node, end
	case 'n':
		return node, source.SkipJSON(at)
	case 't', 'f':
		node.Kind = Bool
	default:
		node.Kind = Number
	}
	end = source.SkipJSON(at)
	node.Text = string(source.Text[at:end])
	return node, end
}
