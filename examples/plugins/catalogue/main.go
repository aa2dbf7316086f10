// Command mcpipe-loader-catalogue loads the servers that a company lists in an HTTP catalogue.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mcpipe/mcpipe/sdk"
)

const tokenVariable = "CATALOGUE_TOKEN"

func main() { sdk.Serve(loader{}) }

type loader struct{}

func (loader) Describe() sdk.Description {
	return sdk.Description{
		Name:    "catalogue",
		Version: "1.0.0",
		Summary: "The servers in a company's HTTP catalogue",
		Options: []sdk.Option{
			{Name: "url", Type: sdk.OptionString, Required: true, Description: "The catalogue's address"},
			{Name: "team", Type: sdk.OptionString, Description: "Load only this team's servers"},
		},
		Env: []string{tokenVariable},
	}
}

// listing is one server, as the catalogue has it.
type listing struct {
	Name  string   `json:"name"`
	URL   string   `json:"url"`
	Teams []string `json:"teams"`
	// TokenVariable names the variable that holds each user's own token for the server.
	TokenVariable string `json:"token_variable"`
}

func (loader) Load(ctx context.Context, request sdk.LoadRequest) (sdk.LoadResult, error) {
	var options struct{ URL, Team string }
	if err := request.DecodeOptions(&options); err != nil {
		return sdk.LoadResult{}, err
	}
	body, pins, err := pinnedCatalogue(ctx, options.URL, request)
	if err != nil {
		return sdk.LoadResult{}, err
	}
	var catalogue struct{ Servers []listing }
	if err := json.Unmarshal(body, &catalogue); err != nil {
		return sdk.LoadResult{}, fmt.Errorf("%s is not a catalogue: %w", options.URL, err)
	}
	result := sdk.LoadResult{Pins: pins}
	for _, listed := range catalogue.Servers {
		if options.Team == "" || slices.Contains(listed.Teams, options.Team) {
			result.Servers = append(result.Servers, listed.server(options.URL))
		}
	}
	return result, nil
}

func (l listing) server(catalogueURL string) sdk.Server {
	server := sdk.Server{
		Name:      l.Name,
		Transport: sdk.HTTP,
		URL:       sdk.Text(l.URL),
		Origin:    sdk.Origin{Details: map[string]string{"catalogue": catalogueURL}},
	}
	if l.TokenVariable != "" {
		server.Headers = map[string]sdk.Value{"Authorization": sdk.Join(sdk.Text("Bearer "), sdk.Variable(l.TokenVariable))}
	}
	return server
}
