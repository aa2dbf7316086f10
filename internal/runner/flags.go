// Package runner knows the flags of the programs that fetch and start a package.
package runner

import (
	"slices"
	"strings"
)

// Flags are a program's flags without and with a value, between spaces.
type Flags struct{ Switches, Options string }

// IsSwitch reports whether the program has such a flag, and takes no value for it.
func (f Flags) IsSwitch(flag string) bool { return slices.Contains(strings.Fields(f.Switches), flag) }

// IsOption reports whether the program has such a flag, and takes a value for it.
func (f Flags) IsOption(flag string) bool { return slices.Contains(strings.Fields(f.Options), flag) }

// NPX returns the flags of npx and bunx.
func NPX() Flags {
	return Flags{
		Switches: `-y --yes --no --no-install -q --quiet -s --silent --offline --prefer-offline --prefer-online
			--ignore-scripts --legacy-peer-deps --bun --no-update-notifier --no-audit --no-fund`,
		Options: `-p --package -c --call --registry --node-options --cache --userconfig --loglevel --prefix`,
	}
}

// UVX returns the flags of uvx.
func UVX() Flags {
	return Flags{
		Switches: `-q --quiet -v --verbose -U --upgrade -n --no-cache --isolated --refresh --reinstall --offline --native-tls
			--no-progress --no-config --no-build --no-binary --managed-python --no-managed-python --no-python-downloads --compile-bytecode`,
		Options: `--from -w --with --with-editable --with-requirements -p --python --python-preference --index --default-index -i --index-url
			--extra-index-url --index-strategy -f --find-links -c --constraints --overrides --env-file --prerelease --resolution
			--exclude-newer --refresh-package -P --upgrade-package --cache-dir --directory --torch-backend --link-mode --color`,
	}
}

// Docker returns the flags of `docker run`, which podman has too.
func Docker() Flags {
	return Flags{
		Switches: `-i --interactive -t --tty -it -ti -d --detach --rm --init --read-only --privileged -P --publish-all -q --quiet
			--no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket`,
		Options: `-e --env --env-file -v --volume --volumes-from --mount --tmpfs -p --publish --expose --name --network --net --network-alias
			--add-host --dns --dns-search -h --hostname -u --user --userns --group-add -w --workdir --entrypoint --platform --pull -l --label
			-m --memory --memory-swap --cpus --cpu-shares --cpuset-cpus --gpus --device --runtime --shm-size --ulimit --pids-limit --pid --ipc
			--uts --cgroupns --cap-add --cap-drop --security-opt --sysctl --restart --stop-signal --stop-timeout --log-driver --log-opt -a --attach
			--annotation --cgroup-parent --cidfile --cpu-period --cpu-quota --dns-option --domainname --ip --ip6 --isolation --label-file --link
			--mac-address --memory-reservation --oom-score-adj --storage-opt --volume-driver`,
	}
}
