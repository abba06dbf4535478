package release

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/heddle-sm/heddle/test/peers"
)

func wantStatic(t *testing.T, program string) {
	t.Helper()
	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP || segment.Type == elf.PT_DYNAMIC {
			t.Errorf("%s has a %v segment, and so is not static", program, segment.Type)
		}
	}
}

func TestGoInstall(t *testing.T) {
	git := peers.Need(t, "git", "git")
	if _, err := os.Stat(inCheckout(t, ".git")); err != nil {
		t.Skip("this copy of the source is not a git repository")
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, git, "clone", "--quiet", "--depth=1", "file://"+inCheckout(t, "."), clone)
	install := exec.Command("go", "install", "./cmd/heddle")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin)
	output(t, install)
	must(t, os.RemoveAll(clone))
	bringUp(t, filepath.Join(bin, "heddle"))
}

func TestPackages(t *testing.T) {
	dpkg, rpm := peers.Need(t, "dpkg-deb", "dpkg"), peers.Need(t, "rpm", "rpm")
	dist, root := t.TempDir(), t.TempDir()
	run(t, inCheckout(t, "deploy/package.sh"), "v1.2.3", dist)
	built, _ := filepath.Glob(filepath.Join(dist, "heddle?1.2.3*"))
	if len(built) != 2 {
		t.Fatalf("built %v, want an .rpm and a .deb", built)
	}
	rpmFile, debFile := built[0], built[1]
	run(t, dpkg, "--raw-extract", debFile, root)

	t.Run("program", func(t *testing.T) {
		program := filepath.Join(root, "usr/bin/heddle")
		wantStatic(t, program)
		wantAll(t, run(t, program, "version"), "heddle 1.2.3 ")
		bringUp(t, program, "--config", filepath.Join(root, "etc/heddle/heddle.yaml"))
	})
	query := func(what string) string { return run(t, rpm, "--dbpath", t.TempDir(), "-qp", what, rpmFile) }
	t.Run("contents", func(t *testing.T) {
		for _, listing := range []string{run(t, dpkg, "--contents", debFile), query("-lv")} {
			wantAll(t, listing, "/usr/bin/heddle", "/usr/lib/systemd/system/heddle.service", "/usr/share/heddle/alerts.yml",
				"/man1/heddle.1.gz", "/man1/heddle-serve.1.gz", "/completions/heddle", "/heddle.fish", "/_heddle")
			for line := range strings.Lines(listing) {
				if strings.Contains(line, ".wants") || strings.Contains(line, "heddle.yaml") && !strings.HasPrefix(line, "-rw-------") {
					t.Errorf("this enables the service, or shows its keys: %s", line)
				}
			}
		}
		// An upgrade keeps a file that is c, for config, and n, for noreplace.
		wantAll(t, query(`--queryformat=[%{FILEFLAGS:fflags} %{FILENAMES}\n]`), "cn /etc/heddle/heddle.yaml\n", " /usr/share/heddle\n", " /usr/share/doc/heddle\n")
	})
	t.Run("dpkg", func(t *testing.T) { installUpgradeAndPurge(t, debFile) })
	t.Run("rpm's scripts", func(t *testing.T) {
		// rpm runs scripts only in a chroot or on this machine. It passes the number of versions that will be left.
		m := newMachine(t)
		for _, step := range []struct{ script, left, calls string }{
			{"POSTIN", "1", reloads}, {"POSTIN", "2", reloads}, {"PREUN", "1", ""}, {"POSTUN", "1", reloads}, {"PREUN", "0", stops}, {"POSTUN", "0", reloads},
		} {
			m.run(t, step.calls, "sh", write(t, step.script, query("--queryformat=%{"+step.script+"}")), step.left)
		}
	})
}

// No base image need be pulled: the first stage's own command runs here, and its result stands in for that stage.
func TestImage(t *testing.T) {
	buildah := peers.Need(t, "buildah", "buildah")
	if os.Geteuid() != 0 {
		t.Skip("mounting an image needs root")
	}
	stage, storage := t.TempDir(), t.TempDir()
	wantAll(t, read(t, inCheckout(t, "Dockerfile")), `RUN deploy/build.sh "$VERSION" /heddle`)
	run(t, inCheckout(t, "deploy/build.sh"), "1.2.3", filepath.Join(stage, "heddle"))
	do := func(args ...string) string {
		own := []string{"--storage-driver=vfs", "--root", filepath.Join(storage, "root"), "--runroot", filepath.Join(storage, "run")}
		return strings.TrimSpace(run(t, buildah, append(own, args...)...))
	}
	_, last, _ := strings.Cut(read(t, inCheckout(t, "Dockerfile")), "\nFROM scratch\n")
	dockerfile := write(t, "Dockerfile", "FROM scratch AS build\nCOPY heddle /heddle\nFROM scratch\n"+last)
	do("build", "--pull-never", "--file", dockerfile, "--tag", "heddle", stage)

	entry := do("inspect", "--type=image", "--format={{index .OCIv1.Config.Entrypoint 0}}", "heddle")
	program := filepath.Join(do("mount", do("from", "--pull-never", "heddle")), entry)
	wantStatic(t, program)
	bringUp(t, program)
}
