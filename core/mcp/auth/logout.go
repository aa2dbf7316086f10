package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/mcpipe/mcpipe/internal/keyring"
)

// LogoutResult describes a logout.
type LogoutResult struct {
	// Found is false when there was no login.
	Found bool
	// Unrevoked says why the tokens may still work until they expire, though they are gone from here.
	Unrevoked error
}

// Logout forgets a resource's tokens and client, and has the issuer revoke them if it offers that.
func (s *Store) Logout(ctx context.Context, resource Resource) (LogoutResult, error) {
	t, err := resource.parse()
	if err != nil {
		return LogoutResult{}, err
	}
	file := s.fileOf(t, keyring.UnlockTimeout)
	if stored, err := file.readRecord(); err != nil || stored.absent() {
		return LogoutResult{}, err
	}
	result := LogoutResult{Found: true}
	var last *login
	err = file.locked(ctx, func() (err error) {
		last, _, err = file.read(ctx)
		if errors.Is(err, errKeyring) {
			result.Unrevoked = err
		} else if err != nil {
			return err
		}
		return file.remove(ctx)
	})
	s.slotOf(t).forget()
	if err == nil && last.token() != "" && last.RevocationEndpoint != "" {
		result.Unrevoked = s.revoke(ctx, last, last.clientFor(t))
	}
	return result, err
}

// revoke asks the issuer to end a login (RFC 7009). Ending the refresh token ends the whole grant.
func (s *Store) revoke(ctx context.Context, l *login, c client) error {
	form := url.Values{"token": {l.AccessToken}, "token_type_hint": {"access_token"}}
	if l.RefreshToken != "" {
		form = url.Values{"token": {l.RefreshToken}, "token_type_hint": {"refresh_token"}}
	}
	inHeader, err := c.authenticate(form, l.Issuer)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.RevocationEndpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(c.ID), url.QueryEscape(c.Secret))
	}
	response, err := s.web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the authorization server answered with status %d", response.StatusCode)
	}
	return nil
}
