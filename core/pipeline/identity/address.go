package identity

import (
	"errors"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// Address holds the parts of a URL that say which server it leads to.
type Address struct {
	// Scheme and Host are in lower case, and Port is empty if it is the scheme's default.
	Scheme, Host, Port string
	// Path is decoded, and has no slash at its end.
	Path string
}

func (a Address) String() string {
	host := a.Host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if a.Port != "" {
		host += ":" + a.Port
	}
	return a.Scheme + "://" + host + a.Path
}

func (r *reader) address(text string) {
	end := strings.IndexAny(text, "?#")
	if end >= 0 {
		text = text[:end]
	}
	// A reference before the path may hold a slash or an @, and so name any host.
	known, _, open := strings.Cut(text, hole)
	if open && strings.Count(known, "/") < len("///") {
		r.Open = true
		return
	}
	address, err := parseAddress(known)
	if err != nil {
		r.doubt(Malformed, "its URL "+err.Error())
		return
	}
	if open {
		address.Path += hole
	}
	r.Runs = append(r.Runs, Artifact{Kind: URL, Address: address})
}

// parseAddress refuses what clients would take to different places. Its errors quote nothing.
func parseAddress(text string) (Address, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || unicode.IsControl(r) }) {
		return Address{}, errors.New("has a backslash or a control character")
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return Address{}, errors.New("is not an http or https address with a host")
	}
	host, err := plainHost(parsed.Hostname())
	if err != nil {
		return Address{}, err
	}
	segments := strings.FieldsFunc(parsed.Path, func(r rune) bool { return r == '/' || r == '\\' })
	if slices.Contains(segments, "..") || isOpen(parsed.Path) {
		return Address{}, errors.New("has .. or a null character in its path")
	}
	address := Address{Scheme: parsed.Scheme, Host: host, Port: parsed.Port(), Path: strings.TrimSuffix(path.Clean("/"+parsed.Path), "/")}
	if len(address.Port) > 1 {
		address.Port = strings.TrimLeft(address.Port, "0")
	}
	if address.Port == map[string]string{"http": "80", "https": "443"}[address.Scheme] {
		address.Port = ""
	}
	return address, nil
}

func plainHost(host string) (string, error) {
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		// The profile is that of a look-up, but lets a pattern's * through.
		ascii, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false)).ToASCII(host)
		if err != nil {
			return "", errors.New("has a host that is no domain name")
		}
		host = ascii
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String(), nil
	}
	// Browsers and Node read 2130706433 and 0x7f.1 as 127.0.0.1.
	last := host[strings.LastIndexByte(host, '.')+1:]
	if strings.Trim(last, digits) == "" || strings.HasPrefix(last, "0x") {
		return "", errors.New("has a host that is neither a name nor a plain IP address")
	}
	if !consistsOf(host, alphanumeric+".-_*") {
		return "", errors.New("has a host that is no domain name")
	}
	return host, nil
}
