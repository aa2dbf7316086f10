package fetch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	largestUnpacked = 1 << 30
	mostFiles       = 100_000
	longestLink     = 4096
)

// Unpack writes a zip or a gzipped tar into an empty folder, and nowhere else.
func Unpack(data []byte, dir string) error {
	if zipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		return UnpackTar(zipped, dir)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return errors.New("it is neither a zip nor a gzipped tar archive")
	}
	return unpack(dir, func(u *unpacker) error {
		for _, file := range archive.File {
			if err := u.addZipped(file); err != nil {
				return err
			}
		}
		return nil
	})
}

// UnpackTar is [Unpack] for a plain tar stream.
func UnpackTar(stream io.Reader, dir string) error {
	archive := tar.NewReader(stream)
	return unpack(dir, func(u *unpacker) error {
		for {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			switch mode := header.FileInfo().Mode(); header.Typeflag {
			case tar.TypeReg, tar.TypeDir:
				err = u.add(header.Name, mode, uint64(header.Size), archive)
			case tar.TypeSymlink:
				err = u.add(header.Name, mode, 0, strings.NewReader(header.Linkname))
			default:
				err = u.count(0)
			}
			if err != nil {
				return err
			}
		}
	})
}

type unpacker struct {
	root  *os.Root
	files int
	size  uint64
	links []link
}

type link struct{ name, target string }

func unpack(dir string, addAll func(*unpacker) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{root: root}
	if err := addAll(u); err != nil {
		return err
	}
	return u.makeLinks()
}

func (u *unpacker) addZipped(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return u.add(strings.ReplaceAll(file.Name, `\`, "/"), file.Mode(), file.UncompressedSize64, content)
}

// count may trust a declared size: both archive readers stop at it.
func (u *unpacker) count(size uint64) error {
	u.files++
	if u.files > mostFiles {
		return fmt.Errorf("it is over the limit of %d files", mostFiles)
	}
	if size > largestUnpacked-u.size {
		return fmt.Errorf("unpacked, it is over the limit of %d MiB", largestUnpacked>>20)
	}
	u.size += size
	return nil
}

func (u *unpacker) add(name string, mode fs.FileMode, size uint64, content io.Reader) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("its entry %q lies outside its folder", name)
	}
	if err := u.count(size); err != nil {
		return err
	}
	path := filepath.Clean(name)
	if mode.IsDir() || strings.HasSuffix(name, "/") {
		return u.root.MkdirAll(path, 0o755)
	}
	if err := u.root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, longestLink))
		u.links = append(u.links, link{path, string(target)})
		return err
	}
	file, err := u.root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|mode.Perm()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

// makeLinks comes last, so that nothing is written through a link. A link that
// leads outside, or nowhere, is left out, as is one that Windows will not make.
func (u *unpacker) makeLinks() error {
	var made []string
	for _, l := range u.links {
		switch err := u.root.Symlink(l.target, l.name); {
		case err == nil:
			made = append(made, l.name)
		case errors.Is(err, fs.ErrExist):
			return fmt.Errorf("its entry %q is both a link and a file or folder", l.name)
		}
	}
	for _, name := range made {
		if _, err := u.root.Stat(name); err != nil {
			if err := u.root.Remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}
